package polypilot

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// What exceeds these limits pushes out the oldest.
const (
	maxSessions = 256
	maxTurns    = 16
	maxSleeps   = 32
)

var suspension = lazy.MustCompile(`suspended for (\d{1,9})`)

// Log is what has to be remembered between the lines of event-diagnostics.log. The zero Log is ready to use.
type Log struct {
	// First and Last are the times of the first and the last record read.
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Overflow overflow  `json:"overflow,omitzero"`
	// Sessions is keyed by nameKey.
	Sessions  map[string]*session `json:"sessions,omitempty"`
	Sleeps    []Sleep             `json:"sleeps,omitempty"`
	Fallbacks burst               `json:"fallbacks,omitempty"`
	// Anomalies is keyed by finding id.
	Anomalies map[string]burst `json:"anomalies,omitempty"`
	Subjects  Subjects         `json:"subjects,omitzero"`
}

// event is one classified record.
type event struct {
	message
	phrase
	env  *fold.Env
	line tail.Line
	at   time.Time
	// session is never nil. sessionID is empty if the roster does not tell it.
	session   *session
	sessionID string
}

// Line takes the next line, and adds the faults that it completes to env. The roster may be nil or empty.
func (l *Log) Line(env *fold.Env, roster *Roster, line tail.Line) {
	line.Text = bytes.TrimRight(line.Text, "\r ")
	text := line.Text
	at, ok := stamp(text, cmp.Or(env.Modified, env.Now))
	if !ok || l.Overflow.holds(l.inOrder(at, env.Now)) {
		l.Overflow.take(text)
		return
	}
	l.First, l.Last = cmp.Or(l.First, at), at

	e := event{env: env, line: line, at: at}
	e.message = parseMessage(string(text[len(stampShape):min(len(text), maxMessageBytes)]), roster)
	e.phrase = classify(e.message)
	l.Overflow = newOverflow(e.message, e.phrase, text)
	if e.class == routine && e.effect == none {
		return
	}
	key, excluded := e.subject(roster)
	if excluded {
		return
	}
	l.Subjects.note(e, roster)
	e.session = l.session(key, at)
	e.session.noteID(e)
	e.sessionID = e.session.identify(roster, key)
	l.detect(e)
	e.session.apply(e)
}

func (l *Log) inOrder(at, now time.Time) bool {
	return l.Last.IsZero() || !at.Before(l.Last.Add(-clockSlack)) && (at.Sub(l.Last) < maxLeap || at.Sub(now) < maxLeap)
}

func (l *Log) detect(e event) {
	switch e.class {
	case anomaly, idChanged:
		l.anomaly(e)
	case fault:
		otherFault(e)
	case killLead, killCancelled, kill:
		watchdog(e)
	case reopened:
		reopenedTurn(e)
	case idleFallback:
		l.idleFallback(e)
	case reconnect:
		reconnected(e)
	case reconnectFailed:
		reconnectFailure(e)
	case suspended:
		if match := suspension.FindStringSubmatch(e.fixed); match != nil {
			seconds, _ := strconv.Atoi(match[1]) // Nine digits always fit.
			l.Sleeps = bounded.Append(l.Sleeps, Sleep{From: e.at.Add(-time.Duration(seconds) * time.Second), To: e.at}, maxSleeps)
		}
	}
}

// subject returns the key of the session that a message is about: the first quoted name or id that is listed, else
// the first quoted value. If the user left out any session of that name, the message may be about that one.
func (e event) subject(roster *Roster) (key string, excluded bool) {
	quoted := e.quoted
	if e.class == idChanged && len(quoted) > 0 {
		quoted = quoted[len(quoted)-1:]
	}
	for _, value := range quoted {
		if listed := roster.byID(value); listed.ID != "" {
			return listed.Key, listed.Excluded
		}
		if named := roster.named(nameKey(value)); len(named) > 0 {
			return named[0].Key, slices.ContainsFunc(named, func(listed entry) bool { return listed.Excluded })
		}
	}
	if len(quoted) == 0 {
		return "", false
	}
	return nameKey(quoted[0]), false
}

func (l *Log) session(key string, at time.Time) *session {
	s := l.Sessions[key]
	if s == nil {
		if l.Sessions == nil {
			l.Sessions = map[string]*session{}
		}
		makeRoom(l.Sessions, maxSessions, func(s *session) time.Time { return s.Seen })
		s = &session{}
		l.Sessions[key] = s
	}
	s.Seen = at
	return s
}

// makeRoom deletes the value that was seen longest ago from a full map.
func makeRoom[V any](values map[string]V, limit int, seen func(V) time.Time) {
	if len(values) >= limit {
		delete(values, slices.MinFunc(slices.Collect(maps.Keys(values)), func(a, b string) int {
			return cmp.Or(seen(values[a]).Compare(seen(values[b])), cmp.Compare(a, b))
		}))
	}
}

func (e event) quote() finding.Evidence { return e.env.Quote(e.line, e.at) }

// occurrence returns this record as one warning.
func (e event) occurrence(kind finding.Kind, key string, title, remedy redact.Text) finding.Finding {
	f := finding.Finding{
		ID: finding.ID(kind, key), Kind: kind, Severity: finding.Warning, Title: title, Remedy: remedy,
		Count: 1, FirstSeen: e.at, LastSeen: e.at, Evidence: []finding.Evidence{e.quote()},
	}
	if e.sessionID != "" {
		f.Sessions = []string{e.sessionID}
	}
	return f
}
