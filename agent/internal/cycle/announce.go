package cycle

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Bulletin is what a [Follower] knows and the state does not.
type Bulletin struct {
	// since is no later than the pass that published the oldest news, and looked is when the last pass began.
	since, looked time.Time
	// private is by the present settings. The store's list is by those of the last cycle, which may be another's.
	private []string
	// covered is nil unless the cycle is scoped.
	covered map[string]bool
	last    Overview
}

// Announce shares with the fleet and notifies, as a cycle would, from what is stored. It reads no source, asks no model,
// makes no digest, leaves the fix lane alone, and does not count as a cycle.
func (c Cycle) Announce(ctx context.Context, b Bulletin) error {
	c.Model, c.Digests, c.Fix, c.Brief = nil, nil, nil, true
	st := c.State.Store
	sessions, err := st.AwakeSessions(ctx)
	if err != nil {
		return err
	}
	dormant, err := st.Archive(ctx).Dormant()
	if err != nil {
		return err
	}
	policy, err := privacy.Load(ctx, st, b.private...)
	if err != nil {
		return err
	}
	seen := &observation{
		now: b.since, looked: b.looked, modelEnds: time.Now().Add(c.Timeout), privacy: policy, overview: b.last, recalled: map[string]bool{},
		verdict: diagnostics.Verdict{Partial: true, Sessions: sessions, Dormant: dormant, Covered: b.covered},
	}
	for _, s := range sessions { // the index may still list one that has woken since
		seen.recalled[s.Source] = true
	}
	_, err = c.concludeAnywhere(ctx, seen)
	return err
}
