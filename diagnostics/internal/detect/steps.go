package detect

// session.runaway, within one prompt: the agent asks the model again and again, and no answer does any work. Five such
// answers in a row that are empty or equal, numbers aside, raise it. So do 15 that call nothing, and 40 with bookkeeping
// calls while the turn is open. It lasts until a tool runs or a prompt comes. Key: the root session.
//
// Look-alikes: answers that only call tools; an agent that asks once or twice more after an empty answer; a long answer
// that is continued; and a to-do list that is written one item at a time.

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const barrenAnswers, talkingAnswers, idleAnswers = 5, 15, 40

type stepsMemory struct {
	// Idle counts the answers since the last prompt or tool work. Barren counts those in a row, before the newest, that
	// were empty or equal to the one before.
	Idle   int `json:"idle,omitempty"`
	Barren int `json:"barren,omitempty"`
	// Talking counts those since the last call of any class.
	Talking int `json:"talking,omitempty"`
	// Text stands for the words of the newest answer and Earlier for the last words before it. They are 0 for none.
	Text    uint64 `json:"text,omitempty"`
	Earlier uint64 `json:"earlier,omitempty"`
	// Noted says that the newest answer made a bookkeeping call.
	Noted bool `json:"noted,omitempty"`
	// Asked says that a request has brought nothing yet. An answer with nothing in it may leave no record.
	Asked bool `json:"asked,omitempty"`
	// unsettled is the newest part of that answer, which Text does not cover yet. Nearly always a call follows it.
	unsettled string
}

func (s *stepsMemory) settle() {
	if s.unsettled != "" {
		s.Text, s.unsettled = s.Text*31+transcript.Gist(s.unsettled), ""
	}
}

func (s *stepsMemory) watch(m *moment) {
	switch {
	case m.Type == transcript.Prompt, m.Type == transcript.CallStart && m.Tool.Class != transcript.Bookkeeping:
		*s = stepsMemory{}
	case m.Type == transcript.CallStart:
		s.Noted, s.Talking = true, 0
	case m.Type == transcript.Request:
		if s.Asked {
			s.next()
		}
		s.Asked = true
	case m.Type == transcript.Failure, m.Type == transcript.Retry, m.Type == transcript.Compaction, m.Type == transcript.Resume:
		s.Asked = false
	case m.Type == transcript.Reply:
		s.Asked = false
		if !m.More {
			s.next()
		}
		if text := strings.TrimSpace(m.Text); text != "" {
			s.settle()
			s.unsettled = text
		}
	}
}

// next begins another answer.
func (s *stepsMemory) next() {
	s.settle()
	s.Barren = s.barren()
	if s.Text != 0 {
		s.Earlier = s.Text
	}
	s.Idle++
	s.Talking++
	s.Text, s.Noted = 0, false
}

// barren returns how many answers in a row, up to the newest, were empty or equal.
func (s *stepsMemory) barren() int {
	if s.Idle == 0 || s.Noted || s.Text != 0 && s.Text != s.Earlier {
		return 0
	}
	return s.Barren + 1
}

func idleSteps(c *Case) *finding.Finding {
	for member := range c.Root.All {
		if member != c.Root && !member.Holds {
			continue
		}
		steps := c.memory(member).Steps
		if steps.barren() < barrenAnswers && steps.Talking < talkingAnswers && (steps.Idle < idleAnswers || !member.Open) {
			continue
		}
		f := c.condition(finding.SessionRunaway, wording{
			title:  redact.Sprintf("%d answers in a row to one prompt did no work", steps.Idle),
			remedy: redact.Const("Each one costs a request. Interrupt the session, check any custom provider or proxy, and prompt again or switch model."),
		}, member.Last)
		f.Severity = finding.Critical
		return f
	}
	return nil
}
