package detect

// session.empty-reply: a person's prompt's whole turn ends with no text, call, error or abort, and no real reply has
// come since. Key: the root session.
//
// Look-alikes: a message that only calls tools, an empty closing message after work, and a turn that only compacts.

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type emptyMemory struct {
	// Prompt is the prompt that nothing has answered, and Turns counts the turns in a row that ended so.
	Prompt *finding.Evidence `json:"prompt,omitempty"`
	Turns  int64             `json:"turns,omitempty"`
	End    *finding.Evidence `json:"end,omitempty"`
	// unsettled is a newer prompt. Most are answered before they have to be redacted.
	unsettled *session.Step
}

func (e *emptyMemory) settle() {
	if e.unsettled != nil {
		e.Prompt, e.unsettled = new(e.unsettled.Evidence()), nil
	}
}

func (e *emptyMemory) watch(m *moment) {
	switch m.Type {
	case transcript.Prompt:
		if m.Origin == transcript.Person {
			e.unsettled, e.End = new(*m.Step), nil
			e.unsettled.Line.Text = nil // the buffer is about to be reused
		}
	case transcript.TurnEnd:
		if e.settle(); e.Prompt != nil && e.End == nil {
			e.Turns, e.End = e.Turns+1, new(m.Env.Evidence(m.Line, m.Time, redact.Const("turn ended with no text, call or error")))
		}
	case transcript.Reply:
		if strings.TrimSpace(m.Text) != "" {
			*e = emptyMemory{}
		}
	case transcript.CallStart, transcript.CallEnd, transcript.Failure, transcript.Abort, transcript.Compaction, transcript.Plan:
		*e = emptyMemory{}
	}
}

func emptyReply(c *Case) *finding.Finding {
	memory := c.memory(c.Root).Empty
	if memory.End == nil || c.Root.Open {
		return nil
	}
	f := c.condition(finding.SessionEmptyReply, wording{
		title:  redact.Const("The last prompt got no answer, and no error"),
		remedy: redact.Const("Prompt again. If it repeats, check any custom provider or proxy, or switch model."),
	}, *memory.End, *memory.Prompt)
	f.Count = memory.Turns
	return f
}
