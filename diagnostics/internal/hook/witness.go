package hook

// The transcript is the truth. A record adds only what it cannot show, and counts only while it does not contradict it.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// race is how long after a hook the records of the same event may be dated.
	race = 2 * time.Second
	// promptLag is how long after its hook a prompt may be recorded. The person's own hooks run in between.
	promptLag = time.Minute
	// reaction is less than a person needs to answer. What starts sooner is another hook, or a call that needed no leave.
	reaction = 250 * time.Millisecond
)

// Writer returns what is known of a tree's process, from what its lock says and from the records of its sessions. Path
// is the root's transcript.
func (f Folder) Writer(r *redact.Redactor, format *transcript.Format, tree *session.Tree, path string, lock transcript.Writer) transcript.Writer {
	w := lock
	for member := range tree.All {
		if member != tree && !member.Holds {
			continue
		}
		record, found := f.Read(r, format.Agent, member.ID)
		if !found {
			continue
		}
		life := record.life()
		if member == tree {
			w = record.describe(tree, lock, life, path)
			w.Branch = record.Branch
		}
		if life != probe.Gone && w.Life != probe.Gone && !format.MarksApprovals {
			record.addWait(member, life, format.Hooks.TellsAnswers, &w)
		}
	}
	return w
}

func (r Record) life() probe.Life {
	life := r.Process.Life()
	switch {
	case r.Type == transcript.HookClosed:
		return probe.Gone
	case life == probe.Gone && !r.IsAgent:
		return probe.Unknown
	}
	return life
}

// describe lays a root session's record over its lock. A lock that a process may still hold says more than a record.
func (r Record) describe(tree *session.Tree, lock transcript.Writer, life probe.Life, path string) transcript.Writer {
	w := lock
	switch {
	case life == probe.Gone && (lock != transcript.Writer{} || r.outlived(tree)):
		return lock
	case life == probe.Gone, life == probe.Alive && lock.Life != probe.Alive:
		w = transcript.Writer{Life: life, Path: path, PID: r.Process.PID, Hooked: true}
	case lock == transcript.Writer{}:
		w = transcript.Writer{Path: path, Hooked: true}
	}
	if !lock.HasStatus {
		w.Idle = r.idle(tree)
	}
	if life != probe.Gone {
		w.Pane, w.Socket = r.Pane, r.Socket
	}
	w.TellsApprovals = life == probe.Alive
	return w
}

// idle reports whether the process had no work at the time of the record, and none has come since. One that leaves in
// the middle of a call had work.
func (r Record) idle(tree *session.Tree) bool {
	rests := r.Type == transcript.HookOpened || r.Type == transcript.HookStopped || r.Type == transcript.HookClosed && len(tree.Calls) == 0
	return rests && !tree.Moved().After(r.At.Add(race))
}

// outlived reports whether a process that fires no hooks has run the session since, so that the end of the record's
// process says nothing.
func (r Record) outlived(tree *session.Tree) bool {
	latest := tree.Moved()
	if r.Type == transcript.HookWorking || r.Type == transcript.HookAnswered || r.waits() { // its own turn went on
		if len(tree.Prompts) == 0 {
			return false
		}
		latest = tree.Prompts[len(tree.Prompts)-1]
	}
	return latest.After(r.At.Add(promptLag))
}

// addWait tells w of the wait that a session's record began, or of its answer. Codex and Gemini neither tell that a
// command was approved nor write a record until it ends, so there a process that runs it counts as the answer.
func (r Record) addWait(tree *session.Tree, life probe.Life, tellsAnswers bool, w *transcript.Writer) {
	if r.Type == transcript.HookAnswered {
		w.Answered = r.At
	}
	if !r.waits() || w.HasStatus && !w.Waiting || !r.pending(tree, tellsAnswers) {
		return
	}
	if life == probe.Alive && !w.HasStatus && !tellsAnswers {
		if delay, running := r.Process.Runs(commands(tree), r.Fired+reaction); running {
			w.Answered = r.At.Add(reaction + delay)
			return
		}
	}
	w.Idle = false // a sub-agent may ask just after its parent has stopped
	w.Wait = finding.Wait{Kind: finding.Approval, Since: r.At, Text: r.Text}
	if r.Type == transcript.HookQuestion {
		w.Wait.Kind = finding.Question
	}
}

// pending reports whether the transcript leaves the record's wait open. If the call that the record names is open, only
// that call's end closes the wait, since other calls and sub-agents go on meanwhile. Otherwise any later record does,
// unless it came with the hook and left a call open. If an answer would have been told, any call of that time will do.
func (r Record) pending(tree *session.Tree, tellsAnswers bool) bool {
	moved, raced := tree.Moved(), r.At.Add(race)
	if !moved.After(r.At) {
		return true
	}
	return slices.ContainsFunc(openCalls(tree), func(call session.Call) bool {
		return !call.Start.Time.After(raced) && (tellsAnswers || call.Label == r.Text || !moved.After(raced))
	})
}

func openCalls(tree *session.Tree) (calls []session.Call) {
	for member := range tree.All {
		if member.Holds {
			calls = append(calls, member.Calls...)
		}
	}
	return calls
}

// commands returns those of all open calls. Gemini asks for each of a batch in turn, and then starts with the first.
func commands(tree *session.Tree) (commands []string) {
	for _, call := range openCalls(tree) {
		commands = append(commands, call.Label.String())
	}
	return commands
}
