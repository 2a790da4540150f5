package agent

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
)

// runsFixes reports whether a cycle is followed by the fix lane's work. A run that saves nothing, or whose time is made
// up, must not push or date anything.
func (o Options) runsFixes(s *setup) bool {
	return s.FixesOn() && !o.DryRun && !o.readsStdin() && o.Now.IsZero()
}

// claimLane reports whether the lane was free. If so, the caller must run runFixes, which frees it.
func (a *Agent) claimLane() bool { return a.laneBusy.CompareAndSwap(false, true) }

// runFixes is the lane's work in the background.
func (a *Agent) runFixes(ctx context.Context, s *setup, subjects privacy.Findings) {
	a.workLane(ctx, s, subjects, false)
}

// awaitFixes is the lane's work in a cycle whose report waits for it. It does nothing if the lane is busy.
func (a *Agent) awaitFixes(ctx context.Context, s *setup, subjects privacy.Findings) report.Model {
	if !a.claimLane() {
		return report.Model{}
	}
	return a.workLane(ctx, s, subjects, true)
}

// workLane syncs, and proposes the fixes that are due. A failure is logged once, however often it recurs, and costs
// nothing else.
func (a *Agent) workLane(ctx context.Context, s *setup, subjects privacy.Findings, awaited bool) (spent report.Model) {
	defer a.laneBusy.Store(false)
	o := a.options
	defer func() {
		if cause := recover(); cause != nil {
			o.Log.Error("the fix lane panicked", "error", a.redacted(cause), "stack", a.redacted(string(debug.Stack())))
		}
	}()
	spent, err := a.runLane(ctx, s, subjects, awaited)
	trouble, level, message := "", slog.LevelInfo, "the fix lane works again"
	if err != nil {
		trouble, level, message = a.redacted(err), slog.LevelWarn, "the fix lane failed, and the next cycle tries again"
	}
	if trouble != a.laneFailure && ctx.Err() == nil {
		a.laneFailure = trouble
		o.Log.Log(ctx, level, message, "error", trouble)
	}
	return spent
}

// runLane opens the state for itself, since it may outlast its cycle.
func (a *Agent) runLane(ctx context.Context, s *setup, subjects privacy.Findings, awaited bool) (_ report.Model, err error) {
	o := a.options
	st, err := o.openState(ctx, s.redactor)
	if err != nil {
		return report.Model{}, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	return fix.RunEach(ctx, fix.Options{
		Config: s.Config, StateDir: o.StateDir, State: st, Getenv: o.Getenv, Settings: o.settings(s), Lazy: awaited, Log: o.Log,
	}, subjects)
}
