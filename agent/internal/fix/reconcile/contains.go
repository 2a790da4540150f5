package reconcile

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

// contains reports whether a commit has a fix. Our own commits at its tip answer that; below anyone else's, the files do.
// If they show neither the fix nor the code as it was without it, or there is no commit, the answer is presumed.
func (r *round) contains(commit string, p proposal.Proposal, presumed bool) (bool, error) {
	if commit == "" {
		return presumed, nil
	}
	for c, _ := r.repo.Find(commit); c.Sealed; c, _ = r.repo.Find(c.Parent) {
		if c.Proposal != p.ID {
			continue
		}
		if exact, err := r.exact(c, p); err != nil || exact || c.Reverts {
			return exact, err
		}
		break
	}
	files, err := r.repo.Files(commit)
	if err != nil {
		return false, err
	}
	if held, err := hasChange(files, p.Change); err != nil || held || !presumed {
		return held, err
	}
	_, err = change.Apply(files, p.Change.Fix)
	if isMisfit(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return r.reworked(commit, files, p)
}

// reworked tells a fix that a person rewrote from one that was taken out, where its search text is there either way,
// as with an added guard. It compares the commit's files with those from before the fix. If none are at hand, the fix
// goes with its test.
func (r *round) reworked(commit string, files fs.FS, p proposal.Proposal) (bool, error) {
	reworked := mentions(files, p.Change) > 0
	for _, earlier := range r.before(commit, p) {
		_, held := r.repo.Find(earlier)
		if !held {
			continue
		}
		before, err := r.repo.Files(earlier)
		if err != nil {
			return false, err
		}
		differs, err := differsAt(before, files, p.Change)
		switch {
		case isMisfit(err):
		case err != nil || !differs:
			return false, err
		default:
			reworked = true
		}
	}
	return reworked, nil
}

// before returns commits that lack a fix which commit may have. Some may be empty, or not at hand.
func (r *round) before(commit string, p proposal.Proposal) []string {
	parentIn := func(tip string) string { return lastCommitOf(r.repo.FirstParents(tip, searchedCommits), p.ID).Parent }
	commits := []string{parentIn(commit), p.Base}
	for _, pull := range r.endedPulls() {
		if slices.Contains(pull.Proposals, p.ID) {
			commits = append(commits, parentIn(r.lastCommit(pull)))
		}
	}
	if commit == r.tips.Head && len(r.own) > 0 {
		commits = append(commits, r.fork)
	}
	return commits
}

// mentions counts the name of a change's test in the files that it goes in.
func mentions(files fs.FS, c proposal.Change) (count int) {
	for _, edit := range c.Test {
		if text, err := change.Read(files, edit.Path); err == nil && c.TestName != "" {
			count += strings.Count(text, c.TestName)
		}
	}
	return count
}

// differsAt reports whether someone has done in their own way what a change does to before: the lines at one of its
// places differ now, or its test is there and a file that it fixes differs.
func differsAt(before, now fs.FS, c proposal.Change) (bool, error) {
	fixed, err := change.Apply(before, c.Fix)
	if err != nil {
		return false, err
	}
	tested := mentions(now, c) > mentions(before, c)
	for path, after := range fixed {
		was, _ := change.Read(before, path) // a file that is not there reads as empty
		is, _ := change.Read(now, path)
		changed := func(e proposal.Edit) bool { return !strings.Contains(is, e.Search) }
		if was != is && (tested || slices.ContainsFunc(change.Between(path, was, string(after)), changed)) {
			return true, nil
		}
	}
	return false, nil
}

// presumedOnBranch reports whether a fix counts as on the branch if its files leave that open. A person who rewrites
// its commit may drop the trailers.
func (r *round) presumedOnBranch(p proposal.Proposal) (bool, error) {
	last := lastCommitOf(r.ahead, p.ID)
	if last.Hash != "" || p.State == proposal.Approved {
		return p.State != proposal.Approved && !last.Reverts, nil
	}
	if !slices.ContainsFunc(r.own, func(c branch.Commit) bool { return !c.Sealed }) {
		return false, nil
	}
	changed, err := r.repo.Changed(r.fork, r.tips.Head)
	return slices.ContainsFunc(p.Change.Fix, func(e proposal.Edit) bool { return slices.Contains(changed, e.Path) }), err
}
