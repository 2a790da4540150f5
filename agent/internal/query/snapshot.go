package query

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// snapshot is all that a finding's status depends on beside its own row: the sessions, the mutes and the fleet. It is read
// once, and shared by a page and the further queries that the page makes.
type snapshot struct {
	state *state.State
	// base is the first query, whose Now, Closed, Sources and Host hold for all. scope is its Sources by id, or nil.
	base  Query
	scope map[ledger.SourceID]bool
	// sessions holds all that are known, in scope or not. lastActive and projects are by their ids.
	sessions   []finding.Session
	lastActive map[string]time.Time
	projects   map[string]string
	// sources holds the sources' keys. It is nil until a selector needs them.
	sources map[ledger.SourceID]string
	// mutes holds those of single findings by id, and rules the others.
	mutes map[string]ledger.Mute
	rules []ledger.Mute
	fleet state.Coverage
	// withheld holds, by finding, the source totals that this host does not share with the fleet.
	withheld map[string]ledger.Record
	// groups and decoded keep what ranking has read, so that it is not read twice.
	groups  map[ledger.IndexFilter]map[ledger.Group]int
	decoded map[string]ledger.Record
}

func newSnapshot(ctx context.Context, st *state.State, sessions []finding.Session, q Query) (*snapshot, error) {
	s := &snapshot{
		state: st, base: q, sessions: sessions, lastActive: map[string]time.Time{}, projects: map[string]string{}, mutes: map[string]ledger.Mute{},
		groups: map[ledger.IndexFilter]map[ledger.Group]int{}, decoded: map[string]ledger.Record{},
	}
	if q.Sources != nil {
		s.scope = ledger.IDsOf(q.Sources)
	}
	if err := s.loadFleet(ctx); err != nil {
		return nil, err
	}
	for _, session := range s.sessions {
		s.projects[session.ID] = session.Project.String()
		s.lastActive[session.ID] = later(s.lastActive[session.ID], session.LastActive)
	}
	return s, s.loadMutes(ctx)
}

// loadMutes reads the mutes that hold for this host: the ledger's, and in a fleet a reporter's local ones.
func (s *snapshot) loadMutes(ctx context.Context) error {
	mutes, err := s.state.Ledger.Mutes(ctx, s.base.Now)
	if err != nil {
		return err
	}
	if !s.state.Ledger.Decides() {
		local, err := s.state.Own.LocalMutes(ctx, s.base.Now)
		if err != nil {
			return err
		}
		mutes = append(mutes, local...)
	}
	for _, m := range mutes {
		if m.Rule != (ledger.Rule{}) {
			s.rules = append(s.rules, m)
		} else if m.Holds(s.withheld[m.Target].Members) { // of which a fleet knows nothing
			s.mutes[m.Target] = m
		}
	}
	if slices.ContainsFunc(s.rules, func(m ledger.Mute) bool { return m.Rule.Source != "" }) {
		return s.loadSources(ctx)
	}
	return nil
}

func (s *snapshot) loadSources(ctx context.Context) error {
	sources, err := s.state.Store.Sources(ctx)
	s.sources = make(map[ledger.SourceID]string, len(sources))
	for _, source := range sources {
		s.sources[ledger.IDOf(source)] = source
	}
	return err
}

func (s *snapshot) outOfScope(total ledger.SourceTotal) bool {
	return s.scope != nil && !s.scope[total.Source]
}

// load yields the findings with these ids in that order, but for those out of scope. It reads a few at a time, and has
// no statement open while it yields, so a slow consumer holds up no writer.
func (s *snapshot) load(ctx context.Context, ids []string) iter.Seq2[ledger.Record, error] {
	isDecoded := func(id string) bool {
		_, ok := s.decoded[id]
		return ok
	}
	return func(yield func(ledger.Record, error) bool) {
		for batch := range slices.Chunk(ids, ledger.MaxIDs) {
			missing := slices.DeleteFunc(slices.Clone(batch), isDecoded)
			records, err := s.records(ctx, ledger.Filter{IDs: missing, Closed: s.base.Closed, Sources: s.scope})
			if err != nil {
				yield(ledger.Record{}, err)
				return
			}
			for _, id := range batch {
				r, ok := s.decoded[id]
				for i := 0; !ok && i < len(records); i++ {
					if records[i].ID == id {
						r, ok = records[i], true
					}
				}
				if ok && !yield(r, nil) {
					return
				}
			}
		}
	}
}

// keep saves a finding from being decoded again, while there is room.
func (s *snapshot) keep(r ledger.Record) {
	if len(s.decoded) < max(2*ReportLimit, s.base.Limit) {
		s.decoded[r.ID] = r
	}
}

// records reads findings from the ledger, adds this host's withheld source totals, and classifies them.
func (s *snapshot) records(ctx context.Context, filter ledger.Filter) ([]ledger.Record, error) {
	filter.Host = s.fleet.Host
	records, err := s.state.Ledger.Findings(ctx, s.base.Now, filter)
	if err != nil {
		return nil, err
	}
	records = s.addWithheld(records, filter)
	for i := range records {
		s.classify(&records[i])
	}
	return records, nil
}

// classify sets a record's History, Mute, Status, Urgency and News. If its source totals have all ended it is resolved, whatever
// holds in the sources that it leaves out.
func (s *snapshot) classify(r *ledger.Record) {
	r.History = s.isHistory(r.Finding.Finding)
	r.Mute = s.MuteOf(*r)
	if r.Ended {
		r.Status = report.Resolved
	} else if r.Mute != nil && r.Status != report.Resolved {
		r.Status = report.Muted
	}
	r.Urgency = urgency(r.Finding, s.base.Now)
	if r.Revision > 1 && r.Open() {
		r.News = r.WordsAfter(r.Revision - 1)
	}
}

// isHistory reports whether all of a finding's sessions have long been inactive, and it has ceased to matter with them.
func (s *snapshot) isHistory(f finding.Finding) bool {
	cutoff := s.base.Now.Add(-HistoryAfter)
	active := func(id string) bool { return s.lastActive[id].After(cutoff) }
	return !f.Kind.Is(finding.Enduring) && len(f.Sessions) > 0 && !f.LastSeen.After(cutoff) && !slices.ContainsFunc(f.Sessions, active)
}
