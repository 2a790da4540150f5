package detect

// A wait is no fault, and so no finding. It is a part of the root session, which notifiers tell of once it has lasted.

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Wait returns what a member of the tree wants of a person. Only the root has one, which speaks for its sub-agents.
func (c *Case) Wait(member *session.Tree) finding.Wait {
	if member != c.Root || c.Root.Superseded || c.State(c.Root) != finding.Waiting {
		return finding.Wait{}
	}
	reported, busy := c.reportedWait(), c.busy(c.Root)
	if busy == nil {
		return reported
	}
	wait := finding.Wait{Kind: cmp.Or(reported.Kind, finding.Approval), Since: busy.LastActive, Text: cmp.Or(reported.Text, c.Activity(c.Root))}
	if !reported.Since.IsZero() {
		wait.Since = reported.Since
	}
	if i := slices.IndexFunc(busy.Calls, func(call session.Call) bool { return call.Class == transcript.Ask }); i >= 0 {
		wait.Kind, wait.Text = finding.Question, busy.Calls[i].Label
	}
	return wait
}

// reportedWait returns the approval or question that a hook or the process has reported, unless the transcript has
// moved since.
func (c *Case) reportedWait() finding.Wait {
	if wait := c.Writer.Wait; wait.Blocks() && !c.Root.Moved().After(wait.Since) {
		return wait
	}
	return finding.Wait{}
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
