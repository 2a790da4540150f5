package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// lateBy is how late a cycle may start, as after the machine has slept or another cycle held the lock.
const lateBy = 2 * time.Minute

// What a RunStatus says of the cycles.
const (
	Running  = "running"
	Starting = "starting"
	Stopped  = "stopped"
	Never    = "never"
)

// RunStatus says whether cycles still run.
type RunStatus struct {
	// Cycles is Running; Starting until a new schedule's first cycle ends; Stopped once a due cycle has had its time and
	// has not finished; or Never.
	Cycles   string `json:"cycles"`
	Schedule string `json:"schedule"`
	// LastCycle is when one last finished. NextCycle is null unless a watch is running.
	LastCycle *time.Time `json:"last_cycle"`
	NextCycle *time.Time `json:"next_cycle"`
	// LastError is null unless a scheduled cycle has failed.
	LastError *Failure `json:"last_error"`
}

// Failure is why a cycle failed.
type Failure struct {
	At      time.Time   `json:"at"`
	Message redact.Text `json:"message"`
	// Current says that no cycle has finished since.
	Current bool `json:"current"`
}

// Healthy reports whether cycles finish on time.
func (p RunStatus) Healthy() bool { return p.Cycles == Running || p.Cycles == Starting }

// RunStatus judges by the wall clock. The config's schedule counts only where no watch has recorded its own, as when cron
// runs scan.
func (d *Reader) RunStatus(ctx context.Context, now time.Time, cfg config.Config) (RunStatus, error) {
	watch, err := d.state.Store.Watch(ctx)
	if err != nil {
		return RunStatus{}, err
	}
	watch = watch.AsOf(now)
	cycle, err := d.state.Store.LastCycle(ctx)
	if err != nil {
		return RunStatus{}, err
	}
	p := RunStatus{Cycles: Running, Schedule: cmp.Or(watch.Schedule, cfg.Schedule)}
	schedule, err := config.ParseSchedule(p.Schedule)
	if err != nil {
		return RunStatus{}, err
	}
	last := watch.Finished
	if cycle.Ran != nil && !cycle.Ran.After(now) {
		last = later(last, *cycle.Ran)
	}
	if !last.IsZero() {
		p.LastCycle = new(last.UTC())
	}
	if !watch.Failed.IsZero() {
		p.LastError = &Failure{At: watch.Failed.UTC(), Message: watch.Error, Current: watch.Failed.After(last)}
	}
	// A schedule that names no zone is in this machine's.
	overdue := func(since time.Time) bool {
		return now.After(schedule.Next(since.Local()).Add(cmp.Or(watch.Timeout, cfg.CycleTimeout.Duration) + lateBy))
	}
	switch since := later(last, watch.Since); {
	case since.IsZero():
		p.Cycles = Never
	case overdue(since):
		p.Cycles = Stopped
	case watch.Since.After(last):
		p.Cycles = Starting
	}
	if tried := later(watch.Began, watch.Since); !tried.IsZero() && !overdue(tried) {
		p.NextCycle = new(schedule.Next(tried.Local()).UTC())
	}
	return p, nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Live returns the sessions that have not ended or died, and have moved within the last 24 hours.
func Live(sessions []finding.Session, now time.Time) []finding.Session {
	return slices.DeleteFunc(slices.Clone(sessions), func(s finding.Session) bool {
		return s.State.Over() || now.Sub(s.LastActive) >= HistoryAfter
	})
}
