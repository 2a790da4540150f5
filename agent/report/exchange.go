package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Exchanges is the JSON that show --prompt prints.
type Exchanges struct {
	Schema  int       `json:"schema"`
	Now     time.Time `json:"now"`
	Finding string    `json:"finding"`
	// Exchanges holds the last ones about the finding, oldest first.
	Exchanges []Exchange `json:"exchanges"`
}

// Exchange is one prompt as it was sent, and what came of it.
type Exchange struct {
	At     time.Time   `json:"at"`
	Model  redact.Text `json:"model"`
	System redact.Text `json:"system"`
	User   redact.Text `json:"user"`
	// Schema is the JSON schema that the answer was to follow.
	Schema redact.Text `json:"schema"`
	// Reply is empty if none came.
	Reply redact.Text `json:"reply"`
	// Dropped says why there is no checked answer. It is empty if there is one.
	Dropped redact.Text `json:"dropped"`
}
