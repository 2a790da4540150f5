package fix

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/patch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// How many bytes of a patch's title and message are kept.
const (
	maxTitleBytes = 120
	maxWhyBytes   = 1500
)

// Submit holds a patch to the policy, proves it, and stores it as pending, whether it was verified or not. It is for the
// first of the findings, if there is one. A change that is under way already is returned as it stands.
func (l *Lane) Submit(ctx context.Context, submitted patch.Patch, findings privacy.Findings) (*report.FixReport, error) {
	p, err := l.provePatch(ctx, submitted, subjectsOf(findings))
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		return nil, fmt.Errorf("the patch is refused: %s", l.redactor.Text(refusal.Error()))
	} else if err != nil {
		return nil, err
	}
	err = l.ledger.Record(ctx, func(ctx context.Context) (err error) {
		p, err = l.offer(ctx, p, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	rep := &report.FixReport{Schema: report.Schema, Now: time.Now().UTC()}
	rep.Fix, err = detailOf(ctx, l.ledger, p)
	if err != nil {
		return nil, err
	}
	if l.cfg.Forge.ApprovalIssue {
		if err := l.Sync(ctx); err != nil {
			return rep, fmt.Errorf("the approval issue does not list the fix yet, as the sync failed: %w", err)
		}
	}
	rep.Branch, err = l.ledger.FixBranch(ctx)
	return rep, err
}

func (l *Lane) provePatch(ctx context.Context, submitted patch.Patch, subjects []report.Finding) (p proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	l.log.Log(ctx, Progress, "fetching the repository")
	base, err := l.reconciler.FetchBase(ctx, true)
	if err != nil {
		return p, err
	}
	defer base.Close()
	c, err := submitted.Change(base.Files, l.redactor)
	if err != nil {
		return p, err
	}
	c.Repository = l.cfg.Name
	if err := change.Check(base.Files, c, l.cfg.Policy, l.redactor); err != nil {
		return p, err
	}
	trial, err := verify.TrialOf(base.Files, c)
	if err != nil {
		return p, err
	}
	p = l.describe(submitted, c, subjects)
	p.Base, p.Diff = base.Commit, l.redactor.Diff(change.Diff(base.Files, trial.WithFix))
	p.Proof, err = l.prove(ctx, base, trial)
	return p, err
}

func (l *Lane) prove(ctx context.Context, base reconcile.Snapshot, trial verify.Trial) (report.Proof, error) {
	v, err := l.verifier()
	if err != nil {
		return report.Proof{}, err
	}
	return v.Prove(ctx, base.Commit, base.Files, trial)
}

// describe returns a proposal with the words that the patch and its finding give.
func (l *Lane) describe(submitted patch.Patch, c proposal.Change, subjects []report.Finding) proposal.Proposal {
	p := proposal.Proposal{
		ID: c.Hash(), Change: c, Fault: redact.Const("a submitted patch that names no finding"),
		Title: l.redactor.Text(submitted.Title), Why: l.redactor.Text(submitted.Body).OneLine().Clip(maxWhyBytes),
	}
	subject := l.redactor.Text(c.Fix[0].Path)
	for _, edit := range c.Fix {
		if change.IsSource(edit.Path) {
			subject = l.redactor.Text(edit.Path)
			break
		}
	}
	if len(subjects) > 0 {
		s := subjects[0]
		p.Finding, p.Fault, subject = s.ID, s.Title, s.Title
		p.Seen, p.Evidence = l.seenOf(s), prompts.FaultOf(s.Finding)
	}
	if p.Title.IsZero() {
		p.Title = redact.Sprintf("Fix %s", subject)
	}
	p.Title = p.Title.OneLine().Clip(maxTitleBytes)
	return p
}
