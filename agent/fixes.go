package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
)

// runsFixes reports whether a cycle is followed by the fix lane's work. A run that saves nothing, or whose time is made
// up, must not push or date anything.
func (o Options) runsFixes(s *setup) bool {
	return s.FixesOn() && !o.DryRun && !o.readsStdin() && o.Now.IsZero()
}

// laneState is what the agent remembers of one repository's lane.
type laneState struct {
	// busy is set while the lane is at work. Only whoever set it writes failure, which is the one that was last logged.
	busy    atomic.Bool
	failure atomic.Pointer[string]
}

// laneStatus says whether any lane is at work, and why one last failed.
func (a *Agent) laneStatus() (busy bool, failure string) {
	for _, stored := range a.lanes.Range {
		lane := stored.(*laneState)
		busy = busy || lane.busy.Load()
		failure = cmp.Or(failure, lane.lastFailure())
	}
	return busy, failure
}

func (l *laneState) lastFailure() string { return *cmp.Or(l.failure.Load(), new("")) }

// claimLane returns a lane's state if the lane was free, or else nil. The caller must then run workLane, which frees it.
func (a *Agent) claimLane(lane config.Fix) *laneState {
	stored, _ := a.lanes.LoadOrStore(lane.Name, new(laneState))
	if claim := stored.(*laneState); claim.busy.CompareAndSwap(false, true) {
		return claim
	}
	return nil
}

// startLanes has spawn run each free lane in the background, so that none waits for another. It returns the busy ones.
func (a *Agent) startLanes(ctx context.Context, spawn func(func()), s *setup, lanes []config.Fix, subjects privacy.Findings) (busy []config.Fix) {
	for _, lane := range lanes {
		if claim := a.claimLane(lane); claim != nil {
			spawn(func() { a.workLane(ctx, s, lane, claim, subjects, false) })
		} else {
			busy = append(busy, lane)
		}
	}
	return busy
}

// awaitFixes is the lanes' work in a cycle whose report waits for it. It leaves out a lane that is busy.
func (a *Agent) awaitFixes(ctx context.Context, s *setup, subjects privacy.Findings) (spent report.Model) {
	lanes := s.Lanes()
	each := make([]report.Model, len(lanes))
	var working sync.WaitGroup
	for i, lane := range lanes {
		if claim := a.claimLane(lane); claim != nil {
			working.Go(func() { each[i] = a.workLane(ctx, s, lane, claim, subjects, true) })
		}
	}
	working.Wait()
	for _, used := range each {
		spent.AddCost(used)
	}
	return spent
}

// workLane syncs, and proposes the fixes that are due. A failure is logged once, however often it recurs, and costs
// nothing else.
func (a *Agent) workLane(ctx context.Context, s *setup, lane config.Fix, claim *laneState, subjects privacy.Findings, awaited bool) (spent report.Model) {
	defer claim.busy.Store(false)
	o := a.options
	defer func() {
		if cause := recover(); cause != nil {
			o.Log.Error("the fix lane panicked", "error", a.redacted(cause), "stack", a.redacted(string(debug.Stack())))
		}
	}()
	spent, err := a.runLane(ctx, s, lane, subjects, awaited)
	trouble, level, message := "", slog.LevelInfo, "the fix lane works again"
	if err != nil {
		trouble, level, message = a.redacted(err), slog.LevelWarn, "the fix lane failed, and will try again"
	}
	if err == nil && lane.Name != "" {
		message += " for the repository " + lane.Name
	}
	if trouble != claim.lastFailure() && ctx.Err() == nil {
		claim.failure.Store(&trouble)
		o.Log.Log(ctx, level, message, "error", trouble)
	}
	return spent
}

// runLane opens the state for itself, since it may outlast its cycle.
func (a *Agent) runLane(ctx context.Context, s *setup, lane config.Fix, subjects privacy.Findings, awaited bool) (spent report.Model, err error) {
	o := a.options
	st, err := o.openState(ctx, s.redactor)
	if err != nil {
		return report.Model{}, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	options := fix.Options{Config: s.Config, StateDir: o.StateDir, State: st, Getenv: o.Getenv, Settings: o.settings(s), Lazy: awaited, Log: o.Log}
	err = fix.With(ctx, options, lane, func(l *fix.Lane) (err error) {
		spent, err = l.Run(ctx, subjects)
		return err
	})
	return spent, err
}
