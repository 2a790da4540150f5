package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// recoveredPulls is how many of the branch's newest pull requests are searched for fixes that the ledger lacks.
	recoveredPulls = 100
	// searchedCommits is how far the first parents of a commit are searched for that of a fix.
	searchedCommits = 600
)

// recoverFixes records the fixes that the ledger has never heard of, as after the loss of a state folder. A commit gives a
// fix's finding and change, and a description the rest. The approval cannot be checked against the exact change, so
// such a fix is kept and listed but never pushed again: see [proposal.Proposal.Intact].
func (r *round) recoverFixes(ctx context.Context) error {
	if err := r.recoverBranch(ctx); err != nil {
		return err
	}
	for _, pull := range r.endedPulls() {
		if err := r.recoverPull(ctx, pull); err != nil {
			return err
		}
	}
	if err := r.recoverDeclined(ctx); err != nil {
		return err
	}
	if r.state.fetched() {
		return nil
	}
	return r.recoverBase(ctx)
}

// endedPulls returns those that are worth a fetch: the recent ones, and any that lists a fix which the ledger lacks.
func (r *round) endedPulls() (ended []forge.PullRequest) {
	for i, pull := range r.pulls[:min(len(r.pulls), recoveredPulls)] {
		if pull.State != forge.Open && (i < recentPulls || slices.ContainsFunc(pull.Proposals, r.unknown)) {
			ended = append(ended, pull)
		}
	}
	return ended
}

// unknown reports whether the ledger lacks a fix. One of another repository may turn up here, as in a fork.
func (r *round) unknown(id string) bool { return r.fixes[id].ID == "" && !r.elsewhere[id] }

// recoverBranch takes a commit that is not sealed for a fix only if the open pull request lists it.
func (r *round) recoverBranch(ctx context.Context) error {
	listed := func(c branch.Commit) bool { return c.Sealed || slices.Contains(r.open.Proposals, c.Proposal) }
	return r.recoverAmong(ctx, r.ahead, listed, func(proposal.Proposal, branch.Commit) (outcome, error) {
		return outcome{proposal.Pushed, redact.Const("found on the branch"), r.o.Now()}, nil
	})
}

func (r *round) recoverPull(ctx context.Context, pull forge.PullRequest) error {
	if !slices.ContainsFunc(pull.Proposals, r.unknown) {
		return nil
	}
	last := r.lastCommit(pull)
	commits := r.repo.FirstParents(last, searchedCommits)
	listed := func(c branch.Commit) bool {
		return slices.Contains(pull.Proposals, c.Proposal) || c.Sealed && lastCommitOf(commits, c.Proposal).Reverts
	}
	return r.recoverAmong(ctx, commits, listed, func(p proposal.Proposal, _ branch.Commit) (outcome, error) {
		in, err := r.contains(last, p, true)
		return r.outcomeOf(pull, in), err
	})
}

// recoverDeclined records the fixes that left no commit, so that their findings get no other unasked.
func (r *round) recoverDeclined(ctx context.Context) error {
	for _, pull := range r.pulls {
		for _, p := range pull.Declined {
			if !r.unknown(p.ID) {
				continue
			}
			p.Title, p.Proof = redact.Const("A fix that was declined earlier"), lostProof
			r.fixes[p.ID] = p
			if err := r.setState(ctx, p.ID, proposal.Rejected, redact.Sprintf("pull request %d remembers it as declined", pull.Number)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recoverBase finds the fixes that reached the base with their trailers, as by `git am`.
func (r *round) recoverBase(ctx context.Context) error {
	commits := r.repo.FirstParents(r.tips.Base, searchedCommits)
	return r.recoverAmong(ctx, commits, func(branch.Commit) bool { return true }, func(_ proposal.Proposal, c branch.Commit) (outcome, error) {
		return outcome{proposal.Merged, redact.Const("found in the base"), r.notAfterNow(c.At)}, nil
	})
}

// recoverAmong records each unknown fix that one of the chosen commits adds. It is withdrawn if a later commit reverts
// it, and otherwise as judge says.
func (r *round) recoverAmong(
	ctx context.Context, commits []branch.Commit, chosen func(branch.Commit) bool, judge func(proposal.Proposal, branch.Commit) (outcome, error),
) error {
	for _, c := range slices.Backward(commits) {
		if len(c.Proposal) != proposal.IDLength || c.Reverts || !r.unknown(c.Proposal) || !chosen(c) {
			continue
		}
		_, held := r.repo.Find(c.Parent)
		if !held {
			continue
		}
		p, err := r.recovered(c)
		if isMisfit(err) {
			continue // no fix looks like this, so it is someone's own commit
		} else if err != nil {
			return err
		}
		end, err := judge(p, c)
		if err != nil {
			return err
		}
		if lastCommitOf(commits, p.ID).Reverts {
			end = outcome{proposal.Withdrawn, redact.Const("it was found reverted"), r.o.Now()}
		}
		r.fixes[p.ID], err = r.move(ctx, p, end.state, end.why, end.at)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) recovered(c branch.Commit) (proposal.Proposal, error) {
	edits, err := editsOf(r.repo, c)
	if err != nil {
		return proposal.Proposal{}, err
	}
	for _, edit := range edits { // edits are stored as they are
		text := edit.Search + "\n" + edit.Replace
		if len(r.o.Redactor.Secrets([]byte(text))) > 0 {
			return proposal.Proposal{}, &change.Refusal{Path: edit.Path, Reason: "it holds a secret"}
		}
	}
	parent, err := r.repo.Files(c.Parent)
	if err != nil {
		return proposal.Proposal{}, err
	}
	files, err := change.Apply(parent, edits)
	p := r.described(c)
	p.Finding, p.Change, p.Diff = c.Finding, proposal.Change{Fix: edits}, r.o.Redactor.Diff(change.Diff(parent, files))
	return p, err
}

// described returns what the newest description that tells of a commit's fix says, or else the little that the commit does.
func (r *round) described(c branch.Commit) proposal.Proposal {
	for _, pull := range r.pulls {
		if !slices.Contains(pull.Proposals, c.Proposal) {
			continue
		}
		if p, ok := r.forge.Described(pull)[c.Proposal]; ok {
			return p
		}
	}
	return proposal.Proposal{ID: c.Proposal, Title: r.o.Redactor.Text(c.Subject).Clip(maxMessageField), Base: c.Parent, Proof: lostProof}
}

var lostProof = report.Proof{Lost: true, Problem: redact.Const("it was recovered with no record of its proof or its approval")}

// notAfterNow returns a time that a forge or a commit gave, or now if that is zero or lies ahead.
func (r *round) notAfterNow(at time.Time) time.Time {
	now := r.o.Now()
	if at.IsZero() || at.After(now) {
		return now
	}
	return at
}
