package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Job is work that one host of a fleet does at a time. On one machine, no job needs a lease.
type Job string

// The jobs.
const (
	Explaining Job = "model"
	Proposing  Job = "proposals"
	Branch     Job = "branch"
	ageing     Job = "ageing"
)

// leasePoll is how often a host that waits asks again.
const leasePoll = 500 * time.Millisecond

// TryHolding runs work unless another host has the job, which is a [*postgres.Held]. Work's context ends if the lease
// is lost. Work that already holds the job may ask for it again.
func (l *Ledger) TryHolding(ctx context.Context, job Job, work func(context.Context) error) error {
	if l.server == nil || ctx.Value(job) != nil {
		return work(ctx)
	}
	lease, err := l.server.Take(ctx, string(job), l.identity.Name, l.identity.Term)
	if err != nil {
		return err
	}
	ctx, release := lease.Keep(context.WithValue(ctx, job, lease))
	defer release()
	if err = work(ctx); err != nil && errors.Is(context.Cause(ctx), postgres.ErrLost) {
		return postgres.ErrLost
	}
	return err
}

// Holding is like TryHolding, but waits for its turn until ctx ends.
func (l *Ledger) Holding(ctx context.Context, job Job, work func(context.Context) error) error {
	for {
		err := l.TryHolding(ctx, job, work)
		if !IsHeld(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(leasePoll):
		}
	}
}

// IsHeld reports whether an error only says that another host has the job.
func IsHeld(err error) bool {
	_, held := errors.AsType[*postgres.Held](err)
	return held
}

// ConfirmBranch fails if ctx is that of work on the branch, and the lease has gone to another. Otherwise that work has a
// whole term before it.
func (l *Ledger) ConfirmBranch(ctx context.Context) error { return fence(ctx, l.db) }

// fence keeps a host that has lost the branch from recording what it believes.
func fence(ctx context.Context, q sqldb.Querier) error {
	if lease, ok := ctx.Value(Branch).(*postgres.Lease); ok {
		return lease.Renew(ctx, q)
	}
	return nil
}
