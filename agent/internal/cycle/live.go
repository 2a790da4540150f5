package cycle

import (
	"cmp"
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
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
	Following
	// cycle has the settings, the clocks and the terms. Its state is kept's.
	cycle Cycle
	kept  *state.Kept
	live  *diagnostics.Live
	slept sleep.Record
	// waits holds, in a fleet, when each stored session that is blocked began to wait.
	waits map[string]time.Time
	// looked is when the last pass began. stored is when all progress was last stored.
	looked, stored time.Time
	// behind says that the last pass had to store and could not get the lock.
	behind bool
}

// Following says what a [Follower] follows for.
type Following struct {
	StateDir string
	// Since is the instant from which changes count.
	Since time.Time
	// Agenda gets the times at which waits come due for these notifiers, and a pass at such a time has news.
	Agenda    *notify.Agenda
	Notifiers []config.Notify
	// InFleet makes news of each wait that begins or ends, since another host may be the one to tell of it.
	InFleet bool
	// Polling is called once if file events are not to be had.
	Polling func(reason error)
}

// Follow starts to gather changes. The Follower must be closed.
func (c Cycle) Follow(options Following) *Follower {
	return &Follower{
		Following: options, cycle: c,
		kept: state.Keep(options.StateDir, c.Settings.Redactor), live: diagnostics.Follow(c.Settings, options.Since, options.Polling),
	}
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
	f.looked = cmp.Or(f.cycle.Settings.Now, time.Now().UTC())
	next, planned := f.Agenda.Next()
	due := planned && !next.After(f.looked) && f.kept.State != nil
	if due {
		f.live.Wake(f.Agenda.Take(f.looked)...)
	}
	news, err = f.pass(ctx, f.looked)
	return news || due, err
}

func (f *Follower) pass(ctx context.Context, now time.Time) (news bool, err error) {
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
	if f.InFleet {
		sessions, err := f.cycle.State.Store.AwakeSessions(ctx)
		if err != nil {
			return err
		}
		f.waits = map[string]time.Time{}
		f.noteWaits(sessions)
	}
	return f.live.Load(f.cycle.State.Store.Archive(ctx), now)
}

// noteWaits reports whether any of some sessions has begun or ceased to wait.
func (f *Follower) noteWaits(sessions []finding.Session) (changed bool) {
	for _, s := range sessions {
		was := f.waits[s.ID]
		delete(f.waits, s.ID)
		if s.Wait.Blocks() {
			f.waits[s.ID] = s.Wait.Since
		}
		changed = changed || !was.Equal(f.waits[s.ID])
	}
	return changed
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
	f.Agenda.Expect(f.Notifiers, verdict.Sessions, now)
	news = f.InFleet && f.noteWaits(verdict.Sessions)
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
	b := Bulletin{since: cmp.Or(f.cycle.Settings.Now, since.UTC()), looked: f.looked, private: f.live.Private(), last: last}
	if f.cycle.Scoped {
		b.covered = f.live.Covered()
	}
	return b
}
