package agent

import (
	"context"
	"errors"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/state"
)

// stopWait is how long Stop waits for a cycle that it has cancelled.
const stopWait = 3 * time.Second

// Start runs a cycle at once and then on the schedule, in the background, until Stop is called or ctx ends. Each keeps
// the reports folder up to date. A cycle that fails or panics is logged, and the next one runs as usual. A time that
// comes while a cycle is running is passed over. The fix lane works beside the cycles, and is never waited for.
// Between cycles it follows the agents' sessions, and records and notifies of what happens in them within seconds.
// With Options.Listen it also serves the page, and fails if it cannot.
func (a *Agent) Start(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.closed.Load():
		return errClosed
	case a.watch != nil && a.watch.ctx.Err() == nil:
		return errors.New("the agent is already started")
	case a.options.readsStdin():
		return errors.New(`standard input can be read only once, so it cannot be watched: scan "-", or watch a file`)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if a.watch != nil {
		a.watch.stop()
	}
	page, err := a.openPage(ctx)
	if err != nil {
		return err
	}
	s := a.setup.Load()
	// A state folder that cannot be used is the caller's error, not a line in the log every ten minutes. Damage and a
	// full disk are for the cycles to meet.
	if err := a.noteRunStatus(ctx, s.recordSchedule); err != nil && !state.Passing(err) {
		return errors.Join(err, page.abandon())
	}
	a.watch = startWatch(ctx, s.schedule, &watcher{agent: a, page: page})
	return nil
}

// Stop ends the schedule and cancels the running cycle, which keeps what it has read, and the fix lane. It waits up to 3
// seconds for them; one that is stuck in the system ends later, and no other starts before it has. Stopping twice is harmless.
func (a *Agent) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.watch != nil {
		a.watch.stop()
		a.watch = nil
	}
}

// watch is one run of the schedule, from Start to Stop. Every cycle runs on one goroutine, so two cannot overlap.
type watch struct {
	ctx      context.Context
	cancel   context.CancelFunc
	replaced chan cron.Schedule
	due      chan struct{}
	done     chan struct{}
}

func startWatch(ctx context.Context, schedule cron.Schedule, cycles *watcher) *watch {
	w := &watch{replaced: make(chan cron.Schedule), due: make(chan struct{}), done: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancel(ctx)
	cycles.background.Go(func() {
		keepTime(w.ctx, schedule, w.replaced, time.Now, func() {
			select {
			case w.due <- struct{}{}:
			default:
			}
		})
	})
	if !cycles.agent.options.DryRun {
		cycles.follower = newFollower(cycles.agent)
		cycles.background.Go(func() { cycles.follower.run(w.ctx) })
		cycles.background.Go(func() { state.MarkWatched(w.ctx, cycles.agent.options.StateDir) })
	}
	if page := cycles.page; page != nil {
		cycles.background.Go(func() {
			if err := page.serve(w.ctx); err != nil {
				cycles.agent.options.Log.Error("the page has stopped", "error", cycles.agent.redacted(err))
			}
		})
	}
	go func() {
		defer close(w.done)
		for w.ctx.Err() == nil {
			cycles.runCycle(w.ctx)
			select {
			case <-w.due:
			case <-w.ctx.Done():
			}
		}
		cycles.background.Wait()
	}()
	return w
}

func (w *watch) reschedule(schedule cron.Schedule) {
	select {
	case w.replaced <- schedule:
	case <-w.ctx.Done():
	}
}

func (w *watch) stop() {
	w.cancel()
	select {
	case <-w.done:
	case <-time.After(stopWait):
	}
}
