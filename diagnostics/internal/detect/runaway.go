package detect

// session.runaway: five automatic prompts in a row bring no tool work. It lasts until a tool runs or a person speaks.
// Prompts that come at a machine's pace are automatic too (pace.go). Key: the root session.
//
// Look-alike: an autopilot whose every prompt brings new work.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const runawayPrompts = 5

type runawayMemory struct {
	Prompts int               `json:"prompts,omitempty"`
	First   *finding.Evidence `json:"first,omitempty"`
}

func (r *runawayMemory) watch(m *moment) {
	switch {
	case m.Type == transcript.Prompt && m.Origin == transcript.Automatic:
		if r.Prompts++; r.First == nil {
			r.First = new(m.Env.Evidence(m.Line, m.Time, redact.Const("first automatic prompt that brought no tool work")))
		}
	case m.Type == transcript.Prompt && m.Origin != transcript.Notice, m.Type == transcript.CallStart && m.Tool.Class != transcript.Bookkeeping:
		*r = runawayMemory{}
	}
}

func runaway(c *Case) *finding.Finding {
	memory := c.memory(c.Root).Runaway
	if c.Root.Open {
		memory.Prompts-- // the last one may yet bring work
	}
	if memory.Prompts < runawayPrompts {
		return nil
	}
	f := c.condition(finding.SessionRunaway, wording{
		title:  redact.Sprintf("%d automatic prompts in a row made no progress", memory.Prompts),
		remedy: redact.Const("Each one costs a request. Interrupt the session, settle what it is stuck on, and cap the autopilot, hook or plugin that keeps it going."),
	}, c.Root.Last, *memory.First)
	f.Severity = finding.Critical
	return f
}
