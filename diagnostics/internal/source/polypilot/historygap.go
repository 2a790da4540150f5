package polypilot

// host.history-gap: the transcript holds two answered prompts that are newer than the session's last row in the
// database. All sessions share one finding, since they share the database.
//
// Look-alikes: rows in local time, and prompts that did not pass through the app (typed into the CLI, or automatic).
// Wherever the log reaches, it has to show the send.
//
// The threshold is our own: the app drops a single write whenever the file is busy, and then carries on.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	gapTurns = 2
	// sendTimeout is how long the app lets a prompt take to reach the CLI.
	sendTimeout = time.Minute
)

func (h Home) historyGap(now time.Time, e entry, t Transcript) finding.Condition {
	if h.History == nil {
		return finding.Condition{}
	}
	own := finding.Evidence{Path: h.History.Path, Text: redact.Sprintf("session '%s' has no rows", e.Name)}
	if c := h.History.Chats[e.ID]; c != nil {
		offset, _ := c.zone(t.Prompts)
		own.Time = c.LastRow.Add(-offset)
		own.Text = redact.Sprintf("session '%s' stops after %d rows", e.Name, c.Rows)
	} else if h.History.Partial || h.logged(e) == nil {
		return finding.Condition{}
	}
	lost := h.sentThroughApp(e, t, own.Time.Add(clockSlack))
	if len(lost) < gapTurns || now.Sub(lost[gapTurns-1]) < flushGrace {
		return finding.Condition{}
	}
	return finding.Condition{Basis: basis(h.HistorySource, h.RosterSource, h.LogSource, t.Source), Finding: finding.Finding{
		ID: finding.ID(finding.HostHistoryGap), Kind: finding.HostHistoryGap, Severity: finding.Critical,
		Title: redact.Sprintf("PolyPilot's chat history stopped recording while '%s' went on", e.Name),
		Count: int64(len(lost)), FirstSeen: lost[0], LastSeen: lost[len(lost)-1],
		Sessions: []string{e.ID}, Evidence: withTranscript(t, own),
		Remedy: redact.Const("Check that the disk has room, that chat_history.db is writable and that no other program holds it open. " +
			"Then restart PolyPilot and reopen the session: the transcript still has these turns."),
	}}
}

// sentThroughApp returns the transcript's answered prompts after a time, less those that the log does not bear out.
func (h Home) sentThroughApp(e entry, t Transcript, after time.Time) []time.Time {
	turns := h.finished(e)
	var prompts []time.Time
	for _, at := range t.Prompts {
		if !at.After(after) || at.After(t.LastReply) || at.Before(e.Created) {
			continue
		}
		if h.Log != nil && !h.Log.First.IsZero() && at.After(h.Log.First) {
			i := slices.IndexFunc(turns, func(u turn) bool {
				return u.Sent.After(after) && at.After(u.Sent.Add(-clockSlack)) && at.Before(u.Sent.Add(sendTimeout))
			})
			if i < 0 {
				continue
			}
			turns = turns[i+1:]
		}
		prompts = append(prompts, at.UTC())
	}
	return prompts
}
