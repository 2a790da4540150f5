package cycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Mere progress is stored after progressEvery for each transcript that has made any, so that its cost does not grow with
// their number, and at the latest after progressWithin.
const (
	progressEvery  = 3 * time.Second
	progressWithin = time.Minute
)

// Follower does the first half of a cycle between cycles, for only the sessions that have changed: it folds, judges and
// publishes. [Cycle.Announce] is the second half. A Follower is not safe for concurrent use.
type Follower struct {
	// cycle has the settings, the clocks and the terms. Its state is kept's.
	cycle Cycle
	kept  *state.Kept
	live  *diagnostics.Live
	slept sleep.Record
	// stored is when all progress was last stored. behind says that the last pass had to store and could not get the lock.
	stored time.Time
	behind bool
}

// Follow starts to gather the changes since an instant, for the state in a folder. The Follower must be closed.
func (c Cycle) Follow(stateDir string, since time.Time, polling func(reason error)) *Follower {
	return &Follower{cycle: c, kept: state.Keep(stateDir, c.Settings.Redactor), live: diagnostics.Follow(c.Settings, since, polling)}
}

// Release closes the state until the next pass. Changes are still gathered.
func (f *Follower) Release() error { return f.kept.Close() }

// Close drops what is not stored, which the next cycle reads again.
func (f *Follower) Close() error {
	f.live.Close()
	return f.Release()
}

// Behind reports whether the state lacks news, because another holds its lock.
func (f *Follower) Behind() bool { return f.behind }

// Pass takes in what has changed since the last pass, and reports whether there may be something to announce. It never
// waits for the lock. After an error, call Release before the next.
func (f *Follower) Pass(ctx context.Context) (news bool, err error) {
	now := cmp.Or(f.cycle.Settings.Now, time.Now().UTC())
	looked := !f.behind && !f.kept.Disturbed()
	if looked {
		if err := f.live.Look(ctx, now, f.sleeps); err != nil {
			return false, err
		}
		if _, urgent := f.live.Unsaved(); !urgent && !f.progressIsDue() {
			return false, nil
		}
	}
	ctx = context.WithoutCancel(ctx)
	unlock, reopened, err := f.kept.TryLock(ctx)
	f.behind = unlock == nil
	if f.behind {
		return false, err
	}
	defer unlock()
	if reopened {
		if err := f.load(ctx, now); err != nil {
			return false, err
		}
	}
	if reopened || !looked {
		if err := f.live.Look(ctx, now, f.sleeps); err != nil {
			return false, err
		}
	}
	return f.store(ctx, now)
}

func (f *Follower) load(ctx context.Context, now time.Time) (err error) {
	f.cycle.State = f.kept.State
	f.slept, err = f.cycle.State.Store.Sleep(ctx)
	if err != nil {
		return err
	}
	return f.live.Load(f.cycle.State.Store.Archive(ctx), now)
}

// sleeps returns those that a cycle would know of now.
func (f *Follower) sleeps() []diagnostics.Span {
	if f.cycle.Clocks == nil {
		return nil
	}
	return f.slept.Advance(f.cycle.Clocks()).Spans
}

func (f *Follower) progressIsDue() bool {
	count, _ := f.live.Unsaved()
	return count > 0 && time.Since(f.stored) >= min(time.Duration(count)*progressEvery, progressWithin)
}

// store commits and publishes, under the lock.
func (f *Follower) store(ctx context.Context, now time.Time) (news bool, err error) {
	all := f.progressIsDue()
	if all {
		f.stored = time.Now()
	}
	batches, verdict, err := f.live.Take(all)
	if err != nil || len(batches)+len(verdict.Judged) == 0 {
		return false, err
	}
	s := f.cycle.State
	if err := s.Store.Advance(ctx, batches, verdict, now); err != nil {
		return false, err
	}
	f.live.Stored()
	news = slices.ContainsFunc(verdict.Sessions, func(s finding.Session) bool { return s.Wait.Blocks() })
	err = s.Store.Publish(ctx, func(page []ledger.SourceTotal) error {
		if err := s.Own.Publish(ctx, now, page); err != nil {
			return err
		}
		changed, err := s.Own.ChangedStatus(ctx, now, page)
		news = news || changed
		return err
	})
	return news, err
}

// Bulletin returns what [Cycle.Announce] needs to know of the passes since an instant, and of the last cycle.
func (f *Follower) Bulletin(since time.Time, last Overview) Bulletin {
	b := Bulletin{since: cmp.Or(f.cycle.Settings.Now, since.UTC()), private: f.live.Private(), last: last}
	if f.cycle.Scoped {
		b.covered = f.live.Covered()
	}
	return b
}
