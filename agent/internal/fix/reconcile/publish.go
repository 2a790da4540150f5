package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// publish tells of the fixes that are on the branch: in the pull request or, with no forge, in a patch file.
func (r *round) publish(ctx context.Context) error {
	fixes := r.fixesWhere(func(p proposal.Proposal) bool { return p.State == proposal.Pushed })
	r.state.Name, r.state.Patch, r.state.Fetch = redact.Text{}, redact.Text{}, redact.Text{}
	r.state.setTroubles(report.Conflict, r.o.Now(), r.conflicts...)
	if len(fixes) > 0 {
		r.state.Name = r.o.Redactor.Text(r.clone.Branch)
	}
	if r.forge == nil {
		r.setPull(forge.PullRequest{})
		return r.writePatch(fixes)
	}
	if r.open.Number == 0 && (len(fixes) == 0 || r.held) {
		return nil
	}
	if len(fixes) == 0 {
		r.notes = append(r.notes, redact.Sprintf("pull request %d has no fix left in it, and stays open for the other commits there: "+
			"merge it or close it", r.open.Number))
	}
	if err := r.confirmPulls(ctx); err != nil { // or one that has just been closed would be opened anew
		return err
	}
	declined := r.fixesWhere(func(p proposal.Proposal) bool { return p.State == proposal.Rejected || p.State == proposal.Withdrawn })
	pull, err := r.forge.Publish(ctx, r.tips.BaseName, r.clone.Branch, fixes, declined...)
	if err != nil {
		return err
	}
	r.o.Log.Debug("published the pull request", "number", pull.Number)
	r.setPull(pull)
	var failed []redact.Text
	r.state.Checks, failed, err = r.forge.Checks(ctx, r.tips.Head)
	if _, limited := errors.AsType[*forge.Wait](err); limited {
		return err
	}
	if err != nil {
		r.notes = append(r.notes, r.errorText(err))
		return nil
	}
	r.listFailedChecks(failed)
	return nil
}

// setPull puts the open pull request, or the zero one, in the status.
func (r *round) setPull(pull forge.PullRequest) {
	if pull.Number != r.state.Number {
		r.state.Checks = ""
		r.state.setTroubles(report.FailedCheck, r.o.Now())
	}
	r.state.LastPull = cmp.Or(pull.Number, r.state.LastPull)
	r.state.Number, r.state.PullRequest = pull.Number, r.o.Redactor.Text(pull.URL)
}

func (r *round) closePull(ctx context.Context, why redact.Text) error {
	if err := r.confirmPulls(ctx); err != nil {
		return err
	}
	if err := r.forge.Close(ctx, r.open.Number, why); err != nil {
		return err
	}
	r.o.Log.Info("closed the pull request", "number", r.open.Number, "reason", why)
	return nil
}

// closeEmpty closes a pull request that has nothing left to offer.
func (r *round) closeEmpty(ctx context.Context) error {
	if err := r.closePull(ctx, redact.Const("No fix is left on this branch. The next one opens a new pull request.")); err != nil {
		return err
	}
	return errLookAgain
}

// writePatch keeps a mailbox of the fixes' own commits, or removes it when there are none.
func (r *round) writePatch(fixes []proposal.Proposal) error {
	var commits []branch.Commit
	for _, p := range fixes {
		c := lastCommitOf(r.own, p.ID)
		if c.Hash != "" && !c.Reverts {
			commits = append(commits, c)
		}
	}
	path := filepath.Join(r.dir, patchFile)
	if len(commits) == 0 {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("remove the old patch: %w", err)
		}
		return nil
	}
	mailbox, err := r.repo.Patch(commits)
	if err != nil {
		return err
	}
	err = os.WriteFile(path+".new", mailbox, 0o600)
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		return fmt.Errorf("write the patch: %w", err)
	}
	from := r.clone.Repository
	if r.repo.Private() {
		from = r.clone.Dir
	}
	r.state.Patch = r.o.Redactor.Text(path)
	r.state.Fetch = r.o.Redactor.Text(shellquote.Join("git", "fetch", from, r.clone.Branch))
	return nil
}
