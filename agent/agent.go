// Package agent runs snagwatch inside a Go program: one cycle with [Agent.RunOnce], or cycles on a schedule between
// [Agent.Start] and [Agent.Stop].
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/report"
)

var errClosed = errors.New("the agent is closed")

// Agent watches one set of sources with one state folder. It is safe for concurrent use.
//
// Each cycle opens the state and the model's client, and closes them, so it meets the state folder as it is then, even if
// that was restored or upgraded meanwhile. Only an Agent that is started holds any file between cycles.
type Agent struct {
	options Options
	setup   atomic.Pointer[setup]
	closed  atomic.Bool
	// turn is held by the one cycle that may run.
	turn chan struct{}
	// lanes holds a *laneState for each repository, by its name.
	lanes sync.Map

	// agenda holds the times at which the notifiers have something to send although nothing has changed.
	agenda notify.Agenda

	// mu orders Start, Stop and Reload, and guards watch, which is nil unless the agent is started.
	mu    sync.Mutex
	watch *watch
}

// Open reads the config and checks that the state folder can be used. It creates nothing. A damaged database is no
// error here: the first cycle sets it aside, and logs what that cost.
func Open(options Options) (*Agent, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	first, err := options.load()
	if err != nil {
		return nil, err
	}
	if !options.readsStdin() {
		if options.StateDir, err = options.usableStateDir(); err != nil {
			return nil, err
		}
	}
	a := &Agent{options: options, turn: make(chan struct{}, 1)}
	a.setup.Store(first)
	return a, nil
}

// RunOnce runs one cycle and returns its report, after any cycle that is already running. A source that cannot be read
// or a model that fails is noted in the report, and is not an error. If ctx is cancelled, what was read so far is kept.
//
// If the config turns the fix lane on, RunOnce also syncs it and proposes the fixes that are due, before it reports.
func (a *Agent) RunOnce(ctx context.Context) (rep *report.Report, err error) {
	err = a.run(ctx, query.NoLimit, func(whole *report.Report) error {
		rep = whole
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rep, nil
}

// RunWith is like RunOnce, but its memory does not grow with the findings: the report holds the 2,000 worst log errors
// and the 2,000 worst findings of other kinds. Until use returns, [report.Report.Every] reads them all.
func (a *Agent) RunWith(ctx context.Context, use func(*report.Report) error) error {
	return a.run(ctx, 0, use)
}

func (a *Agent) run(ctx context.Context, limit int, use func(*report.Report) error) error {
	return a.withCycle(ctx, func(c cycle.Cycle, s *setup) error {
		if a.options.runsFixes(s) {
			c.Fix = func(ctx context.Context, subjects privacy.Findings) report.Model {
				return a.awaitFixes(ctx, s, subjects)
			}
		}
		c.Filter = a.options.Filter
		c.Limit = limit
		rep, err := c.Run(ctx)
		if err != nil {
			return err
		}
		return use(rep)
	})
}

// Reload reads the config again, for all that starts from now on. If the new one is bad, it says why and keeps the old one.
func (a *Agent) Reload() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed.Load() {
		return errClosed
	}
	next, err := a.options.load()
	if err != nil {
		return err
	}
	if old := a.setup.Swap(next); a.watch != nil && old.Schedule != next.Schedule {
		a.watch.reschedule(next.schedule)
		if err := a.noteRunStatus(a.watch.ctx, next.recordSchedule); err != nil {
			a.options.Log.Warn("the new schedule was not recorded, so /healthz goes by the old one until the next cycle", "error", a.redacted(err))
		}
	}
	return nil
}

// Close stops the agent for good. It may be called more than once.
func (a *Agent) Close() error {
	a.closed.Store(true)
	a.Stop()
	return nil
}

// withCycle waits for its turn, and hands use a cycle that is ready to run.
func (a *Agent) withCycle(ctx context.Context, use func(cycle.Cycle, *setup) error) error {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return fmt.Errorf("wait for the running cycle: %w", ctx.Err())
	}
	if a.closed.Load() {
		return errClosed
	}
	return a.repairing(ctx, func() error {
		s := a.setup.Load()
		return a.openCycle(ctx, s, func(c cycle.Cycle) error { return use(c, s) })
	})
}

// openCycle hands use a cycle whose state, fleet and model are open.
func (a *Agent) openCycle(ctx context.Context, s *setup, use func(cycle.Cycle) error) (err error) {
	o := a.options
	st, err := o.openState(ctx, s.redactor)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()

	if err := o.joinFleet(ctx, s, st); err != nil {
		return err
	}

	c := o.newCycle(s)
	c.State = st
	c.Notifiers = o.notifiers(s, st, &a.agenda)
	if s.Model.Name != "" {
		model := explain.New(s.Model, o.Getenv(s.Model.KeyVariable()), s.redactor, st.Ledger)
		defer model.Close()
		c.Model = &cycle.Model{Explainer: model, DryRun: o.DryRun}
		if !o.readsStdin() {
			c.Model.Repository = explain.Repository{Lanes: s.Lanes(), StateDir: o.StateDir, Redactor: s.redactor}
		}
	}
	return use(c)
}

// newCycle returns a cycle that has nothing open yet.
func (o Options) newCycle(s *setup) cycle.Cycle {
	c := cycle.Cycle{
		Settings: o.settings(s), Timeout: s.CycleTimeout.Duration, Schedule: s.schedule,
		Scoped: len(o.Paths) > 0, ThisHost: o.ThisHost, History: o.wantsHistory(), Brief: o.Brief, Log: o.Log,
		QuietPeriod: s.Findings.QuietPeriod.Duration, Retention: s.Findings.Retention.Duration, Digests: o.digests(s),
	}
	if !o.readsStdin() {
		c.Checkpoints = reports.Checkpoints(filepath.Join(o.StateDir, checkpointsFolder))
	}
	if o.Now.IsZero() {
		c.Clocks = sleep.Read
	}
	return c
}
