package agent

import (
	"context"
	"time"

	"github.com/robfig/cron/v3"
)

// wakeEvery bounds how long it takes to notice that the machine has slept, or that its clock was set: timers notice neither.
const wakeEvery = time.Minute

// keepTime calls due at each time of the schedule, or of the one that replaces it, until ctx ends. Times that were slept
// through or jumped over make one call. It stands in for cron's runner, which waits out a clock that was put back.
func keepTime(ctx context.Context, schedule cron.Schedule, replaced <-chan cron.Schedule, clock func() time.Time, due func()) {
	var next time.Time
	for {
		now := clock().Round(0) // the wall clock alone
		if !next.IsZero() && !now.Before(next) {
			due()
			next = time.Time{}
		}
		if soonest := schedule.Next(now); next.IsZero() || soonest.Before(next) {
			next = soonest
		}
		select {
		case <-ctx.Done():
			return
		case schedule = <-replaced:
			next = time.Time{}
		case <-time.After(min(next.Sub(now), wakeEvery)):
		}
	}
}
