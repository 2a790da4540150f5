package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxRevisionTries is how often work on one revision may begin, so that one which kills the process costs little.
const maxRevisionTries = 3

// quotedWordsBytes bounds what is repeated of the request for a revision.
const quotedWordsBytes = 500

// Answer is [Lane.Sync], followed by the revisions that approvers have asked for on the forge.
func (l *Lane) Answer(ctx context.Context) error {
	err := l.Sync(ctx)
	return errors.Join(err, l.reviseDue(ctx))
}

// reviseDue works on up to maxAsked of the stored requests for a revision, and syncs to tell their outcomes. With none
// it uses no network.
func (l *Lane) reviseDue(ctx context.Context) error {
	due, err := l.dueRevisions(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	if limited, err := l.reconciler.RateLimited(ctx); err != nil || limited {
		return err
	}
	err = l.unlessHeld(ctx, ledger.Proposing, func(ctx context.Context) error {
		due, err := l.dueRevisions(ctx) // another host of a fleet may have been quicker
		if err != nil {
			return err
		}
		for _, p := range due[:min(len(due), maxAsked)] {
			if err := l.revise(ctx, p); err != nil {
				return fmt.Errorf("revise fix %.12s: %w", p.ID, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.Sync(ctx)
}

func (l *Lane) dueRevisions(ctx context.Context) ([]proposal.Proposal, error) {
	all, err := l.ledger.Proposals(ctx)
	return slices.DeleteFunc(all, func(p proposal.Proposal) bool { return !p.Revision.Due() }), err
}

// revise stores the outcome of a fix's revision. After an error the request stays, for the next cycle.
func (l *Lane) revise(ctx context.Context, p proposal.Proposal) error {
	revised, err := l.makeRevision(ctx, p)
	var failure redact.Text
	if declined, ok := errors.AsType[*propose.Declined](err); ok {
		failure = declined.Reason
		l.log.Info("no revision to offer", "fix", p.ID[:proposal.BindingDigits], "reason", failure.OneLine().Clip(maxLoggedReason))
	} else if err != nil {
		return err
	} else {
		l.log.Info("a revision awaits your approval", "fix", revised.ID[:proposal.BindingDigits], "verified", revised.Proof.Verified)
	}
	return l.ledger.Record(ctx, func(ctx context.Context) error {
		return l.ledger.Amend(ctx, p.ID, func(p *proposal.Proposal) { p.Revision.Result, p.Revision.Failure = revised.ID, failure })
	})
}

// makeRevision returns the new pending proposal. If there is to be none, the error is a *propose.Declined.
func (l *Lane) makeRevision(ctx context.Context, p proposal.Proposal) (none proposal.Proposal, err error) {
	subject, err := l.subjectToRevise(ctx, p)
	if err != nil {
		return none, err
	}
	fetching, finish := l.withDeadline(ctx)
	base, err := l.reconciler.FetchBase(fetching, true)
	finish(&err)
	if err != nil {
		return none, err
	}
	defer base.Close()
	if err := l.ledger.Amend(ctx, p.ID, func(p *proposal.Proposal) { p.Revision.Tries++ }); err != nil {
		return none, err
	}
	made, err := l.askForRevision(ctx, base, subject, p)
	if err != nil && ctx.Err() != nil {
		return none, err
	}
	if err != nil { // the person is waiting, and a model that is down or over its cap may stay so for hours
		why := l.redactor.Text(err.Error()).OneLine().Clip(maxLoggedReason)
		return none, &propose.Declined{Reason: redact.Sprintf("The reason: %s. A new comment asks again.", why)}
	}
	made.Revises, made.Origin = p.ID, p.Lineage()
	made.Reason = redact.Sprintf("it revises fix %s, as %s asked: %s",
		l.redactor.Text(p.ID[:proposal.BindingDigits]), p.Revision.By, p.Revision.Words.OneLine().Clip(quotedWordsBytes))
	var stored proposal.Proposal
	err = l.ledger.Record(ctx, func(ctx context.Context) (err error) {
		stored, err = l.offer(ctx, made, true)
		return err
	})
	if err == nil && (stored.State != proposal.Pending || stored.Revises != p.ID) {
		return none, &propose.Declined{Reason: redact.Sprintf("The model offered the same change as fix %s.", l.idAndState(stored))}
	}
	return stored, err
}

func (l *Lane) askForRevision(ctx context.Context, base reconcile.Snapshot, s report.Finding, p proposal.Proposal) (_ proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return proposal.Proposal{}, err
	}
	request := l.request(ctx, base, s, all)
	request.Revises = p
	return l.askForFix(ctx, base, s, request)
}

// subjectToRevise returns a fix's finding as a model may see it, also one that has since gone quiet or been muted. If the
// fix cannot be revised, the error is a *propose.Declined.
func (l *Lane) subjectToRevise(ctx context.Context, p proposal.Proposal) (report.Finding, error) {
	decline := func(why redact.Text) (report.Finding, error) { return report.Finding{}, &propose.Declined{Reason: why} }
	switch {
	case p.State == proposal.Merged || p.State == proposal.Deployed:
		return decline(redact.Const("It has been merged."))
	case p.Finding == "":
		return decline(redact.Const("It was submitted with no finding, so a model has no fault to work from."))
	case l.usage.Name.IsZero():
		return decline(redact.Const("A revision needs a model, and snagwatch has none: set name under [model] in its config."))
	case p.Revision.Tries >= maxRevisionTries:
		return decline(redact.Sprintf("The work was cut short %d times. A new comment asks again.", p.Revision.Tries))
	}
	records, err := l.ledger.Findings(ctx, l.now(), ledger.Filter{IDs: []string{p.Finding}, Closed: true})
	if err != nil {
		return report.Finding{}, err
	}
	policy, err := l.privacy(ctx)
	if err != nil {
		return report.Finding{}, err
	}
	subjects := subjectsOf(policy.Findings(records, func(*ledger.Record) {}))
	if len(subjects) == 0 {
		return decline(redact.Const("Its finding is no longer on record, or is from a source that no model may see."))
	}
	return subjects[0], nil
}
