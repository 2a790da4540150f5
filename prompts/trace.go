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
// The full form keeps the frames of libraries, where there is room.
func traceBeyondEvidence(f finding.Finding, full bool) redact.Text {
	if f.Trace == nil || len(f.Evidence) == 0 {
		return redact.Text{}
	}
	brief := f.Trace.Brief(traceFrames)
	if full {
		for i, cause := range f.Trace.Causes {
			if inner := withoutStartUp(cause.Frames); len(inner) <= traceFrames {
				brief.Causes[i].Frames = inner
			}
		}
	}
	quoted := f.Evidence[0].Text.String()
	unquoted := func(frame finding.Frame) bool {
		return !strings.Contains(quoted, frame.Function.String()) || full && !strings.Contains(quoted, frame.File.String())
	}
	if !slices.ContainsFunc(brief.Causes, func(c finding.Cause) bool { return slices.ContainsFunc(c.Frames, unquoted) }) {
		return redact.Text{}
	}
	return brief.Text()
}

// withoutStartUp drops the frames beyond the outermost of the program's own, which only started it.
func withoutStartUp(frames []finding.Frame) []finding.Frame {
	for i, frame := range slices.Backward(frames) {
		if frame.InApp {
			return frames[:i+1]
		}
	}
	return frames
}

// FaultOf returns what a reviewer of a fix should see of a finding: its first evidence, or its trace if that says more.
// The evidence leaves out the frames of libraries, and the repository that is being fixed may be one of them.
func FaultOf(f finding.Finding) redact.Text {
	if trace := traceBeyondEvidence(f, true); !trace.IsZero() || len(f.Evidence) == 0 {
		return trace
	}
	return f.Evidence[0].Text
}

func (d *evidenceList) addTrace() {
	if text := traceBeyondEvidence(d.Findings[0], d.full); !text.IsZero() {
		d.add(piece{Origin: Origin{0, "trace"}, heading: traceHeading, text: redact.Sprintf("\n%s", text), rank: rankNear, sort: "trace"})
	}
}
