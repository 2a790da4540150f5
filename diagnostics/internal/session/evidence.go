package session

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var stepNames = map[transcript.Type]redact.Text{
	transcript.Prompt:           redact.Const("prompt"),
	transcript.Request:          redact.Const("request sent to the model"),
	transcript.Reply:            redact.Const("reply"),
	transcript.CallStart:        redact.Const("call started"),
	transcript.ApprovalAsked:    redact.Const("approval requested"),
	transcript.ApprovalAnswered: redact.Const("approval answered"),
	transcript.TurnEnd:          redact.Const("turn ended"),
	transcript.Abort:            redact.Const("stopped by the user"),
	transcript.Failure:          redact.Const("provider error"),
	transcript.Retry:            redact.Const("provider error, to be retried"),
	transcript.Compaction:       redact.Const("compaction"),
	transcript.SecondWriter:     redact.Const("second writer"),
	transcript.ChainBroken:      redact.Const("message whose parent is missing"),
	transcript.LoopStopped:      redact.Const("the agent stopped a loop"),
	transcript.Setup:            redact.Const("error"),
	transcript.Resume:           redact.Const("session resumed"),
	transcript.Shutdown:         redact.Const("session shut down"),
	transcript.ChildStart:       redact.Const("sub-agent started"),
	transcript.ChildEnd:         redact.Const("sub-agent ended"),
}

var outcomeNames = map[transcript.Outcome]redact.Text{
	transcript.Succeeded:   redact.Const("call succeeded"),
	transcript.Failed:      redact.Const("call failed"),
	transcript.Interrupted: redact.Const("made-up result"),
	transcript.Refused:     redact.Const("call refused"),
}

// shown returns as much of the step's text as decides its evidence.
func (s *Step) shown() string {
	return s.Text[:min(len(s.Text), s.Env.Redactor.HeadInput(fold.EvidenceBytes))]
}

// Evidence returns the step's place, and says in words what stands there. The record itself is mostly envelope.
func (s *Step) Evidence() finding.Evidence {
	name, detail := stepNames[s.Type], s.Env.Redactor.Head([]byte(s.shown()), fold.EvidenceBytes).OneLine()
	switch s.Type {
	case transcript.CallStart:
		detail = Label(s.Env.Redactor, s.Tool.Label())
	case transcript.CallEnd:
		name = outcomeNames[s.Outcome]
	case transcript.Compaction:
		if s.Outcome == transcript.Succeeded {
			detail = redact.Text{}
		} else {
			name = redact.Const("compaction failed")
		}
	}
	return s.Env.Evidence(s.Line, s.Time, redact.Join([]redact.Text{name, detail}, ": "))
}
