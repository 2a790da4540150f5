package agent

import (
	"context"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// noteRunStatus changes the record by which any process can tell that cycles have stopped.
func (a *Agent) noteRunStatus(ctx context.Context, change func(*store.Watch)) error {
	st, err := a.options.openState(ctx, a.setup.Load().redactor)
	if err != nil {
		return err
	}
	return errors.Join(st.Store.UpdateWatch(ctx, func(w *store.Watch) {
		*w = w.AsOf(time.Now())
		change(w)
	}), st.Close())
}

// recordSchedule records the schedule. A start that follows no finished cycle gets no new grace, or a watch that kept
// crashing would pass for one that is starting.
func (s *setup) recordSchedule(w *store.Watch) {
	w.Schedule, w.Timeout = s.Schedule, s.CycleTimeout.Duration
	if !w.Finished.Before(w.Since) {
		w.Since = time.Now().UTC()
	}
}

// noteCycle records how a scheduled cycle ended, unless it was stopped.
func (a *Agent) noteCycle(ctx context.Context, began time.Time, failure error) {
	if ctx.Err() != nil || a.options.DryRun {
		return
	}
	s, now := a.setup.Load(), time.Now().UTC()
	err := a.noteRunStatus(ctx, func(w *store.Watch) {
		w.Schedule, w.Timeout, w.Began = s.Schedule, s.CycleTimeout.Duration, began.UTC()
		if failure == nil {
			w.Finished = now
		} else {
			w.Error, w.Failed = s.redactor.Text(failure.Error()).OneLine(), now
		}
	})
	if err != nil && failure == nil && ctx.Err() == nil {
		a.options.Log.Warn("the cycle's end was not recorded, so /healthz may fail", "error", a.redacted(err))
	}
}
