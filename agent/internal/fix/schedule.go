package fix

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/instruct"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
)

// How long the schedule leaves a finding alone. `fix propose` never waits.
const (
	// afterFailure follows a try that ended in an error or a crash, or a repository that could not be reached.
	afterFailure = time.Hour
	// afterUnmapped follows a look that found none of the repository's code in it.
	afterUnmapped = 24 * time.Hour
	// afterDecline follows a try that had no fix to offer.
	afterDecline = ledger.MaxFixDelay
)

// maxLoggedReason is how many bytes of the reason for offering no fix are logged.
const maxLoggedReason = 1000

// Run is the lane's part of a cycle: it syncs, makes the revisions that were asked for, and proposes for the subjects that
// are due within the daily cap. In a fleet it leaves each job to a host that is already doing it.
// It returns what the model was used for.
func (l *Lane) Run(ctx context.Context, findings privacy.Findings) (report.Model, error) {
	syncErr := l.unlessHeld(ctx, ledger.Branch, func(ctx context.Context) error {
		err := l.recount(ctx, subjectsOf(findings))
		return errors.Join(err, l.Sync(ctx))
	})
	if ctx.Err() == nil {
		syncErr = errors.Join(syncErr, l.reviseDue(ctx))
	}
	subjects := slices.DeleteFunc(subjectsOf(findings), func(s report.Finding) bool { return !l.mayPropose(s) })
	if l.cfg.DailyProposals == 0 || ctx.Err() != nil {
		return l.usage, syncErr
	}
	var proposed []proposal.Proposal
	err := l.unlessHeld(ctx, ledger.Proposing, func(ctx context.Context) (err error) {
		proposed, err = l.proposeDue(ctx, subjects)
		if err != nil {
			return err
		}
		drops, err := l.offerDrops(ctx, true)
		proposed = append(proposed, drops...)
		return err
	})
	for _, p := range proposed {
		l.log.Info("a fix awaits your approval", "fix", p.ID[:proposal.BindingDigits], "verified", p.Proof.Verified, "title", p.Title.OneLine().String())
	}
	if len(proposed) > 0 && syncErr == nil && l.cfg.Forge.ApprovalIssue {
		syncErr = l.Sync(ctx)
	}
	return l.usage, errors.Join(syncErr, err)
}

// mayPropose holds for a lesson of this repository's project, and for any other finding if there is a model.
func (l *Lane) mayPropose(s report.Finding) bool {
	if s.Lesson != nil {
		return instruct.IsOf(s.Lesson, l.cfg)
	}
	return !l.usage.Name.IsZero()
}

// unlessHeld runs work under a job's lease, and does nothing if another host holds that.
func (l *Lane) unlessHeld(ctx context.Context, job ledger.Job, work func(context.Context) error) error {
	err := l.ledger.TryHolding(ctx, job, work)
	if ledger.IsHeld(err) {
		return nil
	}
	return err
}

// proposeDue tries, in the order given, the subjects that map to the code and are in the queue, within the daily cap.
// It returns what it proposed, and stops at the first error. With none to try it uses no network.
func (l *Lane) proposeDue(ctx context.Context, subjects []report.Finding) (proposed []proposal.Proposal, err error) {
	subjects, err = l.queued(ctx, subjects)
	if err != nil || len(subjects) == 0 {
		return nil, err
	}
	ours, theirs, err := l.route(ctx, subjects)
	if err != nil {
		return nil, errors.Join(err, l.delay(ctx, afterFailure, subjects...))
	}
	if err := l.delay(ctx, afterUnmapped, theirs...); err != nil || len(ours) == 0 {
		return nil, err
	}
	subjects = ours
	fetching, finish := l.withDeadline(ctx)
	base, err := l.reconciler.FetchBase(fetching, true)
	finish(&err)
	if err != nil {
		return nil, errors.Join(err, l.delay(ctx, afterFailure, subjects...))
	}
	defer base.Close()
	for _, s := range subjects {
		p, err := l.proposeIfDue(ctx, base, s)
		if _, ok := errors.AsType[*propose.Declined](err); ok {
			l.log.Info("no fix to offer", "finding", s.ID, "reason", l.redactor.Text(err.Error()).OneLine().Clip(maxLoggedReason))
		} else if err != nil {
			return proposed, err
		} else if p.State == proposal.Pending {
			proposed = append(proposed, p)
		}
	}
	return proposed, nil
}

// proposeIfDue returns the zero proposal for a subject that has nothing new coming.
func (l *Lane) proposeIfDue(ctx context.Context, base reconcile.Snapshot, s report.Finding) (none proposal.Proposal, err error) {
	// The fetch may have adopted its fix, and the earlier subjects may have used up the day.
	if still, err := l.queued(ctx, []report.Finding{s}); err != nil || len(still) == 0 {
		return none, err
	}
	if s.Lesson == nil && !locate.Maps(base.Files, s.Finding) {
		return none, l.delay(ctx, afterUnmapped, s)
	}
	if ok, err := l.ledger.ReserveFixTry(ctx, l.now(), l.cfg.DailyProposals); err != nil || !ok {
		return none, err
	}
	if err := l.delay(ctx, afterFailure, s); err != nil {
		return none, err
	}
	p, err := l.proposeOn(ctx, base, s, false)
	switch {
	case err != nil:
		return none, err
	case p.Finding != s.ID || p.State != proposal.Pending: // another finding's fix is its fix too
		return none, l.delay(ctx, afterDecline, s)
	}
	return p, l.delay(ctx, 0, s)
}

// queued returns the subjects that the schedule may try now.
func (l *Lane) queued(ctx context.Context, subjects []report.Finding) ([]report.Finding, error) {
	limited, err := l.reconciler.RateLimited(ctx)
	if err != nil || limited {
		return nil, err
	}
	now := l.now()
	tries, err := l.ledger.FixTries(ctx, now)
	if err != nil || tries >= l.cfg.DailyProposals {
		return nil, err
	}
	all, err := l.everywhere.Proposals(ctx)
	if err != nil {
		return nil, err
	}
	delayed, err := l.ledger.DelayedFixes(ctx, now)
	return slices.DeleteFunc(slices.Clone(subjects), func(s report.Finding) bool {
		_, has := l.currentProposal(all, s.Finding)
		return has || delayed[s.ID]
	}), err
}

func (l *Lane) delay(ctx context.Context, by time.Duration, subjects ...report.Finding) error {
	var ids []string
	for _, s := range subjects {
		ids = append(ids, s.ID)
	}
	return l.ledger.DelayFix(ctx, l.now(), by, ids...)
}
