package detect

import (
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Case is one tree of sessions, with what is known of the world around it.
type Case struct {
	Root     *session.Tree
	Format   *transcript.Format
	Redactor *redact.Redactor
	Now      time.Time
	// Files holds the transcript of each session, in this tree at least.
	Files map[*session.Summary]*Transcript
	// Writer is the root session's process.
	Writer transcript.Writer
	// Released says that the root session has answered, and has lost the lock that it would have if it were open.
	Released bool
	// Sleeps are the spans in which the machine was asleep, in order.
	Sleeps []fold.Span
	// Closed is when an app that hosts the session last closed its turn, or zero.
	Closed time.Time
}

// State returns the state of a member of the tree, which speaks for all below it.
func (c *Case) State(member *session.Tree) finding.SessionState {
	busy := c.busy(member)
	switch {
	case busy == nil && (member.Ended || member != c.Root || c.Writer.Life == probe.Gone):
		return finding.Ended
	case busy == nil:
		return finding.Idle
	case c.Writer.Life == probe.Gone:
		return finding.Died
	case busy.Waiting() || c.Writer.Waiting || c.Writer.Wait.Blocks():
		return finding.Waiting
	case c.silence(member) >= stallAfter:
		return finding.Stalled
	}
	return finding.Working
}

// Activity names the call that a member of the tree is busy with, if any.
func (c *Case) Activity(member *session.Tree) redact.Text {
	if busy := c.busy(member); busy != nil && len(busy.Calls) > 0 {
		return busy.Calls[len(busy.Calls)-1].Label
	}
	return redact.Text{}
}

// busy returns the session at or below member that has open work. A turn that such an app has closed is not open, nor
// is one that a hook says is over.
func (c *Case) busy(member *session.Tree) *session.Tree {
	if c.Closed.After(c.Root.Moved()) || c.Writer.Hooked && c.Writer.Idle {
		return nil
	}
	busy := member.Busy()
	if busy == c.Root && c.Writer.Idle && !busy.Waiting() && c.silence(busy) >= stallAfter {
		return nil // the turn's end left no record
	}
	return busy
}

// memory returns what the rules remember about a member of the tree.
func (c *Case) memory(member *session.Tree) *Memory {
	threads := c.Files[member.Summary].Threads
	return &threads[slices.IndexFunc(threads, func(t *Thread) bool { return &t.Summary == member.Summary })].Memory
}

// current yields the root, and the sub-agents that are still at work. A closed one's troubles are over.
func (c *Case) current(yield func(*Memory) bool) {
	for member := range c.Root.All {
		if (member == c.Root || member.Holds) && !yield(c.memory(member)) {
			return
		}
	}
}

// checkpointCommand prints the root session's hand-over note.
func (c *Case) checkpointCommand() redact.Text {
	return c.Redactor.Text("snagwatch checkpoint " + c.Root.ID)
}

// silence returns for how long nothing at or below member has moved, leaving out the time that the machine slept.
func (c *Case) silence(member *session.Tree) time.Duration {
	return c.awakeSince(fold.Later(member.Moved(), c.Writer.Answered))
}

func (c *Case) awakeSince(since time.Time) time.Duration { return fold.Awake(since, c.Now, c.Sleeps) }

// ResumeCommand takes the root session up again in its folder. A folder that redaction has changed, or that no
// quoting makes safe in every shell, is left out.
func (c *Case) ResumeCommand() redact.Text {
	command := c.Format.ResumeCommand + " " + c.Root.ID
	folder := c.Root.Folder.String()
	rest, underHome := strings.CutPrefix(folder, "~/")
	switch {
	case strings.ContainsAny(folder, "[…\\\n\t"):
	case underHome:
		command = "cd ~/" + shellquote.Join(rest) + " && " + command
	case strings.HasPrefix(folder, "/"):
		command = "cd " + shellquote.Join(folder) + " && " + command
	}
	return c.Redactor.Text(command)
}
