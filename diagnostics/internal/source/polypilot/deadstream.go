package polypilot

// transcript.dead-stream: the log or the database shows a turn that was sent after the transcript's last prompt and
// reply, and was answered. A resume or shutdown event since then is not progress. The key is the session's id.
//
// Look-alikes: a send that failed or came back empty, a database in local time, and an earlier session of that name.
//
// One turn is enough, since a lost reply is lost for good. The margin is clockSlack; flushGrace is our own.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// flushGrace is how long a writer is given to get a record onto disk.
const flushGrace = 30 * time.Second

func (h Home) deadStream(r *redact.Redactor, now time.Time, e entry, t Transcript) finding.Condition {
	saved := fold.Later(t.LastPrompt, t.LastReply)
	if saved.IsZero() {
		saved = t.LastEvent
	}
	kept := func(u turn) bool { return u.Answered.IsZero() || !u.Sent.After(saved.Add(clockSlack)) }

	var own finding.Evidence
	sources := basis(h.LogSource, h.RosterSource, t.Source)
	lost := slices.DeleteFunc(h.finished(e), kept)
	if len(lost) > 0 {
		own = h.logged(e).Reply
	} else if lost = slices.DeleteFunc(h.stored(e, t), kept); len(lost) > 0 {
		sources = basis(h.HistorySource, h.RosterSource, t.Source)
		own = finding.Evidence{
			Path: h.History.Path, Time: lost[len(lost)-1].Answered,
			Text: redact.Sprintf("session %s has %d answered prompt(s) that are newer than its transcript", r.Text(e.ID), len(lost)),
		}
	}
	if len(lost) == 0 || now.Sub(lost[0].Answered) < flushGrace {
		return finding.Condition{}
	}
	name := e.Name
	if name.IsZero() {
		name = t.Label
	}
	var command redact.Text
	if h.History != nil && h.History.Chats[e.ID] != nil {
		command = r.Text("snagwatch repair " + e.ID)
	}
	return finding.Condition{Basis: sources, Finding: finding.Finding{
		ID: finding.ID(finding.TranscriptDeadStream, e.ID), Kind: finding.TranscriptDeadStream, Severity: finding.Critical,
		Title: redact.Sprintf("Replies in '%s' are shown but no longer saved to its transcript", name),
		Count: int64(len(lost)), FirstSeen: lost[0].Answered, LastSeen: lost[len(lost)-1].Answered,
		Sessions: []string{e.ID}, Evidence: withTranscript(t, own),
		Remedy: redact.Const("Save the chat before you close or resume this session: " +
			"a resume reloads it from the transcript, without these turns. Then carry on in a new session."),
		Command: command,
	}}
}

// stored returns a session's turns in the database, in UTC, or none if its clock cannot be told.
func (h Home) stored(e entry, t Transcript) []turn {
	if h.History == nil || h.History.Chats[e.ID] == nil {
		return nil
	}
	c := h.History.Chats[e.ID]
	offset, ok := c.zone(t.Prompts)
	if !ok && len(t.Prompts) > 0 {
		return nil
	}
	var turns []turn
	// Rows up to the last that the transcript holds are saved, whichever clock stamped them.
	for _, u := range c.Turns[c.pair(t.Prompts, offset).newest:] {
		if u.Sent = u.Sent.Add(-offset); !u.Answered.IsZero() && !u.Sent.Before(e.Created) {
			turns = append(turns, turn{Sent: u.Sent, Answered: u.Answered.Add(-offset)})
		}
	}
	return turns
}
