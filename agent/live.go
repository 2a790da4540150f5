package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
)

const (
	// passEvery is how often the changes that have gathered are taken in. It bounds both the delay and the cost.
	passEvery = time.Second
	// News is announced once gatherFor passes have brought no more, and at the latest gatherAtMost passes after the
	// first. So a burst makes one message, and a state that lasts an instant makes none.
	gatherFor, gatherAtMost = 2, 3
)

// follower keeps the sessions up to date between cycles, on a goroutine of its own. It starts once a cycle has read
// the sources, and after a failure it rests until the next has.
type follower struct {
	agent *Agent
	// observed gets what each cycle has found, or nil if the state is to be let go of. It holds only the latest.
	observed chan *cycle.Overview

	// passes is nil until there are sessions to follow. setup is the one that it was made with.
	passes *cycle.Follower
	setup  *setup
	// last is nil while the follower rests.
	last *cycle.Overview
	// since is when the first cycle began, or when the last pass did.
	since time.Time

	news       gathering
	announcing atomic.Bool
	background sync.WaitGroup
	// saidPolling, failure and announceFailure keep a trouble from being logged twice in a row.
	saidPolling              bool
	failure, announceFailure string
}

// gathering is the news that has not been announced. It is zero if there is none.
type gathering struct {
	since time.Time
	// age and quiet count the passes since the first and the last that brought any.
	age, quiet int
}

func (g *gathering) pass(began time.Time, news bool) {
	if !g.since.IsZero() {
		g.age++
		g.quiet++
	} else if news {
		g.since = began
	}
	if news {
		g.quiet = 0
	}
}

func (g *gathering) ripe() bool { return g.quiet >= gatherFor || g.age >= gatherAtMost }

func newFollower(a *Agent) *follower {
	return &follower{agent: a, observed: make(chan *cycle.Overview, 1), since: time.Now()}
}

// observe is called by the cycles, which run one at a time. It does not wait.
func (f *follower) observe(found *cycle.Overview) {
	select {
	case <-f.observed:
	default:
	}
	f.observed <- found
}

// run returns when ctx has ended, with the state closed.
func (f *follower) run(ctx context.Context) {
	defer f.background.Wait()
	defer f.close()
	var tick <-chan time.Time
	for {
		if f.last == nil {
			tick = nil
		} else if tick == nil {
			tick = time.Tick(cmp.Or(max(f.agent.options.PollEvery, 0), passEvery))
		}
		select {
		case <-ctx.Done():
			return
		case f.last = <-f.observed:
			if f.last == nil || !f.last.MayHaveSessions {
				f.rest()
			}
			continue
		case <-tick:
		}
		err := f.guarded(func() error { return f.pass(ctx) })
		if err != nil {
			f.rest()
		}
		f.note(ctx, &f.failure, "sessions are not followed until the next cycle", err)
	}
}

func (f *follower) rest() {
	f.last = nil
	if f.passes != nil {
		_ = f.passes.Release() // a cycle reports whatever is wrong with the state
	}
}

func (f *follower) close() {
	if f.passes != nil {
		_ = f.passes.Close() // all was committed
		f.passes = nil
	}
}

func (f *follower) pass(ctx context.Context) error {
	a, began := f.agent, time.Now()
	if s := a.setup.Load(); s != f.setup || f.passes == nil {
		f.close()
		f.setup = s
		f.passes = a.options.newCycle(s).Follow(cycle.Following{
			StateDir: a.options.StateDir, Since: f.since, Agenda: &a.agenda, Notifiers: s.Notify, InFleet: s.Fleet.On(), Polling: f.sayPolling,
		})
	}
	news, err := f.passes.Pass(ctx)
	if err != nil {
		return err
	}
	f.news.pass(began, news)
	if f.passes.Behind() {
		return nil
	}
	f.since = began
	if f.news.ripe() && f.announcing.CompareAndSwap(false, true) {
		f.announce(ctx, f.setup, f.passes.Bulletin(f.news.since, *f.last))
		f.news = gathering{}
	}
	return nil
}

// announce works in the background, so that a slow notifier or fleet holds up no pass.
func (f *follower) announce(ctx context.Context, s *setup, bulletin cycle.Bulletin) {
	f.background.Go(func() {
		defer f.announcing.Store(false)
		if len(s.Notify) == 0 && !s.Fleet.On() {
			return
		}
		err := f.guarded(func() error {
			return f.agent.openCycle(ctx, s, func(c cycle.Cycle) error {
				c.Scheduled = true
				return c.Announce(ctx, bulletin)
			})
		})
		f.note(ctx, &f.announceFailure, "news waits for the next cycle", err)
	})
}

// guarded turns a panic into an error.
func (f *follower) guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.Join(fmt.Errorf("panic: %v", cause), errors.New(string(debug.Stack())))
		}
	}()
	return work()
}

// note logs an error unless it is the one that was last logged.
func (f *follower) note(ctx context.Context, last *string, message string, err error) {
	trouble := ""
	if err != nil && ctx.Err() == nil {
		trouble = f.agent.redacted(err)
	}
	if trouble != "" && trouble != *last {
		f.agent.options.Log.Warn(message, "error", trouble)
	}
	*last = trouble
}

func (f *follower) sayPolling(reason error) {
	if !f.saidPolling {
		f.saidPolling = true
		f.agent.options.Log.Info("file events are not to be had, so live sessions are polled every second", "reason", f.agent.redacted(reason))
	}
}
