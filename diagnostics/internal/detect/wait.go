package detect

// A wait is no fault, and so no finding. It is a part of the root session, which notifiers tell of once it has lasted.
//
// Look-alikes of a turn that awaits its person: one that was stopped or failed, a sub-agent's, a headless run's, and
// that of a session which has been closed.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Wait returns what a member of the tree wants of a person. Only the root has one, which speaks for its sub-agents.
func (c *Case) Wait(member *session.Tree) finding.Wait {
	if member != c.Root || c.Root.Superseded {
		return finding.Wait{}
	}
	switch state, answer := c.State(c.Root), c.Root.Answer; {
	case state == finding.Waiting:
		return c.waitInTurn()
	case state.Over() || c.Root.Open || answer.At.IsZero() || !c.attended():
	case !answer.Question.IsZero():
		return finding.Wait{Kind: finding.Question, Since: answer.At, Text: answer.Question}
	case state == finding.Idle:
		return finding.Wait{Kind: finding.Finished, Since: answer.At}
	}
	return finding.Wait{}
}

// attended reports whether a person would answer the end of a turn. An agent that keeps no locks leaves the same
// transcript whether it is open, was closed or ran headless, so there it takes a hook's word that the process lives.
func (c *Case) attended() bool {
	return c.Root.Parent == "" && !c.Root.Headless && !c.Released && (c.Format.Locks.Writer != nil || c.Writer.Life == probe.Alive)
}

// waitInTurn describes the wait of a tree whose state is waiting.
func (c *Case) waitInTurn() finding.Wait {
	wait, busy := c.Writer.Wait, c.busy(c.Root)
	if busy == nil {
		return wait
	}
	wait.Kind, wait.Since = cmp.Or(wait.Kind, finding.Approval), cmp.Or(wait.Since, busy.LastActive)
	if i := slices.IndexFunc(busy.Calls, func(call session.Call) bool { return call.Class == transcript.Ask }); i >= 0 {
		kind, text := c.asked(busy.Calls[i])
		wait.Kind, wait.Text = kind, cmp.Or(text, wait.Text)
	} else if wait.Text.IsZero() && wait.Kind == finding.Approval {
		wait.Text = busy.AwaitedCall()
	}
	return wait
}

// asked reads the call of a tool that asks the person. Its label is the tool's name, and then the question if it has one.
func (c *Case) asked(call session.Call) (finding.WaitKind, redact.Text) {
	tool, question, _ := strings.Cut(call.Label.String(), " ")
	switch tool = strings.ToLower(tool); {
	case strings.Contains(tool, "plan") && strings.Contains(tool, "exit"):
		return finding.Approval, redact.Const("its plan")
	case strings.Contains(tool, "plan"), strings.Contains(tool, "permission"):
		return finding.Approval, call.Label
	}
	return finding.Question, c.Redactor.Text(question)
}

// Terminal returns where a member of the tree is open. Only the root has one.
func (c *Case) Terminal(member *session.Tree) finding.Terminal {
	if member != c.Root || c.State(c.Root).Over() {
		return finding.Terminal{}
	}
	terminal := finding.Terminal{Pane: c.Writer.Pane, Socket: c.Writer.Socket}
	if c.Writer.Life == probe.Alive {
		terminal.PID = c.Writer.PID
	}
	return terminal
}
