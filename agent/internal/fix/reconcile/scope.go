package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

// reopenWindow is how long a closed pull request is watched in case it is reopened. Later, that is noticed with the next fix.
const reopenWindow = 30 * 24 * time.Hour

// scope is how much of the repository a sync has to look at.
type scope int

const (
	scopeAll scope = iota
	// scopeLists is the list of pull requests and that of refs, for a new state folder, which may replace a lost one.
	scopeLists
	// scopePulls is the list of pull requests.
	scopePulls
	scopeNone
)

// errIdle ends a round that has found no reason to fetch.
var errIdle = errors.New("there is nothing to follow")

func (rc *Reconciler) scopeOf(m *syncState, all []proposal.Proposal) scope {
	followed := func(p proposal.Proposal) bool { return p.UnderWay() || p.State == proposal.Merged }
	mayReopen := func(p proposal.Proposal) bool {
		return p.State == proposal.Closed && rc.o.Now().Sub(p.Changed) < reopenWindow
	}
	switch {
	case m.Number != 0 || slices.ContainsFunc(all, followed) || !m.fetched() && !rc.o.Lazy:
		return scopeAll
	case m.SyncedAt == nil:
		return scopeLists
	case m.Unfinished:
		return scopeAll
	case rc.hasForge() && slices.ContainsFunc(all, mayReopen):
		return scopePulls
	}
	return scopeNone
}

// stopIfIdle fails with errIdle if the lists show that the commits need not be read.
func (r *round) stopIfIdle(ctx context.Context) error {
	switch {
	case r.scope == scopePulls && !slices.ContainsFunc(r.recent(), r.unrecorded):
		return errIdle
	case r.scope != scopeLists || len(r.pulls) > 0:
		return nil
	}
	if err := r.openClone(); err != nil {
		return err
	}
	if exists, err := r.repo.HasBranch(ctx); err != nil || exists {
		return err
	}
	r.state.Unfetched = true
	return errIdle
}

// unrecorded reports whether a pull request is open, or has ended in another way than the last sync saw.
func (r *round) unrecorded(pull forge.PullRequest) bool {
	merged, seen := r.state.Ended[pull.Number]
	return pull.State == forge.Open || !seen || merged != (pull.State == forge.Merged)
}
