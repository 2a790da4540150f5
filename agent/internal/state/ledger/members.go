package ledger

// A finding groups occurrences that are counted together, but that a person may tell apart: the failures of two units,
// or of two sessions. Its members are those values and sessions. A new one is news, and a mute covers only those that
// the finding had when it was muted. A row's JSON looks like this, where every id is a short hash:
//
//	{"list": [{"id": "5c1e0a7b92d4", "slot": "e03b7c11f5a8", "revision": 2, "last_seen": 1798783200000}]}

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// HistoryAfter is how long a finding's sessions must have been inactive for it to be history.
	HistoryAfter = 24 * time.Hour
	// maxMembers bounds a finding's members. The longest unseen is dropped to make room.
	maxMembers = 1000
	// memberDigits is the length of a member's id.
	memberDigits = 12
)

// Members is what a finding has been seen with. It holds no text.
type Members struct {
	List []member `json:"list,omitempty"`
	// Before is when the finding last occurred under a release that kept no members, in Unix milliseconds.
	Before int64 `json:"before,omitempty"`
}

// member is a value, a session, the critical severity, or the mark of a slot that has too many values.
type member struct {
	ID string `json:"id"`
	// Slot is the id of the mark of a value's slot. Was is the finding that once stood for the value alone.
	Slot string `json:"slot,omitempty"`
	Was  string `json:"was,omitempty"`
	// Login is that of the fleet's reporter that brought it, if one did.
	Login string `json:"login,omitempty"`
	// Revision is the finding's when the member came, or 0 if it had long been known.
	Revision int `json:"revision,omitempty"`
	// LastSeen is in Unix milliseconds, by the source's own clock.
	LastSeen int64 `json:"last_seen"`
	Session  bool  `json:"session,omitempty"`
	// Closed says that it has not occurred since a person resolved the finding.
	Closed bool `json:"closed,omitempty"`
}

func memberID(sort, text string) string { return finding.ID("member", sort, text)[:memberDigits] }

func valueID(text redact.Text) string { return memberID("value", text.String()) }

func sessionID(id string) string { return memberID("session", id) }

// decodeMembers takes what cannot be read, as another host of a fleet may have written, for no members.
func decodeMembers(stored string) (m Members) {
	if json.Unmarshal([]byte(stored), &m) != nil {
		return Members{}
	}
	return m
}

func (m Members) encode() string {
	text, _ := json.Marshal(m) // It holds only strings, numbers and booleans.
	return string(text)
}

func (m Members) index(id string) int {
	return slices.IndexFunc(m.List, func(known member) bool { return known.ID == id })
}

func (m Members) cameAfter(id string, revision int) bool {
	i := m.index(id)
	return i >= 0 && m.List[i].Revision > revision
}

// HasAfter reports whether any member came after this revision of the finding.
func (m Members) HasAfter(revision int) bool {
	return slices.ContainsFunc(m.List, func(known member) bool { return known.Revision > revision })
}

// WordsAfter returns the values of f that came after this revision, the newest first. A slot that has come to have too
// many is a word with no text.
func (m Members) WordsAfter(f finding.Finding, revision int) []finding.Word {
	var words []finding.Word
	for _, slot := range f.Slots {
		many := finding.Word{Slot: slot.Name}
		if slot.Many && m.cameAfter(markID(slot), revision) && !slices.Contains(words, many) {
			words = append(words, many)
		}
		for _, v := range slot.Latest() {
			repeated := slices.ContainsFunc(words, func(w finding.Word) bool { return w.Text == v.Text })
			if m.cameAfter(valueID(v.Text), revision) && !repeated {
				words = append(words, finding.Word{Slot: slot.Name, Text: v.Text})
			}
		}
	}
	return words
}

// SessionsAfter returns the sessions of f that came after this revision.
func (m Members) SessionsAfter(f finding.Finding, revision int) []string {
	return slices.DeleteFunc(slices.Clone(f.Sessions), func(id string) bool { return !m.cameAfter(sessionID(id), revision) })
}

// Covers returns what a mute of f that is set now covers. withheld holds the members that a host keeps from its fleet.
func (m Members) Covers(f finding.Finding, withheld Members) []string {
	ids := []string{f.ID}
	for _, known := range slices.Concat(m.List, withheld.List) {
		ids = append(ids, known.ID)
	}
	for _, id := range f.Sessions {
		ids = append(ids, sessionID(id))
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// within reports whether a mute covers all that has occurred since a person last resolved the finding. A mute with no
// list is from before there were members, and covers those that the finding began with.
func (m Members) within(covers []string) bool {
	return !slices.ContainsFunc(m.List, func(known member) bool {
		names := func(id string) bool {
			return id == known.ID || id == known.Was || id == known.Slot && known.Login == "" && m.isFull(known.Slot, "")
		}
		return !known.Closed && known.Revision > 0 && (covers != nil || known.Revision > 1) && !slices.ContainsFunc(covers, names)
	})
}

func (m Members) join(other Members) Members {
	for _, theirs := range other.List {
		if i := m.index(theirs.ID); i < 0 {
			m.List = append(m.List, theirs)
		} else if theirs.LastSeen > m.List[i].LastSeen {
			m.List[i].LastSeen, m.List[i].Closed = theirs.LastSeen, theirs.Closed
		}
	}
	m.Before = max(m.Before, other.Before)
	return m
}

// withLongKnown adds the members that a reporter's own ledger has long known, which a fleet does not keep for it.
func (m Members) withLongKnown(own Members, login string) Members {
	for _, known := range own.List {
		if known.Revision == 0 && m.index(known.ID) < 0 {
			known.Login = login
			m.List = append(m.List, known)
		}
	}
	return m
}

// close notes that a person has resolved the finding at this time.
func (m *Members) close(at int64) {
	for i := range m.List {
		m.List[i].Closed, m.List[i].LastSeen = true, max(m.List[i].LastSeen, at)
	}
}

func markID(slot finding.Slot) string { return memberID("slot", slot.Name.String()) }

// arrival is a member as a changed source total has it.
type arrival struct {
	member
	// in is the source total's finding, and text is a value's or a severity's.
	in   *finding.Finding
	text string
	// former says that Was has been a finding of this ledger.
	former bool
}

// arrivals lists the members of some source totals. A session whose fault is history is none, so that its return is news.
func arrivals(ctx context.Context, tx sqldb.Querier, changed change, now time.Time) ([]arrival, error) {
	var all []arrival
	var formers []string
	for i := range changed.sourceTotals {
		f, state := &changed.sourceTotals[i].Finding, changed.sourceTotals[i].State
		if f.Count == 0 || state == Ended || state == Copied {
			continue
		}
		last := f.LastSeen.UnixMilli()
		if f.Severity == finding.Critical {
			all = append(all, arrival{member: member{ID: memberID("severity", "critical"), LastSeen: last}, in: f})
		}
		for _, id := range f.Sessions {
			if f.Kind.Is(finding.PerSession) && now.Sub(f.LastSeen) < HistoryAfter {
				all = append(all, arrival{member: member{ID: sessionID(id), LastSeen: last, Session: true}, in: f})
			}
		}
		for _, slot := range f.Slots {
			mark := markID(slot)
			if slot.Many {
				all = append(all, arrival{member: member{ID: mark, LastSeen: last}, in: f})
			}
			for _, v := range slot.Values {
				a := arrival{member: member{ID: valueID(v.Text), Slot: mark, Was: v.Was, LastSeen: v.LastSeen.UnixMilli()}, in: f}
				if slot.Name != finding.SourceSlot {
					a.text = v.Text.String()
				}
				if v.Was != "" {
					formers = append(formers, v.Was)
				}
				all = append(all, a)
			}
		}
	}
	aliases, err := FollowAliases(ctx, tx, changed.login, formers)
	for i := range all {
		all[i].Login, all[i].former = changed.login, aliases[all[i].Was] != ""
	}
	return all, err
}

// add takes in what has arrived. It reports whether any of it is news: a member that the finding lacked, which gets
// this revision, or one that is back after the finding was resolved.
func (m *Members) add(all []arrival, revision int, now time.Time) (news bool) {
	history := now.Add(-HistoryAfter).UnixMilli()
	m.List = slices.DeleteFunc(m.List, func(known member) bool { return known.Session && known.LastSeen <= history })
	for _, a := range all {
		if a.Slot != "" && m.index(a.ID) < 0 && m.isFull(a.Slot, a.Login) {
			a = arrival{member: member{ID: a.Slot, Login: a.Login, LastSeen: a.LastSeen}, in: a.in}
		}
		if i := m.index(a.ID); i >= 0 {
			if known := &m.List[i]; a.LastSeen > known.LastSeen {
				news = news || known.Closed
				known.LastSeen, known.Closed = a.LastSeen, false
			}
			continue
		}
		switch {
		case m.predates(a, history):
		case a.former:
			a.Revision = min(revision, 1)
		default:
			a.Revision, news = revision, true
		}
		m.List = append(m.List, a.member)
	}
	if len(m.List) > maxMembers {
		standing := func(known member) int64 {
			if news && known.Revision == revision {
				return math.MaxInt64
			}
			return known.LastSeen
		}
		slices.SortStableFunc(m.List, func(a, b member) int { return cmp.Compare(standing(b), standing(a)) })
		m.List = m.List[:maxMembers]
	}
	return news
}

// isFull reports whether a slot takes no further value from this login. In a fleet one login can fill only half of it, so
// that its values do not hide those of the others.
func (m Members) isFull(slot, login string) bool {
	byLogin, total := map[string]int{}, 0
	for _, known := range m.List {
		switch slot {
		case known.ID:
			byLogin[known.Login] += finding.MaxValues
		case known.Slot:
			byLogin[known.Login]++
		}
	}
	for _, n := range byLogin {
		total += min(n, finding.MaxValues)
	}
	return byLogin[login] >= finding.MaxValues || total >= 2*finding.MaxValues
}

// predates reports whether the finding had a member already under the release that kept none. Of the values from that
// time, it knows those that still stand in its evidence.
func (m Members) predates(a arrival, history int64) bool {
	if m.Before == 0 || a.in.FirstSeen.UnixMilli() > m.Before || a.Session && m.Before <= history {
		return false
	}
	return a.text == "" || slices.ContainsFunc(a.in.Evidence, func(e finding.Evidence) bool {
		text := strings.ToLower(a.in.Title.String() + " " + e.Text.String())
		lacks := func(piece string) bool { return !strings.Contains(text, piece) }
		return e.Time.UnixMilli() <= m.Before && !slices.ContainsFunc(strings.Split(strings.ToLower(a.text), "<*>"), lacks)
	})
}
