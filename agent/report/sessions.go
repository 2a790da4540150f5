package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Listing is the JSON that sessions prints.
type Listing struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Sessions holds whole trees, each session before its sub-agents. Trees that need a person come first.
	Sessions []finding.Session `json:"sessions"`
	// NeedsYou holds the ids of those trees' roots.
	NeedsYou []string `json:"needs_you"`
	// Resumes holds each agent version in which a resume of a listed session met an open call.
	Resumes []VersionResumes `json:"resumes"`
	// Fleet says which hosts the list covers. The key is absent outside a fleet.
	Fleet *Fleet `json:"fleet,omitempty"`
}

// VersionResumes adds up the resumes of one agent version.
type VersionResumes struct {
	Agent   string      `json:"agent"`
	Version redact.Text `json:"version"`
	finding.Resumes
}
