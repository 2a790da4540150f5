package explain

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// codeRadius is how many lines are kept on each side of a frame.
	codeRadius = 25
	// maxCommits is how many commits are named, out of the newest maxWalked along the first parents.
	maxCommits, maxWalked = 8, 300
)

// Repository reads the fix lane's clone as it is. It never fetches or writes.
type Repository struct {
	Config   config.Fix
	StateDir string
	Redactor *redact.Redactor
}

// AddCode adds the source at a finding's top frames and the recent commits that touch it, if the frames are the
// repository's own. If that cannot be told, the context says so.
func (r Repository) AddCode(ctx context.Context, f finding.Finding, to *prompts.Context) {
	if r.Config.Repository == "" || f.Location == nil {
		return
	}
	switch err := r.addCode(ctx, f, to); {
	case errors.Is(err, branch.ErrNotFetched):
		to.Missing = append(to.Missing, redact.Const("the source (not fetched yet)"))
	case err != nil:
		to.Missing = append(to.Missing, redact.Const("the source or its commits (the clone cannot be read)"))
	}
}

func (r Repository) addCode(ctx context.Context, f finding.Finding, to *prompts.Context) error {
	options := reconcile.CloneIn(r.StateDir, r.Config)
	tip, err := branch.FetchedBase(options)
	if err != nil {
		return err
	}
	clone, err := branch.Open(options)
	if err != nil {
		return err
	}
	files, err := clone.Files(tip.Hash.String())
	if err != nil || !propose.Maps(files, f) {
		return err
	}
	var paths []string
	for _, at := range topFrames(files, f) {
		text, err := change.Read(files, at.file)
		// The file is redacted whole, so that a key block is masked whichever lines are shown.
		var masked strings.Builder
		if err != nil || r.Redactor.Filter(&masked, strings.NewReader(text)) != nil {
			continue
		}
		lines := strings.Split(strings.TrimRight(masked.String(), "\n"), "\n")
		if at.line < 1 || at.line > len(lines) {
			continue
		}
		from := max(at.line-1-codeRadius, 0)
		code := prompts.Code{Path: r.Redactor.Text(at.file), At: at.line - 1 - from, Line: at.line}
		for _, line := range lines[from:min(at.line+codeRadius, len(lines))] {
			code.Lines = append(code.Lines, r.Redactor.Text(strings.TrimRight(line, "\r")))
		}
		to.Code, paths = append(to.Code, code), append(paths, at.file)
	}
	to.Commits, err = r.commits(ctx, tip, paths)
	return err
}

// commits words the newest commits that changed any of the paths. It names no author.
func (r Repository) commits(ctx context.Context, commit *object.Commit, paths []string) ([]redact.Text, error) {
	var lines []redact.Text
	for walked := 0; len(paths) > 0 && walked < maxWalked && len(lines) < maxCommits && commit.NumParents() > 0; walked++ {
		parent, err := commit.Parent(0)
		if errors.Is(err, plumbing.ErrObjectNotFound) { // the edge of a shallow clone
			break
		} else if err = errors.Join(err, ctx.Err()); err != nil {
			return lines, err
		}
		if slices.ContainsFunc(paths, func(name string) bool { return blobOf(commit, name) != blobOf(parent, name) }) {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			lines = append(lines, r.Redactor.Text(commit.Committer.When.UTC().Format(time.DateOnly)+" "+commit.Hash.String()[:7]+" "+subject))
		}
		commit = parent
	}
	return lines, nil
}

// blobOf returns the zero hash for a file that a commit lacks.
func blobOf(commit *object.Commit, name string) plumbing.Hash {
	if tree, err := commit.Tree(); err == nil {
		if entry, err := tree.FindEntry(name); err == nil {
			return entry.Hash
		}
	}
	return plumbing.ZeroHash
}
