package polypilot

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// incidentSpan is the longest pause between the lines of one incident. It covers the app's 60 s send timeout.
const incidentSpan = 90 * time.Second

// newID finds the id that a reconnect gave a session.
var newID = lazy.MustCompile(`(?:new session=|→ ')([0-9a-fA-F-]{36})`)

// session is what the log has said under one name.
type session struct {
	Seen time.Time `json:"seen"`
	// ID is the id that the last reconnect stated, at Replaced.
	ID       string    `json:"id,omitempty"`
	Replaced time.Time `json:"replaced,omitzero"`

	Open   bool      `json:"open,omitempty"`
	Closed time.Time `json:"closed,omitzero"`
	Turns  []turn    `json:"turns,omitempty"`
	// Reply is the last completion that held text.
	Reply finding.Evidence `json:"reply,omitzero"`

	Kill       pendingKill `json:"kill,omitzero"`
	Reconnects burst       `json:"reconnects,omitempty"`
	Incident   incident    `json:"incident,omitzero"`
}

// turn is one prompt. Answered is zero until a reply with text has ended it.
type turn struct {
	Sent     time.Time `json:"sent"`
	Answered time.Time `json:"answered,omitzero"`
}

// incident is the last fault that may take several lines, with the fragments seen so far.
type incident struct {
	Name      string    `json:"name"`
	Last      time.Time `json:"last"`
	Fragments []string  `json:"fragments"`
}

// apply moves the session's turn on.
func (s *session) apply(e event) {
	switch e.effect {
	case sends:
		s.Open, s.Incident, s.Kill = true, incident{}, pendingKill{}
		s.Turns = bounded.Append(s.Turns, turn{Sent: e.at}, maxTurns)
	case opens:
		s.Open = true
	case completes:
		if s.Open && len(s.Turns) > 0 {
			s.Turns[len(s.Turns)-1].Answered, s.Reply = e.at, e.quote()
		}
		s.Open, s.Closed = false, e.at
	case closes:
		// A later completion, as after a resume, must not be taken for this prompt's answer.
		if n := len(s.Turns); n > 0 && s.Turns[n-1].Answered.IsZero() {
			s.Turns = s.Turns[:n-1]
		}
		s.Open, s.Closed = false, e.at
	}
}

// noteID takes the id from a reconnect. Turns that were answered under another id are not this transcript's.
func (s *session) noteID(e event) {
	if e.class != reconnect && e.class != idChanged {
		return
	}
	match := newID.FindStringSubmatch(e.text)
	if match == nil {
		return
	}
	if e.class == idChanged || s.ID != "" && s.ID != match[1] {
		s.Turns = slices.DeleteFunc(s.Turns, func(t turn) bool { return !t.Answered.IsZero() })
	}
	s.ID, s.Replaced = match[1], e.at
}

// identify returns the id of the session that has this name now. It is empty if the name is not listed, or is shared
// and the log has not told which is meant.
func (s *session) identify(roster *Roster, key string) string {
	named := roster.named(key)
	switch {
	case slices.ContainsFunc(named, func(e entry) bool { return e.ID == s.ID }):
		return s.ID
	case len(named) != 1:
		return ""
	case s.Replaced.After(named[0].Updated):
		return s.ID // The roster is not saved at once.
	}
	return named[0].ID
}

// repeats notes a fault line, and reports whether it only adds to the incident before it.
func (s *session) repeats(e event) bool {
	if e.incident == "" {
		return false
	}
	last := &s.Incident
	same := last.Name == e.incident && e.at.Sub(last.Last) <= incidentSpan && !slices.Contains(last.Fragments, e.fragment)
	if !same {
		*last = incident{Name: e.incident}
	}
	last.Last, last.Fragments = e.at, append(last.Fragments, e.fragment)
	return same
}
