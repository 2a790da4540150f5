package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxRounds is how often one sync looks at the repository. A push takes two: the second records and publishes it.
const maxRounds = 6

// errLookAgain ends a round whose view is out of date, through its own act or someone else's.
var errLookAgain = errors.New("the branch, its pull request or the decisions keep changing: the next sync goes on from here")

// Sync takes the decisions made on the forge, and then brings the branch and the pull request into line with the ledger.
// It uses no network while there is nothing to follow, except once for a new state folder, which may replace a lost one.
//
// The status is valid with an error too, and its Problem holds that error. Until a rate limit ends, it is a *forge.Wait.
// In a fleet, one host syncs at a time.
func (l *Lane) Sync(ctx context.Context) (status Status, err error) {
	ctx, finish := l.withDeadline(ctx)
	err = l.o.Ledger.Holding(ctx, ledger.Branch, func(ctx context.Context) (err error) {
		status, err = l.sync(ctx)
		return err
	})
	finish(&err)
	if err != nil && status.Problem.IsZero() {
		status.Problem = l.say(err)
	}
	return status, err
}

func (l *Lane) sync(ctx context.Context) (Status, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return Status{}, err
	}
	defer unlock()
	m := &memory{Ended: map[int]bool{}}
	if err := l.o.Ledger.FixStatus(ctx, m); err != nil {
		return Status{}, err
	}
	m.Problem = redact.Text{}
	err = l.reconcile(ctx, m)
	if throttled, ok := errors.AsType[*branch.Throttled](err); ok {
		err = &forge.Wait{Until: l.o.Now().Add(throttled.For)}
	}
	if wait, ok := errors.AsType[*forge.Wait](err); ok {
		m.NotBefore = wait.Until
	}
	// What needs no network is done, and the outcome is stored, even after the deadline.
	ctx = context.WithoutCancel(ctx)
	if err = errors.Join(err, l.endGraces(ctx)); err != nil {
		m.note(l.say(err))
	}
	return m.Status, errors.Join(err, l.o.Ledger.SaveFixStatus(ctx, m))
}

func (l *Lane) reconcile(ctx context.Context, m *memory) error {
	if m.waits(l.o.Now()) {
		return &forge.Wait{Until: m.NotBefore}
	}
	// A fault of the approval issue alone does not hold up what was approved some other way.
	issueErr := l.takeDecisions(ctx, m)
	if halts(issueErr) {
		return issueErr
	}
	all, err := l.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	need := l.needOf(m, all)
	if need == needNothing {
		return issueErr
	}
	m.Unfinished = true
	if err := l.o.Ledger.SaveFixStatus(ctx, m); err != nil {
		return err
	}
	for range maxRounds {
		r := &round{Lane: l, memory: m, need: need, proofs: map[string]proposal.Proof{}}
		if err = r.run(ctx); !errors.Is(err, errLookAgain) && !errors.Is(err, branch.ErrMoved) {
			m.note(r.notes...)
			break
		}
		need = needAll
	}
	if errors.Is(err, errIdle) {
		err = nil
	} else if err == nil {
		m.Unfetched = false
	}
	if err == nil {
		m.Unfinished, m.SyncedAt = false, l.o.Now()
	}
	return errors.Join(issueErr, err)
}

// halts reports whether an error forbids further requests to the forge.
func halts(err error) bool {
	_, limited := errors.AsType[*forge.Wait](err)
	return limited || errors.Is(err, forge.ErrRefused)
}

// offered reports whether a fix belongs on the branch, and underWay whether the branch has to be watched for it.
func offered(p proposal.Proposal) bool {
	return p.State == proposal.Approved || p.State == proposal.Pushed
}
func underWay(p proposal.Proposal) bool { return offered(p) || p.State == proposal.Withdrawing }

func (l *Lane) client() (*forge.Client, error) {
	return forge.New(l.o.Config.Forge, l.token(), l.o.Redactor)
}

// takeDecisions keeps the approval issue current, and records what was decided there.
func (l *Lane) takeDecisions(ctx context.Context, m *memory) error {
	if !l.hasForge() || !l.o.Config.Forge.ApprovalIssue {
		return nil
	}
	all, err := l.o.Ledger.Proposals(ctx)
	pending := slices.DeleteFunc(all, func(p proposal.Proposal) bool { return p.State != proposal.Pending })
	if err != nil || len(pending) == 0 && !m.Listing {
		return err
	}
	client, err := l.client()
	if err != nil {
		return err
	}
	m.Listing = true
	if err := l.o.Ledger.SaveFixStatus(ctx, m); err != nil {
		return err
	}
	client.Issue = m.Issue
	decisions, err := client.Decisions(ctx, pending)
	m.Issue = client.Issue
	if err != nil {
		return err
	}
	l.o.Log.Debug("read the approval issue", "pending", len(pending), "decisions", len(decisions))
	m.Listing = len(pending) > len(decisions)
	return l.decideAll(ctx, decisions)
}

func (l *Lane) decideAll(ctx context.Context, decisions []proposal.Decision) error {
	for _, d := range decisions {
		// The forge returns the approval of an unverified proposal only if the comment had the flag.
		switch p, err := Decide(ctx, l.o.Ledger, d, true); {
		case err == nil:
			l.o.Log.Info("decided on the forge", "proposal", p.ID, "state", p.State, "by", d.Who)
		case p.ID == "" || p.State == proposal.Pending: // otherwise someone has just decided it here
			return err
		}
	}
	return nil
}

// endGraces counts a merged fix as deployed from the moment that its grace period ended.
func (l *Lane) endGraces(ctx context.Context) error {
	all, err := l.o.Ledger.Proposals(ctx)
	for _, p := range all {
		if end := p.Changed.Add(l.o.Config.DeployGrace.Duration); p.State == proposal.Merged && !l.o.Now().Before(end) {
			if _, failed := l.move(ctx, p, proposal.Deployed, redact.Const("the grace period after its merge is over"), end); !errors.Is(failed, errLookAgain) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

// move records a step that no person decided. It gives way, with errLookAgain, to a decision made since p was read.
func (l *Lane) move(ctx context.Context, p proposal.Proposal, to proposal.State, why redact.Text, at time.Time) (proposal.Proposal, error) {
	d := proposal.Decision{Proposal: p.ID, State: to, Who: itself, Via: itself, Reason: why, At: at}
	moved, err := l.o.Ledger.Move(ctx, d, func(stored *proposal.Proposal) error {
		if stored.State != p.State {
			return errLookAgain
		}
		if stored.ID == "" {
			*stored = p
		}
		return nil
	})
	if err == nil {
		l.o.Log.Info(fmt.Sprintf("fix %.12s is %s", p.ID, to), "reason", why)
	}
	return moved, err
}

// maxProblem is how many bytes of an error are kept.
const maxProblem = 1000

func (l *Lane) say(err error) redact.Text {
	return l.o.Redactor.Text(err.Error()).OneLine().Clip(maxProblem)
}

func (m *memory) note(problems ...redact.Text) {
	m.Problem = redact.Join(append([]redact.Text{m.Problem}, problems...), "; ")
}
