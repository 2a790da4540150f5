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
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// commitPassing commits fixes on top of start, and returns those that pass the tests together, as compared with base. If all
// together fail, they are added one at a time, and each that breaks something is sent back as stale. Those that a person
// approved in spite of a failure go on last and untested, so that no other fix is blamed for it.
func (r *round) commitPassing(ctx context.Context, base, start string, fixes []proposal.Proposal) ([]branch.Commit, error) {
	all, err := r.commitEach(ctx, start, fixes)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	if r.knownToFail(base, start) {
		return nil, nil
	}
	if proof, err := r.testCommit(ctx, base, tipOf(start, all)); err != nil || proof.Verified {
		return all, err
	}
	if ok, err := r.passesWithoutFixes(ctx, base, start); err != nil || !ok {
		return nil, err
	}
	var kept []branch.Commit
	var accepted []proposal.Proposal
	for _, c := range all {
		if r.fixes[c.Proposal].KnownToFail() {
			accepted = append(accepted, r.fixes[c.Proposal])
			continue
		}
		next, err := r.commitEach(ctx, tipOf(start, kept), []proposal.Proposal{r.fixes[c.Proposal]})
		if err != nil {
			return nil, err
		} else if len(next) == 0 {
			continue
		}
		proof, err := r.testCommit(ctx, base, next[0].Hash)
		if err == nil && !proof.Verified {
			next, err = nil, r.setState(ctx, c.Proposal, proposal.Stale, redact.Sprintf("it fails on the branch: %s", proof.Problem))
		}
		if err != nil {
			return nil, err
		}
		kept = append(kept, next...)
	}
	last, err := r.commitEach(ctx, tipOf(start, kept), accepted)
	return append(kept, last...), err
}

// commitEach commits each fix that can be. One that cannot is stale, unless only other people's commits are in its way.
func (r *round) commitEach(ctx context.Context, start string, fixes []proposal.Proposal) (commits []branch.Commit, err error) {
	for _, p := range fixes {
		parent := tipOf(start, commits)
		tree, err := r.approvedTree(ctx, parent, p)
		if isMisfit(err) && r.shared && r.fitsBase(ctx, p) {
			r.noteConflict(redact.Sprintf("fix %s fits the base but not the branch, which snagwatch may not rewrite: "+
				"merge the base into the branch, or merge the branch", r.shortID(p)))
			continue
		}
		if isMisfit(err) || errors.Is(err, errNotApproved) {
			if err := r.markStale(ctx, p, err); err != nil {
				return nil, err
			}
			continue
		} else if err != nil {
			return nil, err
		}
		c, err := r.commit(parent, tree, p, false)
		if err != nil {
			return nil, err
		}
		commits = append(commits, c)
	}
	return commits, nil
}

func (r *round) fitsBase(ctx context.Context, p proposal.Proposal) bool {
	_, err := r.approvedTree(ctx, r.tips.Base, p)
	return err == nil
}

// knownToFail is true while the branch is as it was when it failed by itself, which spares each cycle a test run.
func (r *round) knownToFail(base, start string) bool {
	c, _ := r.repo.Find(start)
	if start == base || c.Tree != r.state.Failing {
		return false
	}
	r.notes = append(r.notes, redact.Const("the branch fails its tests as it stands, so no fix is added: push a commit that mends it"))
	return true
}

// passesWithoutFixes makes sure that a failure is the fixes' own before any is sent back for it.
func (r *round) passesWithoutFixes(ctx context.Context, base, start string) (bool, error) {
	if start == base {
		return true, nil
	}
	if proof, err := r.testCommit(ctx, base, start); err != nil || proof.Verified {
		return err == nil, err
	}
	c, _ := r.repo.Find(start)
	r.state.Failing = c.Tree
	return !r.knownToFail(base, start), nil
}

// testCommit tests a commit against a base, once for each tree. A run that gives no verdict on the commit is an error.
func (r *round) testCommit(ctx context.Context, base, commit string) (report.Proof, error) {
	c, _ := r.repo.Find(commit)
	if proof, tested := r.proofs[c.Tree]; tested {
		return proof, nil
	}
	changed, err := r.repo.Changed(base, commit)
	if err != nil || len(changed) > 0 && !slices.ContainsFunc(changed, func(name string) bool { return !change.IsInstructions(name) }) {
		return report.Proof{Verified: err == nil}, err // only agents read these, and the project need have no tests
	}
	before, err := r.repo.Files(base)
	if err != nil {
		return report.Proof{}, err
	}
	after, err := r.repo.Files(commit)
	if err != nil {
		return report.Proof{}, err
	}
	proof, err := r.o.Test(ctx, base, before, after)
	// A run that the deadline cut short is no verdict on a fix.
	err = errors.Join(err, ctx.Err())
	if err != nil {
		return report.Proof{}, fmt.Errorf("test the fixes together: %w", err)
	}
	if proof.BaseFailed() {
		return report.Proof{}, fmt.Errorf("the base cannot be tested, so nothing is pushed: %s; see `snagwatch fix check`", proof.Problem)
	}
	if proof.Verified {
		r.o.Log.Info("the fixes pass together")
	} else {
		r.o.Log.Info("the fixes fail together", "problem", proof.Problem)
	}
	r.proofs[c.Tree] = proof
	return proof, nil
}
