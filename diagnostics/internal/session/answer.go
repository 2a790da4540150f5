package session

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Answer is the agent's last word, while no work and no sign of the person has followed it.
type Answer struct {
	At time.Time `json:"at,omitzero"`
	// Question is the one with which it ends, if any. It is empty until Settle.
	Question redact.Text `json:"question,omitzero"`

	// text waits for redactor, if that is set.
	text     string
	redactor *redact.Redactor
}

func (a *Answer) apply(step *Step) {
	switch step.Type {
	case transcript.Reply:
		if step.Copied { // the person has just made the copy
			*a = Answer{}
		} else if step.Text != "" {
			*a = Answer{At: step.Time, text: step.Text, redactor: step.Env.Redactor}
		}
	case transcript.CallStart:
		if step.Tool.Class != transcript.Bookkeeping { // a to-do list is often ticked after the answer
			*a = Answer{}
		}
	case transcript.Compaction:
		if step.Origin == transcript.Person && !step.More {
			*a = Answer{}
		}
	case transcript.Prompt, transcript.Abort, transcript.Failure, transcript.Resume, transcript.Shutdown:
		*a = Answer{}
	}
}

func (a *Answer) settle() {
	if a.redactor != nil {
		*a = Answer{At: a.At, Question: closingQuestion(a.redactor, a.text)}
	}
}

// AwaitedCall names the call that a session would want approved: the one that its transcript says, or else the oldest
// that is open, since agents ask in order.
func (s *Summary) AwaitedCall() redact.Text {
	i := slices.IndexFunc(s.Calls, func(call Call) bool { return slices.Contains(s.Waits, call.Approval) })
	if i < 0 {
		i = slices.IndexFunc(s.Calls, func(call Call) bool {
			return call.Class == transcript.Shell || call.Class == transcript.Edit || call.Class == transcript.Other
		})
	}
	if len(s.Calls) == 0 {
		return redact.Text{}
	}
	return s.Calls[max(i, 0)].Label
}
