package detect

// session.two-writers: two processes wrote one session at once. The sign that all formats share is a call that gets a
// made-up result from one process and its real result from the other; readers add their own. It counts once for a
// session. Key: the agent.
//
// Look-alikes: a second client of one server, a fork or a rewind, and a record that is simply written twice.

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type writersMemory struct {
	// MadeUp holds the newest calls that were given a made-up result.
	MadeUp []string `json:"made_up,omitempty"`
	Seen   bool     `json:"seen,omitempty"`
}

func (w *writersMemory) watch(m *moment) {
	var evidence finding.Evidence
	switch {
	case w.Seen:
		return
	case m.Type == transcript.SecondWriter:
		evidence = m.Evidence()
	case m.Type != transcript.CallEnd || m.Finished != nil || !session.Pairable(m.ID):
		return
	case m.Outcome == transcript.Interrupted:
		w.MadeUp = newest(append(w.MadeUp, transcript.SafeID(m.ID)), maxLost)
		return
	case slices.Contains(w.MadeUp, transcript.SafeID(m.ID)):
		evidence = m.Evidence()
		evidence.Text = redact.Sprintf("a call that another process had declared interrupted ended after all; %s", evidence.Text)
	default:
		return
	}
	*w = writersMemory{Seen: true}
	m.Env.Put(m.thread.key("writers"), newFinding(finding.ID(finding.SessionTwoWriters, m.format.Agent), finding.SessionTwoWriters, m.thread.ID, wording{
		title:  redact.Const("Two processes wrote this session at once"),
		remedy: redact.Const("Close one of them, and check that they did not undo each other's edits. A resume may show only one side; fork a session to use it twice."),
	}, evidence))
}
