package prompts

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// traceFrames is how many frames of each cause a prompt shows.
const traceFrames = 12

var traceHeading = redact.Const("Its trace, innermost first (* is the program's own code):")

// traceBeyondEvidence returns a crash's trace in brief, or nothing if its first evidence already names all that is in it.
func traceBeyondEvidence(f finding.Finding) redact.Text {
	brief := f.Trace.Brief(traceFrames)
	if brief == nil || len(f.Evidence) == 0 {
		return redact.Text{}
	}
	quoted := f.Evidence[0].Text.String()
	unquoted := func(frame finding.Frame) bool {
		return !strings.Contains(quoted, frame.Function.String())
	}
	if !slices.ContainsFunc(brief.Causes, func(c finding.Cause) bool { return slices.ContainsFunc(c.Frames, unquoted) }) {
		return redact.Text{}
	}
	return brief.Text()
}

func (d *evidenceList) addTrace() {
	if text := traceBeyondEvidence(d.Findings[0]); !text.IsZero() {
		d.add(piece{Origin: Origin{0, "trace"}, heading: traceHeading, text: redact.Sprintf("\n%s", text), rank: rankNear, sort: "trace"})
	}
}
