// Package privacy decides what may leave the machine. A model, a notifier, a fleet, the fix lane and an MCP client get
// findings, sessions and notes only inside this package's types, which no other package can fill.
//
// A source is private if sources.private selects it. Whatever was read from it, was judged from it, or names one of its
// sessions stays on the machine. A finding that also shows in other sources leaves as the sum of those alone.
package privacy

import (
	"context"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Policy knows which sources are private. The zero Policy takes them all to be, so forgetting to load one leaks nothing.
type Policy struct {
	// sources holds the private sources by key, and sourceIDs by the ledger's id.
	sources   map[string]bool
	sourceIDs map[ledger.SourceID]bool
	// sessions holds their sessions, and sessionIDs the ids of those.
	sessions   []finding.Session
	sessionIDs map[string]bool
	// safeAnalyses holds the findings whose analysis quotes no private source.
	safeAnalyses map[string]bool
}

// New returns the policy for these private sources. known must include their sessions.
func New(private []string, known []finding.Session) Policy {
	p := Policy{sources: map[string]bool{}, sourceIDs: map[ledger.SourceID]bool{}, sessionIDs: map[string]bool{}}
	for _, source := range private {
		p.sources[source] = true
		p.sourceIDs[ledger.IDOf(source)] = true
	}
	for _, s := range known {
		if p.sources[s.Source] {
			p.sessions = append(p.sessions, s)
			p.sessionIDs[s.ID] = true
		}
	}
	return p
}

// Load returns the policy that the cycles have stored: a source is private if it was when a cycle last covered it.
// So are any further ones that are given.
func Load(ctx context.Context, s *store.Store, further ...string) (Policy, error) {
	private, err := s.Private(ctx)
	if err != nil {
		return Policy{}, err
	}
	return withSessions(ctx, s, slices.Compact(slices.Sorted(slices.Values(append(private, further...)))))
}

// FromSettings applies the settings' globs to the saved sources, for use between cycles. A source that has been excluded
// since the last cycle is still in the state, so it counts as private.
func FromSettings(ctx context.Context, s *store.Store, settings diagnostics.Settings) (Policy, error) {
	settings.Private = slices.Concat(settings.Private, settings.Exclude)
	settings.Exclude = nil
	saved, err := s.Saved(ctx)
	if err != nil {
		return Policy{}, err
	}
	private, err := diagnostics.PrivateSources(settings, saved)
	if err != nil {
		return Policy{}, err
	}
	return withSessions(ctx, s, private)
}

func withSessions(ctx context.Context, s *store.Store, private []string) (Policy, error) {
	sessions, err := s.SessionsOf(ctx, private)
	if err != nil {
		return Policy{}, err
	}
	return New(private, sessions), nil
}

func (p Policy) isZero() bool { return p.sources == nil }

// AllowsAll reports whether no source is private.
func (p Policy) AllowsAll() bool { return !p.isZero() && len(p.sources) == 0 }

// Union returns the policy that withholds what either does.
func (p Policy) Union(other Policy) Policy {
	if p.isZero() || other.isZero() {
		return Policy{}
	}
	private := slices.AppendSeq(slices.Collect(maps.Keys(p.sources)), maps.Keys(other.sources))
	return New(private, slices.Concat(p.sessions, other.sessions))
}

// IncludingTrees returns the policy that also withholds every source of a session tree that has a private member.
func (p Policy) IncludingTrees(known []finding.Session) Policy {
	if len(p.sources) == 0 {
		return p
	}
	known = slices.Concat(known, p.sessions)
	private := maps.Clone(p.sources)
	for before := 0; before != len(private); {
		before = len(private)
		inTree := WholeTrees(known, func(s finding.Session) bool { return private[s.Source] })
		for _, s := range known {
			if inTree[s.ID] {
				private[s.Source] = true
			}
		}
	}
	return New(slices.Collect(maps.Keys(private)), known)
}

// Withholds reports whether a source total must stay on this machine.
func (p Policy) Withholds(s ledger.SourceTotal) bool {
	return p.isZero() || p.sourceIDs[s.Source] ||
		slices.ContainsFunc(s.Basis, func(id ledger.SourceID) bool { return p.sourceIDs[id] }) ||
		slices.ContainsFunc(s.Finding.Sessions, func(id string) bool { return p.sessionIDs[id] })
}

// WithholdsSession reports whether the session with this id, or one that it started, is private.
func (p Policy) WithholdsSession(id string) bool {
	return p.isZero() || slices.ContainsFunc(p.sessions, func(s finding.Session) bool { return s.ID == id || s.Parent == id })
}

func (p Policy) withholdsSource(key string) bool { return p.isZero() || p.sources[key] }

// WholeTrees returns the ids of all the sessions in each tree that has a picked member.
func WholeTrees(sessions []finding.Session, picked func(finding.Session) bool) map[string]bool {
	ids := map[string]bool{}
	for before := -1; before != len(ids); {
		before = len(ids)
		for _, s := range sessions {
			if !ids[s.ID] && !ids[s.Parent] && !picked(s) {
				continue
			}
			ids[s.ID] = true
			if s.Parent != "" {
				ids[s.Parent] = true
			}
		}
	}
	return ids
}
