// Package cycle runs one cycle: fold, judge, publish, explain, report, notify. Between cycles, a [Follower] and
// [Cycle.Announce] take the same steps for the sessions that change.
package cycle

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Reading must end by readShare of a cycle's time, checkpoints by noteShare and the model by modelShare, so that a
// backlog leaves time to judge and explain, and a slow model leaves time to report.
const (
	readShare  = 0.75
	noteShare  = 0.85
	modelShare = 0.95
)

// Cycle is one run over the sources.
type Cycle struct {
	State *state.State
	// Settings say what is read. If Now is zero, it is the time at which the cycle gets its turn.
	Settings diagnostics.Settings
	// Timeout runs from when the cycle gets its turn. An earlier deadline of the context shortens it.
	Timeout time.Duration
	// QuietPeriod is how long after its last recorded occurrence a finding resolves by itself. Retention is how long
	// what is over is kept after that. Zero means the default.
	QuietPeriod, Retention time.Duration
	// Scoped limits the report and the model to the sources that Settings cover.
	Scoped bool
	// ThisHost limits the report to this host's share of a fleet.
	ThisHost bool
	// History has the model explain history too.
	History bool
	// Filter narrows the report, once all else is done.
	Filter report.Filter
	// Limit is as in a [query.Query].
	Limit int
	// Brief lets the report leave out the dormant sessions and sources that a report in words would not show.
	Brief bool
	// Scheduled says that the cycle is one of watch.
	Scheduled bool
	// Schedule is when cycles are meant to run, by which a fleet knows that this host is late.
	Schedule cron.Schedule
	// Checkpoints is the folder of hand-over notes, or empty. SavesCheckpoints has the cycle write those that are due.
	Checkpoints      reports.Checkpoints
	SavesCheckpoints bool
	// Clocks tells how long the machine has slept. It is nil when the time is made up.
	Clocks func() sleep.Clocks
	// Digests is nil when the cycle makes none.
	Digests *Digests
	// Model is nil when the model is off.
	Model *Model
	// Fix is nil when the fix lane is off. Once the cycle is recorded, it gets the findings that a model may be asked to
	// fix, and returns what it spent on them.
	Fix func(context.Context, privacy.Findings) report.Model
	// Notifiers is nil when nothing may be sent.
	Notifiers *notify.Notifiers
	// Observed, unless it is nil, is called once the sources are read and the lock is free again.
	Observed func(*Overview)
	Log      *slog.Logger

	// ages is false while the date is in doubt.
	ages   bool
	duties duties
}

// observation is what a cycle learns while it holds the lock.
type observation struct {
	store.Cycle
	// now is by this machine's clock, and at by that of the ledger in use.
	now, at time.Time
	// looked is zero, or between cycles the time as of which the stored sessions are up to date.
	looked    time.Time
	modelEnds time.Time
	verdict   diagnostics.Verdict
	privacy   privacy.Policy
	oddities  []diagnostics.Oddity
	overview  Overview
	// recalled holds the dormant sources whose sessions have been added to the verdict.
	recalled map[string]bool
}

// Run returns the cycle's report. If ctx is cancelled it keeps what it has read, and returns the context's error.
func (c Cycle) Run(ctx context.Context) (*report.Report, error) {
	seen, err := c.observe(ctx)
	if err != nil {
		return nil, err
	}
	if c.Observed != nil {
		c.Observed(new(seen.overview))
	}
	return c.concludeAnywhere(ctx, seen)
}

// concludeAnywhere chooses the ledger and the duties by the host's place in its fleet, and concludes.
func (c Cycle) concludeAnywhere(ctx context.Context, seen *observation) (*report.Report, error) {
	seen.at = seen.now
	switch fleet := c.State.Fleet.(type) {
	case *state.Member:
		return c.concludeInFleet(ctx, fleet, seen)
	case *state.CutOff:
		c.duties = cutOffDuties()
	default:
		c.duties = c.allDuties()
	}
	return c.conclude(ctx, seen)
}

// observe folds, judges and publishes, under the lock.
func (c Cycle) observe(ctx context.Context) (*observation, error) {
	unlock, err := c.State.Lock(ctx, c.Log)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c.State.RedactAgain(ctx, c.Log)

	start, budget := time.Now(), c.Timeout
	if deadline, ok := ctx.Deadline(); ok {
		budget = min(budget, deadline.Sub(start))
	}
	after := func(share float64) time.Time { return start.Add(time.Duration(share * float64(budget))) }
	if c.Settings.Now.IsZero() {
		c.Settings.Now = start.UTC()
	}
	seen := &observation{now: c.Settings.Now, modelEnds: after(modelShare), recalled: map[string]bool{}}

	c.Settings.Sleeps, c.ages, err = c.readClocks(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.expire(ctx, seen.now); err != nil {
		return nil, err
	}
	scan, err := diagnostics.Resume(c.Settings, c.State.Store.Archive(context.WithoutCancel(ctx)))
	if err != nil {
		return nil, err
	}
	reading, cancel := context.WithDeadline(ctx, after(readShare))
	defer cancel()
	seen.Readings, err = scan.Fold(reading, func(batches []diagnostics.Batch) error {
		return c.State.Store.Commit(context.WithoutCancel(ctx), batches)
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	seen.verdict, seen.Searched = scan.Judge(), scan.Searched()
	seen.Readings = withFaults(seen.Readings, seen.verdict.Faults)
	seen.oddities, seen.overview = scan.Oddities(seen.verdict), c.overview(seen)
	noting, stop := context.WithDeadline(ctx, after(noteShare))
	defer stop()
	c.handOver(noting, seen.verdict)
	if err := c.State.Store.Judged(ctx, seen.verdict, seen.now, c.terms().QuietPeriod); err != nil {
		return nil, err
	}
	seen.privacy, err = privacy.Load(ctx, c.State.Store)
	if err != nil {
		return nil, err
	}
	return seen, c.publish(ctx, seen.verdict, seen.now)
}

// publish brings the ledger up to date, also with what an interrupted cycle left.
func (c Cycle) publish(ctx context.Context, verdict diagnostics.Verdict, now time.Time) error {
	l := c.State.Own
	publish := func(page []ledger.SourceTotal) error { return l.Publish(ctx, now, page) }
	if err := c.State.Store.Publish(ctx, publish); err != nil {
		return err
	}
	if err := c.State.Recount(ctx, now); err != nil || !c.ages {
		return err
	}
	// What retention takes from a count is published apart from what this cycle added, or it could hide a return.
	inUse := func(source string) bool { return verdict.Covered[source] && !verdict.Gone[source] }
	if err := c.State.Store.Prune(ctx, now, c.terms(), inUse); err != nil {
		return err
	}
	if err := c.State.Store.Publish(ctx, publish); err != nil {
		return err
	}
	if err := l.ResolveQuiet(ctx, now, c.terms().QuietPeriod, unread(verdict)); err != nil {
		return err
	}
	return answers.In(l).Prune(ctx, now)
}

// unread returns the sources whose silence proves nothing.
func unread(verdict diagnostics.Verdict) map[ledger.SourceID]bool {
	ids := map[ledger.SourceID]bool{}
	for _, source := range verdict.Judged {
		if verdict.Covered[source] && !verdict.Settled[source] && !verdict.Dormant.Has(source) {
			ids[ledger.IDOf(source)] = true
		}
	}
	return ids
}
