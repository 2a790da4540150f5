package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxRounds is how often one sync looks at the repository. A push takes two: the second records and publishes it.
const maxRounds = 6

// errLookAgain ends a round whose view is out of date, through its own act or someone else's.
var errLookAgain = errors.New("the branch, its pull request or the decisions keep changing: the next sync goes on from here")

// Sync takes the decisions made on the forge, brings the branch and the pull request into line with the ledger, and then
// comments on what has gone wrong and on revisions that are done.
// It uses no network while there is nothing to follow, except once for a new state folder, which may replace a lost one.
//
// It stores the outcome, an error too, for [ledger.Ledger.FixBranch]. Until a rate limit ends, the error is a *forge.Wait.
// In a fleet, one host syncs at a time.
func (rc *Reconciler) Sync(ctx context.Context) error {
	return rc.o.Ledger.Holding(ctx, ledger.Branch, rc.sync)
}

func (rc *Reconciler) sync(ctx context.Context) error {
	unlock, err := rc.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	m := &syncState{Ended: map[int]bool{}}
	if err := rc.o.Ledger.FixStatus(ctx, m); err != nil {
		return err
	}
	m.Branch, err = rc.o.Ledger.FixBranch(ctx) // which also reads the keys of the first release
	if err != nil {
		return err
	}
	m.Problem = redact.Text{}
	err = rc.reconcile(ctx, m)
	if throttled, ok := errors.AsType[*branch.Throttled](err); ok {
		err = &forge.Wait{Until: rc.o.Now().Add(throttled.For)}
	}
	err = errors.Join(err, rc.listStale(context.WithoutCancel(ctx), m))
	if !blocksRequests(err) && ctx.Err() == nil {
		err = errors.Join(err, rc.tell(ctx, m))
	}
	if wait, ok := errors.AsType[*forge.Wait](err); ok {
		m.NotBefore = wait.Until
	}
	// What needs no network is done, and the outcome is stored, even after the deadline.
	ctx = context.WithoutCancel(ctx)
	err = errors.Join(err, rc.deployAfterGrace(ctx))
	if err != nil {
		m.note(rc.errorText(err))
	}
	return errors.Join(err, rc.o.Ledger.SaveFixStatus(ctx, m))
}

func (rc *Reconciler) reconcile(ctx context.Context, m *syncState) error {
	if m.rateLimited(rc.o.Now()) {
		return &forge.Wait{Until: m.NotBefore}
	}
	// A failure to read comments does not hold up what was approved some other way.
	issueErr := rc.takeDecisions(ctx, m)
	if blocksRequests(issueErr) {
		return issueErr
	}
	all, err := rc.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	scope := rc.scopeOf(m, all)
	if scope == scopeNone {
		return issueErr
	}
	m.Unfinished = true
	if err := rc.o.Ledger.SaveFixStatus(ctx, m); err != nil {
		return err
	}
	for range maxRounds {
		r := &round{Reconciler: rc, state: m, scope: scope, proofs: map[string]report.Proof{}}
		err = r.run(ctx)
		if !errors.Is(err, errLookAgain) && !errors.Is(err, branch.ErrMoved) {
			m.note(r.notes...)
			break
		}
		scope = scopeAll
	}
	if errors.Is(err, errIdle) {
		err = nil
	} else if err == nil {
		m.Unfetched = false
	}
	if err == nil {
		m.Unfinished = false
		m.SyncedAt = new(rc.o.Now())
	}
	return errors.Join(issueErr, err)
}

// blocksRequests reports whether an error forbids further requests to the forge.
func blocksRequests(err error) bool {
	_, limited := errors.AsType[*forge.Wait](err)
	return limited || errors.Is(err, forge.ErrRefused)
}

func (rc *Reconciler) client() (*forge.Client, error) {
	return forge.New(rc.o.Config.Forge, rc.token(), rc.o.Redactor)
}

// deployAfterGrace counts a merged fix as deployed from the moment that its grace period ended.
func (rc *Reconciler) deployAfterGrace(ctx context.Context) error {
	all, err := rc.o.Ledger.Proposals(ctx)
	for _, p := range all {
		end := p.Changed.Add(rc.o.Config.DeployGrace.Duration)
		if p.State != proposal.Merged || rc.o.Now().Before(end) {
			continue
		}
		_, failed := rc.move(ctx, p, proposal.Deployed, redact.Const("the grace period after its merge is over"), end)
		if !errors.Is(failed, errLookAgain) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// move records a step that no person decided. It gives way, with errLookAgain, to a decision made since p was read.
func (rc *Reconciler) move(ctx context.Context, p proposal.Proposal, to report.FixState, why redact.Text, at time.Time) (proposal.Proposal, error) {
	d := proposal.AutomaticMove(p.ID, to, why, at)
	moved, err := rc.o.Ledger.Move(ctx, d, func(stored *proposal.Proposal) error {
		if stored.State != p.State {
			return errLookAgain
		}
		if stored.ID == "" {
			*stored = p
		}
		return nil
	})
	if err == nil {
		rc.o.Log.Info(fmt.Sprintf("fix %.12s is %s", p.ID, to), "reason", why)
	}
	return moved, err
}

// maxProblem is how many bytes of an error are kept.
const maxProblem = 1000

func (rc *Reconciler) errorText(err error) redact.Text {
	return rc.o.Redactor.Text(err.Error()).OneLine().Clip(maxProblem)
}

func (m *syncState) note(problems ...redact.Text) {
	m.Problem = redact.Join(append([]redact.Text{m.Problem}, problems...), "; ")
}
