package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/instruct"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// One request for fixes looks for at most maxLooked findings in the code, since each costs a fetch, and puts at most
// maxAsked of them to the model. The rest are listed as passed.
const (
	maxLooked = 50
	maxAsked  = 5
)

// The reasons for which a finding gets no fix in any repository.
var (
	needsModel = redact.Const("A fix to it needs a model")
	notInCode  = redact.Const("It is not a fault in a repository; `snagwatch show` says what to do")
)

// Propose asks for a fix to each subject that has none, or with again to each. After an error, the result holds what
// was proposed before it.
func (l *Lane) Propose(ctx context.Context, findings privacy.Findings, again bool) (result *report.Proposals, err error) {
	result = l.noProposals()
	err = l.ledger.Holding(ctx, ledger.Proposing, func(ctx context.Context) (err error) {
		result, err = l.proposeEach(ctx, subjectsOf(findings), again)
		return err
	})
	return result, err
}

// subjectsOf returns the findings without what only the ledger needs.
func subjectsOf(findings privacy.Findings) []report.Finding {
	var subjects []report.Finding
	for _, r := range findings.All() {
		subjects = append(subjects, r.Finding)
	}
	return subjects
}

func (l *Lane) noProposals() *report.Proposals {
	return &report.Proposals{Schema: report.Schema, Now: time.Now().UTC(), Fixes: []report.FixDetail{}, Passed: []report.Passed{}, Model: l.usage}
}

func (l *Lane) proposeEach(ctx context.Context, subjects []report.Finding, again bool) (*report.Proposals, error) {
	result, err := l.tryEach(ctx, subjects, again, func(s report.Finding, result *report.Proposals) (bool, error) {
		switch {
		case s.Lesson != nil || !l.usage.Name.IsZero():
		case s.Kind.Is(finding.Fixable):
			return false, &propose.Declined{Reason: needsModel}
		default:
			return false, &propose.Declined{Reason: notInCode}
		}
		calls := l.usage.Calls
		p, err := l.proposeOne(ctx, s, again)
		if err != nil {
			return l.usage.Calls > calls, err
		}
		if p.State != proposal.Pending || p.Finding != s.ID {
			return true, &propose.Declined{Reason: redact.Sprintf("The model offered the same change as fix %s", l.idAndState(p))}
		}
		detail, err := detailOf(ctx, l.ledger, p)
		result.Fixes = append(result.Fixes, detail)
		return true, err
	})
	result.Model = l.usage
	if err == nil && len(result.Fixes) > 0 && l.cfg.Forge.ApprovalIssue {
		err = l.Sync(ctx)
		if err != nil {
			err = fmt.Errorf("the approval issue does not list the new fixes yet, as the sync failed: %w", err)
		}
	}
	return result, err
}

// Preview returns the first prompt that Propose would send for each subject, and sends none.
func (l *Lane) Preview(ctx context.Context, findings privacy.Findings, again bool) (*report.Proposals, error) {
	return l.tryEach(ctx, subjectsOf(findings), again, func(s report.Finding, result *report.Proposals) (bool, error) {
		prompt, err := l.firstPrompt(ctx, s)
		if err == nil {
			sent := l.model.Worded(ctx, prompt)
			result.Model.Prompts = append(result.Model.Prompts, report.Prompt{Finding: s.ID, System: sent.System, User: sent.User})
		}
		return err == nil, err
	})
}

// tryEach tries the subjects in order, and notes why any is passed over. try reports whether it got as far as the model.
func (l *Lane) tryEach(
	ctx context.Context, subjects []report.Finding, again bool, try func(report.Finding, *report.Proposals) (bool, error),
) (*report.Proposals, error) {
	result := l.noProposals()
	subjects, _, err := l.route(ctx, subjects)
	if err != nil {
		return result, err
	}
	all, err := l.everywhere.Proposals(ctx)
	if err != nil {
		return result, err
	}
	looked, asked := 0, 0
	for _, s := range subjects {
		pass := func(why redact.Text) {
			result.Passed = append(result.Passed, report.Passed{Finding: s.ID, Fault: s.Title, Reason: why})
		}
		if s.Lesson != nil && !instruct.IsOf(s.Lesson, l.cfg) {
			pass(instruct.OtherProject)
			continue
		}
		p, has := l.currentProposal(all, s.Finding)
		if has && !again {
			pass(redact.Sprintf("It has fix %s. Give the finding's id and --again for another try", l.idAndState(p)))
			continue
		}
		looked++
		if looked > maxLooked || asked == maxAsked {
			pass(redact.Sprintf("One run looks at %d findings and asks about %d. Give this one's id", maxLooked, maxAsked))
			continue
		}
		l.log.Log(ctx, Progress, fmt.Sprintf("looking for finding %.8s in the repository: %s", s.ID, s.Title))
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

func (l *Lane) idAndState(p proposal.Proposal) redact.Text {
	return l.redactor.Text(fmt.Sprintf("%.*s, which is %s", proposal.BindingDigits, p.ID, p.State))
}

// proposeOne fetches the base, asks for a fix, verifies it, and stores it as pending. Unless again is set, it refuses a
// finding that has a proposal under way or turned down. A change that is under way already is returned as it stands.
// If there is no fix to offer, the error is a *propose.Declined.
func (l *Lane) proposeOne(ctx context.Context, s report.Finding, again bool) (_ proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	base, err := l.reconciler.FetchBase(ctx, true)
	if err != nil {
		return proposal.Proposal{}, err
	}
	defer base.Close()
	return l.proposeOn(ctx, base, s, again)
}

// proposeOn is proposeOne for a base that is already fetched.
func (l *Lane) proposeOn(ctx context.Context, base reconcile.Snapshot, s report.Finding, again bool) (_ proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return proposal.Proposal{}, err
	}
	if p, ok := l.currentProposal(all, s.Finding); ok && !again {
		return proposal.Proposal{}, fmt.Errorf("finding %.8s has proposal %.12s, which is %s: see `snagwatch fix show %.12s`, or pass --again for another try",
			s.ID, p.ID, p.State, p.ID)
	}
	p, err := l.askForFix(ctx, base, s, l.request(ctx, base, s, all))
	if err == nil {
		made := p
		err = l.ledger.Record(ctx, func(ctx context.Context) (err error) {
			p, err = l.offer(ctx, made, again)
			return err
		})
	}
	if _, ok := errors.AsType[*propose.Declined](err); ok {
		return p, cmp.Or(l.delay(ctx, afterDecline, s), err)
	}
	return p, err
}

// askForFix has the model answer a request, and the sandbox prove the answer. It stores nothing.
func (l *Lane) askForFix(ctx context.Context, base reconcile.Snapshot, s report.Finding, request propose.Request) (proposal.Proposal, error) {
	request.Model, request.Ask = l.usage.Name, l.ask
	if s.Lesson != nil {
		p, err := l.askForInstruction(ctx, base, request)
		p.Seen = l.seenOf(s)
		return p, err
	}
	v, err := l.verifier()
	if err != nil {
		return proposal.Proposal{}, err
	}
	request.Prove = func(ctx context.Context, trial verify.Trial) (report.Proof, error) {
		return v.Prove(ctx, base.Commit, base.Files, trial)
	}
	p, err := propose.Fix(ctx, request)
	p.Seen = l.seenOf(s)
	return p, err
}

// currentProposal returns the proposal that keeps a finding out of the queue. A stale one does not, and a deployed one does
// not once the fault has come back. A program's fault belongs to one repository, but a lesson may be that of several.
func (l *Lane) currentProposal(all []proposal.Proposal, f finding.Finding) (proposal.Proposal, bool) {
	for _, p := range slices.Backward(all) {
		if f.Lesson != nil && p.Change.Repository != l.cfg.Name {
			continue
		}
		if p.Finding == f.ID && p.State != proposal.Stale && (p.State != proposal.Deployed || !f.LastSeen.After(p.Changed)) {
			return p, true
		}
	}
	return proposal.Proposal{}, false
}

func (l *Lane) request(ctx context.Context, base reconcile.Snapshot, s report.Finding, all []proposal.Proposal) propose.Request {
	var beside []proposal.Edit
	for _, p := range all {
		if p.Finding != s.ID && (p.Offered() || proposal.MayBecome(p.State, proposal.Approved)) {
			beside = append(beside, p.Change.Test...)
		}
	}
	// A line that was merged is not offered again, whoever has taken it out since.
	unwanted := func(p proposal.Proposal) bool {
		return p.Finding == s.ID && (p.TurnedDown() || p.Lesson != nil && p.InBase())
	}
	return propose.Request{
		Finding: s.Finding, Analysis: s.Analysis, Commit: base.Commit, Base: base.Files, Beside: beside,
		Around: l.logs.Around(ctx, s.Finding), InLogs: l.logs.Searcher(ctx, s.Finding),
		Rejected: slices.DeleteFunc(all, func(p proposal.Proposal) bool { return !unwanted(p) }),
		Config:   l.cfg, Language: verify.Language(l.cfg.Sandbox, base.Files), Redactor: l.redactor, Now: l.now(),
	}
}

// errKnown leaves a stored proposal as it is.
var errKnown = errors.New("the change is known")

// offer stores a proposal as pending. An identical change is the same proposal, with the same audit log.
func (l *Lane) offer(ctx context.Context, p proposal.Proposal, again bool) (proposal.Proposal, error) {
	d := proposal.AutomaticMove(p.Change.Hash(), proposal.Pending, p.Reason, l.now())
	stored, err := l.ledger.Move(ctx, d, func(stored *proposal.Proposal) error {
		switch {
		case stored.TurnedDown() && !again:
			return &propose.Declined{Reason: redact.Const("the model offered a change that was turned down before")}
		case stored.UnderWay() || stored.State == proposal.Merged || stored.State == proposal.Pending && stored.Finding != p.Finding && stored.Finding != "":
			return errKnown
		}
		p.Revision, p.Comments = stored.Revision, stored.Comments
		if p.Origin == "" {
			p.Revises, p.Origin = stored.Revises, stored.Origin
		}
		*stored = p
		return nil
	})
	if errors.Is(err, errKnown) {
		return stored, nil
	}
	return stored, err
}

// firstPrompt returns the first prompt that proposeOne would send. It fetches the base, and stores nothing in the ledger.
func (l *Lane) firstPrompt(ctx context.Context, s report.Finding) (_ prompts.Prompt, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	base, err := l.reconciler.FetchBase(ctx, false)
	if err != nil {
		return prompts.Prompt{}, err
	}
	defer base.Close()
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return prompts.Prompt{}, err
	}
	if s.Lesson != nil {
		return instruct.Preview(l.request(ctx, base, s, all))
	}
	return propose.Preview(l.request(ctx, base, s, all))
}
