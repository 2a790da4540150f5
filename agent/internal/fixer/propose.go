package fixer

import (
	"context"
	"errors"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// One request for fixes looks for at most maxLooked findings in the code, since each costs a fetch, and puts at most
// maxAsked of them to the model. The rest are listed as passed.
const (
	maxLooked = 50
	maxAsked  = 5
)

// Propose asks for a fix to each subject that has none, or with again to each. After an error, the result holds what
// was proposed before it.
func (f *Fixer) Propose(ctx context.Context, subjects []report.Finding, again bool) (result *report.Proposals, err error) {
	result = f.noProposals()
	err = f.o.State.Ledger.Holding(ctx, ledger.Proposing, func(ctx context.Context) (err error) {
		result, err = f.propose(ctx, subjects, again)
		return err
	})
	return result, err
}

func (f *Fixer) noProposals() *report.Proposals {
	return &report.Proposals{Schema: report.Schema, Now: now(), Fixes: []report.FixDetail{}, Passed: []report.Passed{}, Model: f.spent}
}

func (f *Fixer) propose(ctx context.Context, subjects []report.Finding, again bool) (*report.Proposals, error) {
	result, err := f.each(ctx, subjects, again, func(s report.Finding, result *report.Proposals) (bool, error) {
		calls := f.spent.Calls
		p, err := f.lane.Propose(ctx, subject(s), f.asker(), again)
		if err != nil {
			return f.spent.Calls > calls, err
		}
		if p.State != proposal.Pending || p.Finding != s.ID {
			return true, &propose.Declined{Reason: redact.Sprintf("The model offered the same change as fix %s", f.named(p))}
		}
		detail, err := query.Detail(ctx, f.o.State.Ledger, p)
		result.Fixes = append(result.Fixes, detail)
		return true, err
	})
	if result.Model = f.spent; err == nil && len(result.Fixes) > 0 && f.o.Config.Fix.Forge.ApprovalIssue {
		if err = f.Sync(ctx); err != nil {
			err = fmt.Errorf("the approval issue does not list the new fixes yet, as the sync failed: %w", err)
		}
	}
	return result, err
}

// Preview returns the first prompt that Propose would send for each subject, and sends none.
func (f *Fixer) Preview(ctx context.Context, subjects []report.Finding, again bool) (*report.Proposals, error) {
	return f.each(ctx, subjects, again, func(s report.Finding, result *report.Proposals) (bool, error) {
		prompt, err := f.lane.Preview(ctx, subject(s))
		if err == nil {
			sent := f.model.Worded(ctx, prompt)
			result.Model.Prompts = append(result.Model.Prompts, report.Prompt{Finding: s.ID, System: sent.System, User: sent.User})
		}
		return err == nil, err
	})
}

// each tries the subjects in order, and notes why any is passed over. try reports whether it got as far as the model.
func (f *Fixer) each(
	ctx context.Context, subjects []report.Finding, again bool, try func(report.Finding, *report.Proposals) (bool, error),
) (*report.Proposals, error) {
	result := f.noProposals()
	all, err := f.o.State.Ledger.Proposals(ctx)
	if err != nil {
		return result, err
	}
	looked, asked := 0, 0
	for _, s := range subjects {
		pass := func(why redact.Text) {
			result.Passed = append(result.Passed, report.Passed{Finding: s.ID, Fault: s.Title, Reason: why})
		}
		if p, has := fix.Standing(all, s.Finding); has && !again {
			pass(redact.Sprintf("It has fix %s. Give the finding's id and --again for another try", f.named(p)))
			continue
		}
		if looked++; looked > maxLooked || asked == maxAsked {
			pass(redact.Sprintf("One run looks at %d findings and asks about %d. Give this one's id", maxLooked, maxAsked))
			continue
		}
		f.o.Log.Log(ctx, Progress, fmt.Sprintf("looking for finding %.8s in the repository: %s", s.ID, s.Title))
		reached, err := try(s, result)
		if reached {
			asked++
		}
		if declined, ok := errors.AsType[*propose.Declined](err); ok {
			pass(declined.Reason)
		} else if err != nil {
			return result, fmt.Errorf("fix finding %.8s: %w", s.ID, err)
		}
	}
	return result, nil
}

func (f *Fixer) named(p proposal.Proposal) redact.Text {
	return f.o.State.Redactor.Text(fmt.Sprintf("%.*s, which is %s", query.BindingDigits, p.ID, p.State))
}
