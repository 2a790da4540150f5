package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Notifier says how a notifier, or the heartbeat, stood at the end of a cycle.
type Notifier struct {
	Name string `json:"name"`
	// Type is slack, discord, ntfy, email, webhook, desktop or heartbeat.
	Type string `json:"type"`
	// Sent counts the messages that the cycle delivered.
	Sent int `json:"sent"`
	// Waiting counts the items that are held or await a retry, and Dropped those given up since a message last said so.
	Waiting int `json:"waiting"`
	Dropped int `json:"dropped"`
	// LastSent is null if no message has arrived yet, and NotBefore unless a retry is being put off.
	LastSent  *time.Time `json:"last_sent"`
	NotBefore *time.Time `json:"not_before"`
	// Error is why the last try failed, or empty.
	Error redact.Text `json:"error"`
}
