package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
)

var errNotApproved = errors.New("the ledger holds no approval of its exact change")

// push is the only way out. Commits must follow one another from start; with no start, the branch is deleted.
// Testing takes long, so all that the push rests on is read again first.
func (r *round) push(ctx context.Context, start string, commits []branch.Commit) error {
	if err := r.confirmPulls(ctx); err != nil {
		return err
	}
	all, err := r.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	tip := start
	for _, c := range commits {
		i := slices.IndexFunc(all, func(p proposal.Proposal) bool { return p.ID == c.Proposal })
		if i < 0 || all[i].State != r.fixes[c.Proposal].State {
			return errLookAgain
		}
		if err := r.checkCommit(ctx, tip, c.Hash, all[i]); err != nil {
			return fmt.Errorf("refuse to push commit %.12s: %w", c.Hash, err)
		}
		tip = c.Hash
	}
	r.o.Log.Debug("cleared the commits", "count", len(commits))
	// A host that stalls after this is stopped by the push itself, which moves the branch only from the head that it saw.
	if err := r.o.Ledger.ConfirmBranch(ctx); err != nil {
		return err
	}
	if err := r.repo.Push(ctx, r.tips.Head, tip); err != nil {
		return err
	}
	if tip == "" {
		r.o.Log.Info("deleted the fix branch", "from", r.tips.Head)
	} else {
		r.o.Log.Info("moved the fix branch", "from", r.tips.Head, "to", tip)
	}
	return errLookAgain
}

// checkCommit reads a commit back, and checks that it is one approved change or the undoing of one, and nothing else.
func (r *round) checkCommit(ctx context.Context, parent, hash string, p proposal.Proposal) (err error) {
	c, _ := r.repo.Find(hash)
	var tree string
	if c.Reverts && !p.Offered() {
		tree, err = r.treeWithout(parent, p)
	} else {
		tree, err = r.approvedTree(ctx, parent, p)
	}
	if err == nil && (!c.Sealed || c.Parent != parent || c.Proposal != p.ID || c.Tree != tree) {
		return errors.New("it is not the change that was approved")
	}
	return err
}

// approvedTree returns the tree that a fix makes of parent, if a person's approval of its hash stands and the policy allows
// it there.
func (r *round) approvedTree(ctx context.Context, parent string, p proposal.Proposal) (string, error) {
	log, err := r.o.Ledger.Audit(ctx, p.ID)
	if err != nil {
		return "", err
	}
	// Only these may follow an approval without ending it.
	log = slices.DeleteFunc(log, func(d report.Move) bool { return d.State == proposal.Pushed || d.State == proposal.Closed })
	if !p.Offered() || !p.Intact() || len(log) == 0 || log[len(log)-1].State != proposal.Approved {
		return "", errNotApproved
	}
	files, err := r.repo.Files(parent)
	if err != nil {
		return "", err
	}
	if err := change.Check(files, p.Change, r.o.Config.Policy, r.o.Redactor); err != nil {
		return "", err
	}
	return r.treeWith(parent, p)
}

// wasApproved reports whether a fix was ever approved or adopted. A commit that names any other is not our doing.
func (r *round) wasApproved(ctx context.Context, p proposal.Proposal) (bool, error) {
	log, err := r.o.Ledger.Audit(ctx, p.ID)
	return slices.ContainsFunc(log, func(d report.Move) bool { return d.State == proposal.Approved || d.State == proposal.Pushed }), err
}
