package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// HistoryAfter is how long all of a finding's sessions must have been inactive for it to be history.
const HistoryAfter = ledger.HistoryAfter

// View is one reading of the ledger. A cycle takes both the model's cases and its report from the same one.
type View struct {
	state *state.State
	query Query
	// scope, span and pick say which findings it covers. A nil scope or pick takes all.
	scope map[ledger.SourceID]bool
	span  ledger.Span
	pick  func(Entry) bool
	// sessions holds all that are known, in scope or not, and lastActive their last activity by id.
	sessions   []finding.Session
	lastActive map[string]time.Time
	// projects holds the sessions' projects by id, and sources the sources' keys, if a selector needs them.
	projects map[string]string
	sources  map[ledger.SourceID]string
	// mutes holds those of single findings by id, and rules the others. muted counts the findings that they hide.
	mutes   map[string]ledger.Mute
	rules   []ledger.Mute
	muted   int
	entries []Entry
	// beyond counts the findings that it covers and does not hold. The first leading entries are the worst of all.
	beyond  map[report.Class]int
	leading int
	// fleet is nil outside one. withheld holds, by finding, the source totals that this host does not share with it.
	fleet    *report.Fleet
	withheld map[string]ledger.Record
}

// Entry is a finding and what it was added up from.
type Entry struct {
	report.Finding
	Revision     int
	Members      ledger.Members
	sourceTotals []ledger.SourceTotal
}

// Look reads the findings that q asks for.
func Look(ctx context.Context, s *state.State, sessions []finding.Session, q Query) (*View, error) {
	v, err := newView(ctx, s, sessions, q)
	if err != nil {
		return nil, err
	}
	return v, v.fill(ctx)
}

// newView returns a view that has read no findings yet.
func newView(ctx context.Context, s *state.State, sessions []finding.Session, q Query) (*View, error) {
	v := &View{state: s, query: q, span: ledger.Span{Closed: q.Closed}, sessions: sessions, lastActive: map[string]time.Time{}, projects: map[string]string{}}
	if q.Sources != nil {
		v.scope = ledger.IDsOf(q.Sources)
	}
	if err := v.loadFleet(ctx); err != nil {
		return nil, err
	}
	for _, session := range v.sessions {
		v.projects[session.ID] = session.Project.String()
		if session.LastActive.After(v.lastActive[session.ID]) {
			v.lastActive[session.ID] = session.LastActive
		}
	}
	return v, v.loadMutes(ctx)
}

func (v *View) loadMutes(ctx context.Context) error {
	mutes, err := v.allMutes(ctx)
	v.mutes = map[string]ledger.Mute{}
	for _, m := range mutes {
		if m.Rule != (ledger.Rule{}) {
			v.rules = append(v.rules, m)
		} else if m.Holds(v.withheld[m.Target].Members) { // of which a fleet knows nothing
			v.mutes[m.Target] = m
		}
	}
	if slices.ContainsFunc(v.rules, func(m ledger.Mute) bool { return m.Rule.Source != "" }) {
		return cmp.Or(err, v.loadSources(ctx))
	}
	return err
}

func (v *View) loadSources(ctx context.Context) error {
	sources, err := v.state.Store.Sources(ctx)
	v.sources = make(map[ledger.SourceID]string, len(sources))
	for _, source := range sources {
		v.sources[ledger.IDOf(source)] = source
	}
	return err
}

// entry adds up some of a finding's source totals. If those have all ended it is resolved, whatever holds elsewhere.
func (v *View) entry(status report.Status, revision int, sourceTotals []ledger.SourceTotal) Entry {
	merged, ended := ledger.Merge(sourceTotals)
	e := Entry{Revision: revision, sourceTotals: sourceTotals}
	e.Finding = report.Finding{Finding: merged.Numbered(), Status: status, History: v.history(merged), Hosts: sharesOf(sourceTotals)}
	if e.Mute = v.muteOf(e); ended {
		e.Status = report.Resolved
	} else if e.Mute != nil && status != report.Resolved {
		e.Status = report.Muted
	}
	return e
}

// withLifecycle returns the entry with what its finding's own row says.
func (e Entry) withLifecycle(turn report.StatusChange, resolution *report.Decision, members ledger.Members) Entry {
	e.LastChange, e.Resolution, e.Members = turn, resolution, members
	if e.Revision > 1 && e.Open() {
		e.News = e.WordsAfter(e.Revision - 1)
	}
	return e
}

// WordsAfter returns the values that came after this revision, the newest first. In a fleet they may be in a slot that has
// too many, once the hosts are added up.
func (e Entry) WordsAfter(revision int) []finding.Word {
	f := e.Finding.Finding
	if len(e.Hosts) > 1 && slices.ContainsFunc(f.Slots, func(slot finding.Slot) bool { return slot.Many }) {
		f.Slots = slices.Clone(f.Slots)
		for _, s := range e.sourceTotals {
			f.Slots = append(f.Slots, s.Finding.Slots...)
		}
	}
	return e.Members.WordsAfter(f, revision)
}

// history is never true of a secret: a credential is as live in an old transcript as in a new one.
func (v *View) history(f finding.Finding) bool {
	cutoff := v.query.Now.Add(-HistoryAfter)
	active := func(id string) bool { return v.lastActive[id].After(cutoff) }
	return f.Kind != finding.TranscriptSecret && len(f.Sessions) > 0 && !f.LastSeen.After(cutoff) && !slices.ContainsFunc(f.Sessions, active)
}

// ranks is one more than the greatest rank.
const ranks = 4

func rank(c report.Class) int {
	switch {
	case c.Status == report.Resolved:
		return 3
	case c.Status == report.Muted:
		return 2
	case c.History:
		return 1
	}
	return 0
}

func worstFirst(a, b Entry) int {
	return cmp.Or(cmp.Compare(rank(a.Class()), rank(b.Class())), cmp.Compare(b.Severity, a.Severity), b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID))
}
