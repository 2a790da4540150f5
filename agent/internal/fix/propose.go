package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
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

// Subject is a finding to fix. Analysis may be nil.
type Subject struct {
	Finding  finding.Finding
	Analysis *report.Analysis
}

// Model is who is asked for a fix.
type Model struct {
	Name redact.Text
	Ask  func(context.Context, prompts.Prompt) (string, error)
}

// Propose asks for a fix, verifies it, and stores it as pending. Unless again is set, it refuses a finding that has a
// proposal under way or turned down. A change that is under way already is returned as it stands.
// If there is no fix to offer, the error is a *propose.Declined.
func (l *Lane) Propose(ctx context.Context, s Subject, model Model, again bool) (_ proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	base, err := l.fetchBase(ctx, true)
	if err != nil {
		return proposal.Proposal{}, err
	}
	defer base.Close()
	return l.propose(ctx, base, s, model, again)
}

func (l *Lane) propose(ctx context.Context, base snapshot, s Subject, model Model, again bool) (_ proposal.Proposal, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	all, err := l.o.Ledger.Proposals(ctx)
	if err != nil {
		return proposal.Proposal{}, err
	}
	if p, ok := Standing(all, s.Finding); ok && !again {
		return proposal.Proposal{}, fmt.Errorf("finding %.8s has proposal %.12s, which is %s: see `snagwatch fix show %.12s`, or pass --again for another try",
			s.Finding.ID, p.ID, p.State, p.ID)
	}
	v, err := l.verifier()
	if err != nil {
		return proposal.Proposal{}, err
	}
	request := l.request(base, s, all)
	request.Model, request.Ask = model.Name, model.Ask
	request.Prove = func(ctx context.Context, trial verify.Trial) (proposal.Proof, error) {
		return v.Prove(ctx, base.commit, base.files, trial)
	}
	p, err := propose.Fix(ctx, request)
	if err == nil {
		made := p
		err = l.o.Ledger.Record(ctx, func(ctx context.Context) (err error) {
			p, err = l.offer(ctx, made, again)
			return err
		})
	}
	if _, declined := errors.AsType[*propose.Declined](err); declined {
		if failed := l.o.Ledger.DelayFix(ctx, l.o.Now(), afterDecline, s.Finding.ID); failed != nil {
			return p, failed
		}
	}
	return p, err
}

// Standing returns the proposal that keeps a finding out of the queue. A stale one does not, and a deployed one does
// not once the fault has come back.
func Standing(all []proposal.Proposal, f finding.Finding) (proposal.Proposal, bool) {
	for _, p := range slices.Backward(all) {
		if p.Finding == f.ID && p.State != proposal.Stale && (p.State != proposal.Deployed || !f.LastSeen.After(p.Changed)) {
			return p, true
		}
	}
	return proposal.Proposal{}, false
}

func turnedDown(p proposal.Proposal) bool {
	return p.State == proposal.Rejected || p.State == proposal.Withdrawn || p.State == proposal.Closed
}

func (l *Lane) request(base snapshot, s Subject, all []proposal.Proposal) propose.Request {
	var beside []proposal.Edit
	for _, p := range all {
		if p.Finding != s.Finding.ID && (offered(p) || MayBecome(p.State, proposal.Approved)) {
			beside = append(beside, p.Change.Test...)
		}
	}
	return propose.Request{
		Finding: s.Finding, Analysis: s.Analysis, Commit: base.commit, Base: base.files, Beside: beside,
		Rejected: slices.DeleteFunc(all, func(p proposal.Proposal) bool { return p.Finding != s.Finding.ID || !turnedDown(p) }),
		Config:   l.o.Config, Language: verify.Language(l.o.Config.Sandbox, base.files), Redactor: l.o.Redactor, Now: l.o.Now(),
	}
}

// errKnown leaves a stored proposal as it is.
var errKnown = errors.New("the change is known")

// offer stores a proposal as pending. An identical change is the same proposal, with the same audit log.
func (l *Lane) offer(ctx context.Context, p proposal.Proposal, again bool) (proposal.Proposal, error) {
	d := proposal.Decision{Proposal: p.Change.Hash(), State: proposal.Pending, Who: itself, Via: itself, At: l.o.Now()}
	stored, err := l.o.Ledger.Move(ctx, d, func(stored *proposal.Proposal) error {
		switch {
		case turnedDown(*stored) && !again:
			return &propose.Declined{Reason: redact.Const("the model offered a change that was turned down before")}
		case underWay(*stored) || stored.State == proposal.Merged || stored.State == proposal.Pending && stored.Finding != p.Finding:
			return errKnown
		}
		*stored = p
		return nil
	})
	if errors.Is(err, errKnown) {
		return stored, nil
	}
	return stored, err
}

// Preview returns the first prompt that Propose would send. It fetches the base, and stores nothing in the ledger.
func (l *Lane) Preview(ctx context.Context, s Subject) (_ prompts.Prompt, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	base, err := l.fetchBase(ctx, false)
	if err != nil {
		return prompts.Prompt{}, err
	}
	defer base.Close()
	all, err := l.o.Ledger.Proposals(ctx)
	if err != nil {
		return prompts.Prompt{}, err
	}
	return propose.Preview(l.request(base, s, all))
}

// ProposeDue tries, in the order given, the subjects that map to the code and are in the queue, within the daily cap.
// It returns what it proposed, and stops at the first error. With none to try it uses no network.
func (l *Lane) ProposeDue(ctx context.Context, subjects []Subject, model Model) (proposed []proposal.Proposal, err error) {
	if subjects, err = l.queued(ctx, subjects); err != nil || len(subjects) == 0 {
		return nil, err
	}
	fetching, finish := l.withDeadline(ctx)
	base, err := l.fetchBase(fetching, true)
	finish(&err)
	if err != nil {
		return nil, errors.Join(err, l.delay(ctx, afterFailure, subjects...))
	}
	defer base.Close()
	for _, s := range subjects {
		p, err := l.proposeIfDue(ctx, base, s, model)
		if _, declined := errors.AsType[*propose.Declined](err); declined {
			l.o.Log.Info("no fix to offer", "finding", s.Finding.ID, "reason", l.say(err))
		} else if err != nil {
			return proposed, err
		} else if p.State == proposal.Pending {
			proposed = append(proposed, p)
		}
	}
	return proposed, nil
}

// proposeIfDue returns the zero proposal for a subject that has nothing new coming.
func (l *Lane) proposeIfDue(ctx context.Context, base snapshot, s Subject, model Model) (none proposal.Proposal, err error) {
	// The fetch may have adopted its fix, and the earlier subjects may have used up the day.
	if still, err := l.queued(ctx, []Subject{s}); err != nil || len(still) == 0 {
		return none, err
	}
	if !propose.Maps(base.files, s.Finding) {
		return none, l.delay(ctx, afterUnmapped, s)
	}
	if ok, err := l.o.Ledger.ReserveFixTry(ctx, l.o.Now(), l.o.Config.DailyProposals); err != nil || !ok {
		return none, err
	}
	if err := l.delay(ctx, afterFailure, s); err != nil {
		return none, err
	}
	p, err := l.propose(ctx, base, s, model, false)
	switch {
	case err != nil:
		return none, err
	case p.Finding != s.Finding.ID || p.State != proposal.Pending: // another finding's fix is its fix too
		return none, l.delay(ctx, afterDecline, s)
	}
	return p, l.delay(ctx, 0, s)
}

// queued returns the subjects that the schedule may try now.
func (l *Lane) queued(ctx context.Context, subjects []Subject) ([]Subject, error) {
	var m memory
	now := l.o.Now()
	tries, err := l.o.Ledger.FixTries(ctx, now)
	if err = errors.Join(err, l.o.Ledger.FixStatus(ctx, &m)); err != nil || tries >= l.o.Config.DailyProposals || m.waits(now) {
		return nil, err
	}
	all, err := l.o.Ledger.Proposals(ctx)
	if err != nil {
		return nil, err
	}
	delayed, err := l.o.Ledger.DelayedFixes(ctx, now)
	return slices.DeleteFunc(slices.Clone(subjects), func(s Subject) bool {
		_, has := Standing(all, s.Finding)
		return has || delayed[s.Finding.ID]
	}), err
}

func (l *Lane) delay(ctx context.Context, by time.Duration, subjects ...Subject) error {
	var ids []string
	for _, s := range subjects {
		ids = append(ids, s.Finding.ID)
	}
	return l.o.Ledger.DelayFix(ctx, l.o.Now(), by, ids...)
}
