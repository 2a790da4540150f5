package fix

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

// need is how much of the repository a sync has to look at.
type need int

const (
	needAll need = iota
	// needTraces is the list of pull requests and that of refs, for a new state folder, which may replace a lost one.
	needTraces
	// needPulls is the list of pull requests.
	needPulls
	needNothing
)

// errIdle ends a round that has found no reason to fetch.
var errIdle = errors.New("there is nothing to follow")

func (l *Lane) needOf(m *memory, all []proposal.Proposal) need {
	followed := func(p proposal.Proposal) bool { return underWay(p) || p.State == proposal.Merged }
	mayReopen := func(p proposal.Proposal) bool {
		return p.State == proposal.Closed && l.o.Now().Sub(p.Changed) < reopenWindow
	}
	switch {
	case m.Number != 0 || slices.ContainsFunc(all, followed) || !m.fetched() && !l.o.Lazy:
		return needAll
	case m.SyncedAt.IsZero():
		return needTraces
	case m.Unfinished:
		return needAll
	case l.hasForge() && slices.ContainsFunc(all, mayReopen):
		return needPulls
	}
	return needNothing
}

// stopIfIdle fails with errIdle if the lists show that the commits need not be read.
func (r *round) stopIfIdle(ctx context.Context) error {
	switch {
	case r.need == needPulls && !slices.ContainsFunc(r.recent(), r.unrecorded):
		return errIdle
	case r.need != needTraces || len(r.pulls) > 0:
		return nil
	}
	if err := r.openClone(); err != nil {
		return err
	}
	if exists, err := r.repo.HasBranch(ctx); err != nil || exists {
		return err
	}
	r.memory.Unfetched = true
	return errIdle
}

// unrecorded reports whether a pull request is open, or has ended in another way than the last sync saw.
func (r *round) unrecorded(pull forge.PullRequest) bool {
	merged, seen := r.memory.Ended[pull.Number]
	return pull.State == forge.Open || !seen || merged != (pull.State == forge.Merged)
}
