// Package fold is what every reader of a source works with: the redactor, the clock, and the tally of what it finds.
package fold

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// EvidenceBytes bounds the text of one piece of evidence that is one line.
const EvidenceBytes = 600

// Env serves the reading of one source in one cycle.
type Env struct {
	Tally
	Redactor *redact.Redactor
	Now      time.Time
	// Modified is when the source last changed, and never later than Now. It dates lines that carry no time.
	Modified time.Time
	// Untimed says that Modified has dated such a line.
	Untimed bool

	path     string
	pathText redact.Text
}

// Evidence returns a line's place with the given text.
func (e *Env) Evidence(line tail.Line, at time.Time, text redact.Text) finding.Evidence {
	if line.Path != e.path {
		e.path, e.pathText = line.Path, e.Redactor.Text(line.Path)
	}
	untimed := e.Untimed && at.Equal(e.Modified)
	return finding.Evidence{Path: e.pathText, Offset: line.Offset, Line: line.Number, Time: at.UTC(), Untimed: untimed, Text: text}
}

// Quote returns a line's place with the start of its own text.
func (e *Env) Quote(line tail.Line, at time.Time) finding.Evidence {
	return e.Evidence(line, at, e.Redactor.Head(line.Text, EvidenceBytes))
}
