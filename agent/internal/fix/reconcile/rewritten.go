package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// compare finds the branch's own commits, and whether it stands on any that a force push has dropped from the base.
// Those look like a person's, so they are told by what the base is known to have held: see [round.formerBases].
func (r *round) compare(ctx context.Context) error {
	r.fork = r.tips.Base
	if r.tips.Head == "" {
		r.state.Bases = []string{r.tips.Base}
		return nil
	}
	former := r.formerBases()
	d, err := r.repo.Ahead(ctx, r.tips.Head, r.tips.Base, former...)
	if err != nil {
		return err
	}
	r.ahead, r.own, r.fork = d.Commits, d.Commits, d.Forks[0]
	for _, fork := range d.Forks {
		kept, err := r.repo.Contains(ctx, r.tips.Base, fork)
		if err != nil {
			return err
		}
		if !kept {
			r.dropped = fork
			break
		}
	}
	r.state.Bases = slices.Compact(append([]string{r.tips.Base}, d.Forks...))
	merged := r.lastCommit(newest(r.pulls, forge.Merged))
	if merged != "" {
		d, err = r.repo.Ahead(ctx, r.tips.Head, r.tips.Base, append(former, merged)...)
		r.own = d.Commits
	}
	return err
}

// formerBases returns commits that the base has held. Each of our commits names one more, which outlasts the state folder.
func (r *round) formerBases() []string {
	former := append([]string{r.tips.LastBase}, r.state.Bases...)
	for _, p := range r.fixes {
		if p.Intact() && p.UnderWay() {
			former = append(former, p.Base)
		}
	}
	return former
}

// blockMerge keeps a branch from being merged that would bring dropped commits back and that we may not rewrite. No
// commit on top could help, as a merge restores history too. Its fixes stay pushed, for the next pull request.
func (r *round) blockMerge(ctx context.Context) error {
	hash, name := r.o.Redactor.Text(r.dropped[:12]), r.o.Redactor.Text(r.clone.Branch)
	why := redact.Sprintf("the base was rewritten and no longer has commit %s, which a merge of this branch would bring back. "+
		"The branch has commits that snagwatch may not rewrite, so run: git rebase --onto %s %s %s (on an up-to-date clone), and force-push it. "+
		"Or delete the branch", hash, r.o.Redactor.Text(r.tips.BaseName), hash, name)
	if r.open.Number == 0 {
		r.held = true
		r.notes = append(r.notes, why)
		return nil
	}
	return r.closeKeepingFixes(ctx, redact.Sprintf("%s. A new pull request then opens by itself.", why))
}

// rebuildWithoutDropped moves a branch that is all ours off the dropped commits. If the fixes cannot be replayed now, as when
// the base cannot be tested, the branch is deleted all the same, and they go out with a later sync.
func (r *round) rebuildWithoutDropped(ctx context.Context, wanted []proposal.Proposal) error {
	r.o.Log.Info("the base was rewritten, so the branch is built anew", "dropped", r.dropped)
	commits, err := r.commitPassing(ctx, r.tips.Base, r.tips.Base, wanted)
	if err == nil {
		return r.replace(ctx, commits)
	}
	if ctx.Err() != nil || errors.Is(err, errLookAgain) {
		r.notes = append(r.notes, redact.Const("the base was rewritten, and the branch still has what it dropped: do not merge it yet"))
		return err
	}
	if r.open.Number != 0 {
		return r.closeKeepingFixes(ctx, redact.Const("the base was rewritten, and a merge would bring back what it dropped. "+
			"A new pull request opens once the fixes can be tested on the new base."))
	}
	return r.push(ctx, "", nil)
}

// closeKeepingFixes closes the pull request with its end counted as recorded, so that its fixes stay as they are.
func (r *round) closeKeepingFixes(ctx context.Context, why redact.Text) error {
	r.state.Ended[r.open.Number] = false
	if err := r.o.Ledger.SaveFixStatus(ctx, r.state); err != nil {
		return err
	}
	if err := r.closePull(ctx, why); err != nil {
		return err
	}
	return errLookAgain
}
