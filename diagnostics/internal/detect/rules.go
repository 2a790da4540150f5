package detect

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Memory is what the rules remember about one session.
type Memory struct {
	Lost lostMemory `json:"lost,omitzero"`
}

// moment is a step that a session's summary has just taken in.
type moment struct {
	*session.Step
	session.Change
	thread *Thread
	format *transcript.Format
}

// watch shows a step to every rule that counts events.
func watch(m *moment) {
	m.thread.Memory.Lost.watch(m)
}

// Judge returns the conditions that are true of a tree now.
func (c *Case) Judge() []finding.Finding {
	var found []finding.Finding
	// Each of these explains why the work is still open, so only the first that holds is raised.
	for _, rule := range []func(*Case) *finding.Finding{died, lostToResume, stalled} {
		if f := rule(c); f != nil {
			found = append(found, *f)
			break
		}
	}
	return found
}

// key returns a key for an event that is the same in every copy of the session's history.
func (m *moment) key(event string) string { return cmp.Or(m.thread.Author, m.thread.ID) + "/" + event }

// wording is what a rule says of a fault.
type wording struct{ title, remedy, command redact.Text }

// newFinding returns one occurrence in one session. It is dated by its evidence.
func newFinding(id string, kind finding.Kind, sessionID string, words wording, evidence ...finding.Evidence) finding.Finding {
	f := finding.Finding{
		ID: id, Kind: kind, Severity: finding.Warning, Count: 1, Sessions: []string{sessionID},
		Title: words.title, Remedy: words.remedy, Command: words.command, Evidence: evidence,
	}
	for _, e := range evidence {
		if !e.Time.IsZero() && (f.FirstSeen.IsZero() || e.Time.Before(f.FirstSeen)) {
			f.FirstSeen = e.Time
		}
		if e.Time.After(f.LastSeen) {
			f.LastSeen = e.Time
		}
	}
	return f
}

// quoted returns a call's label as it stands in a title.
func quoted(label redact.Text) redact.Text { return redact.Sprintf("`%s`", label.Clip(60)) }

// day is how long a session must have been silent before nobody is thought to be waiting for it.
const day = 24 * time.Hour
