package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// recordEnds records what became of the fixes in each pull request that has been merged or closed. Each end counts
// once, so that a fix which is approved anew is not taken for a part of the old pull request.
func (r *round) recordEnds(ctx context.Context) error {
	if r.open.Number != 0 && r.tips.Head == "" { // the forge has yet to notice
		if err := r.closePull(ctx, redact.Const("The branch was deleted.")); err != nil {
			return err
		}
		return errLookAgain
	}
	ended := map[int]bool{}
	for _, pull := range slices.Backward(r.recent()) {
		if pull.State == forge.Open {
			continue
		}
		merged := pull.State == forge.Merged
		ended[pull.Number] = merged
		// A closed one says nothing of fixes that another has taken over.
		if !r.unrecorded(pull) || !merged && r.open.Number != 0 {
			continue
		}
		if err := r.recordEnd(ctx, pull); err != nil {
			return err
		}
	}
	if maps.Equal(ended, r.state.Ended) {
		return nil
	}
	r.state.Ended = ended
	return r.o.Ledger.SaveFixStatus(ctx, r.state)
}

func (r *round) recordEnd(ctx context.Context, pull forge.PullRequest) error {
	merged, last := pull.State == forge.Merged, r.lastCommit(pull)
	if merged && last == "" {
		last = r.tips.Base
	}
	for _, p := range r.fixesWhere(func(p proposal.Proposal) bool { return p.Offered() || merged && mayBeMerged(p) }) {
		listed := p.State != proposal.Approved && slices.Contains(pull.Proposals, p.ID)
		in, err := r.contains(last, p, listed)
		if err == nil && (in || listed && (!merged || p.State == proposal.Pushed)) {
			end := r.outcomeOf(pull, in)
			r.fixes[p.ID], err = r.move(ctx, p, end.state, end.why, end.at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// outcome is what became of a fix.
type outcome struct {
	state report.FixState
	why   redact.Text
	at    time.Time
}

// outcomeOf says what a pull request's end means for one of its fixes, which may no longer have been in it.
func (r *round) outcomeOf(pull forge.PullRequest, in bool) outcome {
	switch {
	case pull.State != forge.Merged:
		return outcome{proposal.Closed, redact.Sprintf("pull request %d was closed unmerged", pull.Number), r.o.Now()}
	case in:
		return outcome{proposal.Merged, redact.Sprintf("pull request %d was merged", pull.Number), r.notAfterNow(pull.MergedAt)}
	}
	return outcome{proposal.Withdrawn, redact.Sprintf("pull request %d was merged without it", pull.Number), r.o.Now()}
}

// mayBeMerged reports whether a fix has been let out, and could turn up in the base.
func mayBeMerged(p proposal.Proposal) bool { return p.UnderWay() || p.State == proposal.Closed }

// recordBase notices the fixes that have reached the base some other way, such as by `git am`.
func (r *round) recordBase(ctx context.Context) error {
	for _, p := range r.fixesWhere(mayBeMerged) {
		in, err := r.contains(r.tips.Base, p, false)
		if err == nil && in {
			err = r.setState(ctx, p.ID, proposal.Merged, redact.Const("the base branch has its change"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordReverts notices the merged fixes that the base has lost again before they were deployed.
func (r *round) recordReverts(ctx context.Context) error {
	for _, p := range r.fixesWhere(func(p proposal.Proposal) bool { return p.State == proposal.Merged && !r.mergedElsewhere(p) }) {
		in, err := r.contains(r.tips.Base, p, true)
		if err == nil && !in {
			err = r.setState(ctx, p.ID, proposal.Withdrawn, redact.Const("it was merged, and then reverted on the base"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mergedElsewhere reports whether a person moved a fix's pull request to another branch than the base, and merged it there.
func (r *round) mergedElsewhere(p proposal.Proposal) bool {
	return slices.ContainsFunc(r.pulls, func(pull forge.PullRequest) bool {
		return pull.State == forge.Merged && pull.Into != r.tips.BaseName && slices.Contains(pull.Proposals, p.ID)
	})
}

// recordBranch is the only place where a fix becomes pushed or withdrawn: when it is seen to be so.
func (r *round) recordBranch(ctx context.Context) error {
	r.on = map[string]bool{}
	for _, p := range r.fixesWhere(func(p proposal.Proposal) bool { return p.UnderWay() || lastCommitOf(r.own, p.ID).Hash != "" }) {
		presumed, err := r.presumedOnBranch(p)
		if err != nil {
			return err
		}
		on, err := r.contains(r.tips.Head, p, presumed)
		on = on && !r.otherVersionStands(p)
		r.on[p.ID] = on
		switch {
		case err != nil:
		case on && p.State == proposal.Approved:
			err = r.setState(ctx, p.ID, proposal.Pushed, redact.Text{})
		case on && p.State == proposal.Closed && r.open.Number != 0:
			err = r.setState(ctx, p.ID, proposal.Pushed, redact.Sprintf("someone put it up again in pull request %d", r.open.Number))
		case !on && p.State == proposal.Withdrawing:
			err = r.setState(ctx, p.ID, proposal.Withdrawn, p.Reason)
		case !on && p.State == proposal.Pushed && r.tips.Head != "":
			err = r.setState(ctx, p.ID, proposal.Withdrawn, redact.Const("someone took it off the branch"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exact reports whether a sealed commit makes a fix's change and nothing else.
func (r *round) exact(c branch.Commit, p proposal.Proposal) (bool, error) {
	if !c.Sealed || c.Reverts {
		return false, nil
	}
	tree, err := r.treeWith(c.Parent, p)
	if isMisfit(err) {
		return false, nil
	}
	return tree == c.Tree, err
}

func (r *round) treeWith(parent string, p proposal.Proposal) (string, error) {
	files, err := r.repo.Files(parent)
	if err != nil {
		return "", err
	}
	changed, err := change.Apply(files, p.Change.Fix, p.Change.Test)
	if err != nil {
		return "", err
	}
	return r.repo.Tree(parent, changed)
}

// treeWithout prefers the edits of the fix's own commit, whose context makes them easier to find again.
func (r *round) treeWithout(parent string, p proposal.Proposal) (_ string, err error) {
	edits := slices.Concat(p.Change.Fix, p.Change.Test)
	files, err := r.repo.Files(parent)
	if err != nil {
		return "", err
	}
	changed, err := undo(files, edits)
	c := lastCommitOf(r.ahead, p.ID)
	if c.Sealed && !c.Reverts && !p.Change.IsInstruction() {
		if edits, readErr := editsOf(r.repo, c); readErr == nil {
			better, undoErr := undo(files, edits)
			if undoErr == nil {
				changed, err = better, nil
			}
		}
	}
	if err != nil {
		return "", err
	}
	return r.repo.Tree(parent, changed)
}
