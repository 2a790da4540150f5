package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Filter picks the findings that a report shows. All of its parts must fit, and the zero Filter picks all.
type Filter struct {
	// Severity is the least that is shown.
	Severity finding.Severity
	// Kind is a kind, or a pattern like session.*.
	Kind string
	// Source is an absolute path of a file or folder, a glob, or the bare name of a file, command or probe.
	Source string
	// Since is the earliest last occurrence that is shown. Within says the same by its age.
	Since  time.Time
	Within time.Duration
}

// Filtered counts what a filter left out of a report.
type Filtered struct {
	// Flags is the filter, as the flags that make it.
	Flags    redact.Text `json:"flags"`
	Findings int         `json:"findings"`
	// Sessions counts those in whose tree no finding that is shown occurred.
	Sessions int `json:"sessions"`
}
