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
	Calls []lostCall `json:"calls,omitempty"`
}

type lostCall struct {
	ID      string `json:"id"`
	Finding string `json:"finding"`
	// AtShutdown says that it was lost to a shutdown, and that no work has come since.
	AtShutdown bool `json:"at_shutdown,omitempty"`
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
	}
	for _, call := range m.Orphans {
		if !worthReporting(call) {
			continue
		}
		across := redact.Const("a new turn")
		switch {
		case call.Resume != nil || m.Type == transcript.CallEnd:
			across = redact.Const("a resume")
		case m.Type == transcript.Shutdown:
			across = redact.Const("a shutdown")
		}
		f := lostFinding(m.format, m.thread.ID, call, across, m.Evidence())
		m.Env.Put(m.key(call.ID), f)
		l.Calls = append(l.Calls[max(len(l.Calls)-maxLost+1, 0):], lostCall{call.ID, f.ID, m.Type == transcript.Shutdown})
	}
}

func (l *lostMemory) retract(m *moment, found func(lostCall) bool) {
	l.Calls = slices.DeleteFunc(l.Calls, func(call lostCall) bool {
		if found(call) {
			m.Env.Retract(call.Finding, m.key(call.ID))
		}
		return found(call)
	})
}

func worthReporting(call session.Call) bool {
	return !call.Doubtful && call.Class != transcript.Ask && call.Class != transcript.Bookkeeping
}

// lostToResume is the same fault before any later line has shown it: a resume met an open call, and silence followed.
func lostToResume(c *Case) *finding.Finding {
	if c.State(c.Root) != "stalled" {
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
