package ledger

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Job is work that one host of a fleet does at a time.
type Job string

// The jobs.
const (
	Explaining Job = "model"
	Proposing  Job = "proposals"
	Branch     Job = "branch"
)

// Kind returns the job without the name of the repository that it is for.
func (j Job) Kind() Job {
	kind, _, _ := strings.Cut(string(j), "/")
	return Job(kind)
}

// leasePoll is how often a host that waits asks again.
const leasePoll = 500 * time.Millisecond

// TryHolding is [Backend.WithLease]. Work that already holds the job may ask for it again.
func (l *Ledger) TryHolding(ctx context.Context, job Job, work func(context.Context) error) error {
	if l.name() != "" {
		job += Job("/" + l.name())
	}
	return l.DB.WithLease(ctx, job, work)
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
	_, held := errors.AsType[*sqldb.Held](err)
	return held
}

// ConfirmBranch fails if ctx is that of work on the branch, and the lease has gone to another. Otherwise that work has a
// whole term before it.
func (l *Ledger) ConfirmBranch(ctx context.Context) error { return l.DB.Fence(ctx, l.DB) }
