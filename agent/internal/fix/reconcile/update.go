package reconcile

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// update makes the branch hold the offered fixes and no other. After a push it ends the round with errLookAgain.
func (r *round) update(ctx context.Context) error {
	unwanted, err := r.unwanted(ctx)
	if err != nil {
		return err
	}
	overlap, err := r.overlap()
	if err != nil {
		return err
	}
	ours, err := r.allOurs(ctx)
	if err != nil {
		return err
	}
	wanted := r.fixesWhere(proposal.Proposal.Offered)
	// The branch of a closed pull request is left as it is until it is needed, so that a person can reopen that.
	if len(wanted) == 0 && r.open.Number == 0 && !slices.ContainsFunc(unwanted, mustComeOff) {
		return nil
	}
	if r.dropped != "" && ours {
		return r.rebuildWithoutDropped(ctx, wanted)
	}
	if r.dropped != "" {
		return r.blockMerge(ctx)
	}
	r.shared = !ours
	if r.shared {
		return r.extend(ctx, unwanted, overlap)
	}
	if len(wanted) > 0 && len(wanted) == len(r.ahead) && len(r.missing()) == 0 && len(overlap) == 0 {
		return nil
	}
	return r.rebuild(ctx, wanted)
}

func mustComeOff(p proposal.Proposal) bool {
	return p.State == proposal.Withdrawing || p.State == proposal.Stale
}

func (r *round) missing() []proposal.Proposal {
	return r.fixesWhere(func(p proposal.Proposal) bool { return p.Offered() && !r.on[p.ID] })
}

// unwanted returns the fixes that we put on the branch and that have to come off.
func (r *round) unwanted(ctx context.Context) (fixes []proposal.Proposal, err error) {
	for _, p := range r.fixesWhere(func(p proposal.Proposal) bool {
		return r.on[p.ID] && !p.Offered() && p.State != proposal.Merged && p.State != proposal.Deployed
	}) {
		pushed, err := r.wasApproved(ctx, p)
		if err != nil {
			return nil, err
		}
		// A person may put a withdrawn fix back as a commit of their own.
		if pushed && (p.State != proposal.Withdrawn || lastCommitOf(r.own, p.ID).Sealed) {
			fixes = append(fixes, p)
		}
	}
	return fixes, nil
}

// overlap returns the files that the branch changes and the base has since changed too. Every conflict is among them.
func (r *round) overlap() ([]string, error) {
	if r.tips.Head == "" || r.fork == r.tips.Base {
		return nil, nil
	}
	ours, err := r.repo.Changed(r.fork, r.tips.Head)
	if err != nil {
		return nil, err
	}
	theirs, err := r.repo.Changed(r.fork, r.tips.Base)
	return slices.DeleteFunc(slices.Clone(ours), func(path string) bool { return !slices.Contains(theirs, path) }), err
}

// allOurs reports whether the branch may be rewritten: each of its commits can be made again from the ledger.
func (r *round) allOurs(ctx context.Context) (bool, error) {
	for _, c := range r.own {
		p := r.fixes[c.Proposal]
		if !p.Intact() {
			return false, nil
		}
		if exact, err := r.exact(c, p); err != nil || !exact {
			return false, err
		}
		if approved, err := r.wasApproved(ctx, p); err != nil || !approved {
			return false, err
		}
	}
	return true, nil
}

// rebuild replays the fixes on the base.
func (r *round) rebuild(ctx context.Context, wanted []proposal.Proposal) error {
	commits, err := r.commitPassing(ctx, r.tips.Base, r.tips.Base, wanted)
	if err != nil {
		return err
	}
	return r.replace(ctx, commits)
}

// replace makes the branch these commits on the base. With none, the pull request is closed and the branch deleted.
func (r *round) replace(ctx context.Context, commits []branch.Commit) error {
	switch {
	case len(commits) > 0:
		return r.push(ctx, r.tips.Base, commits)
	case r.open.Number != 0:
		return r.closeEmpty(ctx)
	case r.tips.Head == "":
		return nil
	}
	return r.push(ctx, "", nil)
}

// extend only adds commits, because the branch holds someone else's.
func (r *round) extend(ctx context.Context, unwanted []proposal.Proposal, overlap []string) error {
	if len(overlap) > 0 {
		if err := r.markConflictsStale(ctx); err != nil {
			return err
		}
		if err := r.noteBaseConflicts(overlap); err != nil {
			return err
		}
	}
	commits, stuck, err := r.revertAll(unwanted)
	if err != nil {
		return err
	}
	if stuck && r.open.Number == 0 { // a new pull request would offer what was turned down
		r.held = true
		return nil
	}
	added, err := r.commitPassing(ctx, r.fork, tipOf(r.tips.Head, commits), r.missing())
	if err != nil {
		return err
	}
	if len(added) == 0 && len(commits) > 0 { // a withdrawal goes out whatever the tests say, and also if they cannot run
		if _, err := r.testCommit(ctx, r.fork, commits[len(commits)-1].Hash); err != nil {
			r.o.Log.Warn("the reverts go out untested", "reason", r.errorText(err))
		}
	}
	commits = append(commits, added...)
	if len(commits) > 0 {
		return r.push(ctx, r.tips.Head, commits)
	}
	if r.open.Number != 0 && !stuck && len(r.fixesWhere(proposal.Proposal.Offered)) == 0 && r.onlyReverted() {
		return r.closeEmpty(ctx)
	}
	return nil
}

// onlyReverted reports whether the branch's commits come to nothing.
func (r *round) onlyReverted() bool {
	head, _ := r.repo.Find(r.tips.Head)
	fork, _ := r.repo.Find(r.fork)
	return head.Tree == fork.Tree
}

// markConflictsStale marks as stale the pushed fixes that no longer apply to the base, unless a person has reworked them.
func (r *round) markConflictsStale(ctx context.Context) error {
	var again error
	for _, p := range r.fixesWhere(func(p proposal.Proposal) bool { return p.State == proposal.Pushed }) {
		_, onFork := r.treeWith(r.fork, p)
		_, onBase := r.treeWith(r.tips.Base, p)
		_, undone := r.treeWithout(r.tips.Head, p)
		if onFork == nil && undone == nil && isMisfit(onBase) {
			if err := r.markStale(ctx, p, onBase); err != nil {
				return err
			}
			again = errLookAgain
		}
	}
	return again
}

func (r *round) markStale(ctx context.Context, p proposal.Proposal, why error) error {
	return r.setState(ctx, p.ID, proposal.Stale, r.errorText(why))
}

// revertAll reverts fixes, newest first. It is stuck on one whose lines a person has changed since.
func (r *round) revertAll(fixes []proposal.Proposal) (commits []branch.Commit, stuck bool, err error) {
	for _, p := range slices.Backward(fixes) {
		parent := tipOf(r.tips.Head, commits)
		tree, err := r.treeWithout(parent, p)
		if isMisfit(err) {
			r.noteConflict(redact.Sprintf("fix %s is %s, but someone has changed its lines on the branch: take it out by hand",
				r.shortID(p), r.o.Redactor.Text(string(p.State))))
			stuck = true
			continue
		} else if err != nil {
			return nil, false, err
		}
		c, err := r.commit(parent, tree, p, true)
		if err != nil {
			return nil, false, err
		}
		commits = append(commits, c)
	}
	return commits, stuck, nil
}

func tipOf(start string, commits []branch.Commit) string {
	if len(commits) == 0 {
		return start
	}
	return commits[len(commits)-1].Hash
}

// commit returns the branch's own commit if that is the same one, so that adding a fix is a fast-forward.
func (r *round) commit(parent, tree string, p proposal.Proposal, reverts bool) (branch.Commit, error) {
	c := lastCommitOf(r.own, p.ID)
	if c.Sealed && c.Parent == parent && c.Tree == tree {
		return c, nil
	}
	draft, err := r.committer.draft(p, reverts, r.o.Now())
	if err != nil {
		return branch.Commit{}, err
	}
	draft.Parent, draft.Tree, draft.Base = parent, tree, r.tips.Base
	if r.shared {
		draft.Base = r.fork
	}
	return r.repo.Commit(draft)
}
