package detect

// session.tool-lost: a call's real result never came, across a resume, a new turn or a shutdown. Key: the agent, and
// which of the three came between. The evidence is the timeline, and the title claims no cause.
//
// Look-alikes: a user's abort (which older Copilot writes after the shutdown), a compaction, a call that the model went
// on without, a question left unanswered, and a call that survives a resume or whose result turns up late.

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxLost bounds the lost calls that a late result can still take back.
const maxLost = 16

type lostMemory struct {
	Calls   []lostCall      `json:"calls,omitempty"`
	Resumes finding.Resumes `json:"resumes,omitzero"`
	// Counted says that the resume which the made-up results since the last prompt imply is in Resumes.
	Counted bool `json:"counted,omitempty"`
}

type lostCall struct {
	ID      string `json:"id"`
	Finding string `json:"finding"`
	// AtShutdown says that it was lost to a shutdown, and that no work has come since.
	AtShutdown bool `json:"at_shutdown,omitempty"`
	AtResume   bool `json:"at_resume,omitempty"`
}

func (l *lostMemory) watch(m *moment) {
	switch m.Type {
	case transcript.CallEnd:
		if m.Outcome != transcript.Interrupted && m.Finished == nil {
			l.retract(m, func(call lostCall) bool { return call.ID == transcript.SafeID(m.ID) })
		}
	case transcript.Abort:
		l.retract(m, func(call lostCall) bool { return call.AtShutdown })
	case transcript.Prompt, transcript.Resume:
		for i := range l.Calls {
			l.Calls[i].AtShutdown = false
		}
		if l.Counted = false; m.Type == transcript.Resume {
			l.resumed(m)
		}
	}
	for _, call := range m.Orphans {
		if worthReporting(call) {
			l.lose(m, call)
		}
	}
}

// resumed counts the calls that this resume is the first to meet.
func (l *lostMemory) resumed(m *moment) {
	for _, call := range m.thread.Calls {
		if call.Resume.Offset == m.Line.Offset && call.Resume.Time.Equal(m.Time) && worthReporting(call) {
			l.met()
		}
	}
}

func (l *lostMemory) met() {
	if l.Resumes.Calls++; !l.Counted {
		l.Resumes.MetOpenCall, l.Counted = l.Resumes.MetOpenCall+1, true
	}
}

func (l *lostMemory) lose(m *moment, call session.Call) {
	lost := lostCall{ID: call.ID, AtShutdown: m.Type == transcript.Shutdown, AtResume: call.Resume != nil || m.Type == transcript.CallEnd}
	across := redact.Const("a new turn")
	switch {
	case lost.AtResume:
		if across, l.Resumes.Lost = redact.Const("a resume"), l.Resumes.Lost+1; call.Resume == nil {
			l.met() // only a resume makes up a result, and some agents record it in no other way
		}
	case lost.AtShutdown:
		across = redact.Const("a shutdown")
	}
	f := lostFinding(m.format, m.thread.ID, call, across, m.Evidence())
	m.Env.Put(m.thread.key(call.ID), f)
	lost.Finding = f.ID
	l.Calls = newest(append(l.Calls, lost), maxLost)
}

// Resumes returns the count for one member of the tree.
func (c *Case) Resumes(member *session.Tree) finding.Resumes {
	resumes := c.memory(member).Lost.Resumes
	if member == c.Root && lostToResume(c) != nil {
		resumes.Lost++
	}
	return resumes
}

func (l *lostMemory) retract(m *moment, found func(lostCall) bool) {
	l.Calls = slices.DeleteFunc(l.Calls, func(call lostCall) bool {
		if !found(call) {
			return false
		}
		if m.Env.Retract(call.Finding, m.thread.key(call.ID)); call.AtResume {
			l.Resumes.Lost--
		}
		return true
	})
}

func worthReporting(call session.Call) bool {
	return !call.Doubtful && call.Class != transcript.Ask && call.Class != transcript.Bookkeeping
}

// lostToResume is the same fault before any later line has shown it: a resume met an open call, and silence followed.
func lostToResume(c *Case) *finding.Finding {
	if c.State(c.Root) != finding.Stalled {
		return nil
	}
	for _, call := range c.Root.Calls {
		if call.Resume != nil && worthReporting(call) {
			f := lostFinding(c.Format, c.Root.ID, call, redact.Const("a resume"))
			if c.awakeSince(call.Resume.Time) >= stallAfter {
				return &f
			}
		}
	}
	return nil
}

func lostFinding(format *transcript.Format, sessionID string, call session.Call, across redact.Text, end ...finding.Evidence) finding.Finding {
	timeline := []finding.Evidence{call.Start}
	if call.Resume != nil {
		timeline = append(timeline, *call.Resume)
	}
	return newFinding(finding.ID(finding.SessionToolLost, format.Agent, across.String()), finding.SessionToolLost, sessionID, wording{
		title:  redact.Sprintf("The result of %s never came; %s followed it", quoted(call.Label), across),
		remedy: redact.Const("The call may have run fully, partly or not at all. Check its effects before the session builds on them or runs it again."),
	}, append(timeline, end...)...)
}
