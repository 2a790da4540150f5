package query

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxRulings bounds the classes whose ruling a survey remembers.
const maxRulings = 4096

// ref is as much of a finding as it takes to order it.
type ref struct {
	*report.Class
	id string
	// lastSeen is in Unix microseconds, as the ledger ranks by.
	lastSeen, count int64
	// indexed says that it is a plain finding, which has not been read.
	indexed bool
}

// worstRef agrees with [worstFirst].
func worstRef(a, b ref) int {
	if order := cmp.Or(cmp.Compare(rank(*a.Class), rank(*b.Class)), cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.lastSeen, a.lastSeen)); order != 0 {
		return order
	}
	return strings.Compare(a.id, b.id)
}

func idsOf(refs []ref) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range refs {
			if !yield(r.id) {
				return
			}
		}
	}
}

// survey counts and ranks a view's findings. It applies scope, rules and filters to a whole class of plain findings at
// once, which is what spares a report from reading them.
type survey struct {
	*View
	// counts includes the muted findings, whether or not the view shows them. refs has the worst first.
	counts map[report.Class]int
	refs   []ref
	// unindexed holds the places whose findings must be read to be counted.
	unindexed map[ledger.Places]bool
	rulings   map[ledger.Class]ruling
	classes   map[report.Class]*report.Class
}

// ruling is what a view makes of a class of plain findings.
type ruling struct {
	// covered is true if the view takes them as they are, and split if only some of their sources are in its scope.
	covered, split bool
	class          report.Class
}

// survey lists every finding that the view shows, or else only those that may be among the worst.
func (v *View) survey(ctx context.Context, every bool) (*survey, error) {
	s := &survey{
		View: v, counts: map[report.Class]int{}, unindexed: map[ledger.Places]bool{"": true},
		rulings: map[ledger.Class]ruling{}, classes: map[report.Class]*report.Class{},
	}
	err := s.count(ctx)
	if err == nil && len(s.counts) > 0 {
		if every {
			err = s.listEvery(ctx)
		} else {
			err = s.listWorst(ctx)
		}
	}
	if err == nil {
		err = s.readUnindexed(ctx)
	}
	slices.SortFunc(s.refs, worstRef)
	return s, err
}

// rule judges a class by a stand-in for its findings, with the same code that judges a finding. The stand-in is recent
// enough for any filter, since the ledger applies that part.
func (s *survey) rule(c ledger.Class) ruling {
	if r, known := s.rulings[c]; known {
		return r
	}
	standIn, sources := finding.Finding{Kind: c.Kind, Severity: c.Severity, Count: 1, LastSeen: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}, c.Places.Sources()
	var sourceTotals []ledger.SourceTotal
	for _, source := range sources {
		if s.scope == nil || s.scope[source] {
			sourceTotals = append(sourceTotals, ledger.SourceTotal{Finding: standIn, Source: source, State: ledger.Occurred})
		}
	}
	r := ruling{split: 0 < len(sourceTotals) && len(sourceTotals) < len(sources)}
	if len(sourceTotals) == len(sources) {
		e := s.entry(c.Status, 0, sourceTotals)
		r.covered, r.class = s.picks(e), e.Class()
	}
	if len(s.rulings) == maxRulings {
		clear(s.rulings)
	}
	s.rulings[c] = r
	return r
}

// classOf also applies the finding's own mute.
func (s *survey) classOf(h ledger.Head) (class report.Class, covered bool) {
	r := s.rule(h.Class)
	if _, muted := s.mutes[h.ID]; muted && r.class.Status != report.Resolved {
		r.class.Status = report.Muted
	}
	return r.class, r.covered
}

func (s *survey) count(ctx context.Context) error {
	total, places := 0, map[ledger.Places]bool{}
	err := s.state.Ledger.Census(ctx, s.query.Now, s.span, func(c ledger.Class, n int) {
		switch r := s.rule(c); {
		case r.split:
			s.unindexed[c.Places] = true
		case r.covered:
			s.counts[r.class] += n
			if total += n; total <= MaxHeld {
				places[c.Places] = true
			}
		}
	})
	if err != nil {
		return err
	}
	// The few findings of a narrow scope are quicker to look up than to pick out of the ranks of all.
	if total <= MaxHeld && s.pick == nil {
		clear(s.counts)
		maps.Copy(s.unindexed, places)
		return nil
	}
	if len(s.mutes) == 0 {
		return nil
	}
	return s.state.Ledger.MutedHeads(ctx, s.query.Now, s.span, func(h ledger.Head) bool {
		if class, covered := s.classOf(h); covered {
			s.counts[s.rule(h.Class).class]--
			s.counts[class]++
		}
		return true
	})
}

func (s *survey) list(class report.Class, id string, lastSeen time.Time, count int64) {
	if s.classes[class] == nil {
		s.classes[class] = new(class)
	}
	s.refs = append(s.refs, ref{s.classes[class], id, lastSeen.UnixMicro(), count, false})
}

func (s *survey) listEvery(ctx context.Context) error {
	s.refs = make([]ref, 0, report.Counts(s.counts).Sum(s.shows))
	return s.state.Ledger.Heads(ctx, s.query.Now, s.span, func(h ledger.Head) bool {
		if class, covered := s.classOf(h); covered && s.shows(class) {
			s.list(class, h.ID, h.LastSeen, h.Count)
			s.refs[len(s.refs)-1].indexed = true
		}
		return true
	})
}

// listWorst walks each kind from its worst finding on. It knows from the counts when it has met all that it can use.
func (s *survey) listWorst(ctx context.Context) error {
	kinds := map[finding.Kind]*[ranks]int{}
	for class, n := range s.counts {
		if n > 0 && s.shows(class) {
			kinds[class.Kind] = cmp.Or(kinds[class.Kind], new([ranks]int))
			kinds[class.Kind][rank(class)] += n
		}
	}
	for kind, wanted := range kinds {
		left := 0
		for i := range wanted {
			wanted[i] = min(wanted[i], MaxHeld-left)
			left += wanted[i]
		}
		err := s.state.Ledger.Worst(ctx, s.query.Now, s.span, kind, func(h ledger.Head) bool {
			if class, covered := s.classOf(h); covered && wanted[rank(class)] > 0 {
				wanted[rank(class)]--
				left--
				s.list(class, h.ID, h.LastSeen, h.Count)
			}
			return left > 0
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) readUnindexed(ctx context.Context) error {
	for places := range s.unindexed {
		ids, err := s.state.Ledger.IDsIn(ctx, s.span, places)
		if err != nil {
			return err
		}
		for e, err := range s.load(ctx, slices.Values(s.withWithheld(ids))) {
			if err != nil {
				return err
			}
			if s.counts[e.Class()]++; s.shows(e.Class()) {
				s.list(e.Class(), e.ID, e.LastSeen, e.Count)
			}
		}
	}
	return nil
}
