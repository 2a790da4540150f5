// Package polypilot finds faults in the files of PolyPilot, an app that hosts many Copilot sessions.
//
// [Log.Line] turns event-diagnostics.log into occurrences. The Read functions summarise the other files, and
// [Home.Judge] compares those summaries with each other and with the transcripts. Every summary is bounded, is saved
// with encoding/json, and is restored with Redactor.Unmarshal. docs/reference/kinds.md gives each rule.
package polypilot

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Home is what is known of one PolyPilot data folder. Any part may be nil.
type Home struct {
	Log     *Log
	Roster  *Roster
	History *History
	Server  *Server
	// The sources' names, for the basis of a condition.
	LogSource, RosterSource, HistorySource, ServerSource string
}

// Transcript is what the rules need of a session's events.jsonl.
type Transcript struct {
	Source                           string
	Label                            redact.Text
	LastEvent, LastPrompt, LastReply time.Time
	// Prompts holds the times of the newest 16 prompts, oldest first.
	Prompts []time.Time
	// Last is the last event.
	Last finding.Evidence
}

// Sleep is a span in which the app was suspended.
type Sleep struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Judge returns the conditions that are true now. Nothing is concluded from a transcript that the function given
// does not have.
func (h Home) Judge(r *redact.Redactor, now time.Time, transcript func(sessionID string) (Transcript, bool)) []finding.Condition {
	var conditions []finding.Condition
	var gaps, phantoms finding.Condition
	for _, entry := range h.Roster.entries() {
		if entry.Excluded {
			continue
		}
		merge(&phantoms, h.phantom(entry))
		if t, ok := transcript(entry.ID); ok {
			conditions = append(conditions, h.deadStream(r, now, entry, t))
			merge(&gaps, h.historyGap(now, entry, t))
		}
	}
	conditions = append(conditions, gaps, phantoms, h.serverDown())
	return slices.DeleteFunc(conditions, func(c finding.Condition) bool { return c.Count == 0 })
}

// TurnClosed returns when the app last closed this session's turn. It is zero if a turn is open or none is known.
func (h Home) TurnClosed(sessionID string) time.Time {
	entry := h.Roster.byID(sessionID)
	if s := h.logged(entry); s != nil && !s.Open && !s.Closed.Before(entry.Created) {
		return s.Closed
	}
	return time.Time{}
}

// Sleeps returns the newest spans in which the app was suspended, oldest first.
func (h Home) Sleeps() []Sleep {
	if h.Log == nil {
		return nil
	}
	return h.Log.Sleeps
}

// Name returns the name under which the app lists a session, or nothing.
func (h Home) Name(sessionID string) redact.Text { return h.Roster.byID(sessionID).Name }

// logged returns what the log says of a listed session, or nil if the lines under its name may be another's.
func (h Home) logged(e entry) *session {
	if h.Log == nil {
		return nil
	}
	s := h.Log.Sessions[e.Key]
	if s == nil || s.identify(h.Roster, e.Key) != e.ID {
		return nil
	}
	return s
}

// finished returns the turns that the log shows as answered since a listed session was created.
func (h Home) finished(e entry) []turn {
	s := h.logged(e)
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Turns), func(t turn) bool { return t.Answered.IsZero() || t.Sent.Before(e.Created) })
}

func merge(into *finding.Condition, c finding.Condition) {
	if c.Count > 0 {
		into.Merge(c.Finding)
		into.Basis = basis(slices.Concat(into.Basis, c.Basis)...)
	}
}

// basis returns the sources that have a name, each once, in order.
func basis(sources ...string) []string {
	var kept []string
	for _, source := range sources {
		if source != "" && !slices.Contains(kept, source) {
			kept = append(kept, source)
		}
	}
	return kept
}

// withTranscript adds a transcript's last event, if it has one, to PolyPilot's evidence.
func withTranscript(t Transcript, evidence ...finding.Evidence) []finding.Evidence {
	if t.Last.Text.IsZero() {
		return evidence
	}
	return append(evidence, t.Last)
}
