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
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// maxFrames get their source, with codeRadius lines on each side.
	maxFrames, codeRadius = 5, 25
	// maxCommits is how many commits are named, out of the newest maxWalked along the first parents.
	maxCommits, maxWalked = 8, 300
)

// Repository reads the fix lane's clones as they are. It never fetches or writes.
type Repository struct {
	Lanes    []config.Fix
	StateDir string
	Redactor *redact.Redactor
}

// AddCode offers look-ups in the best-fitting repository for a fault that a program wrote. It adds the source at the fault's top
// frames and the recent commits that touch it, if the frames are the repository's own. If that cannot be told, the
// context says so.
func (r Repository) AddCode(ctx context.Context, f finding.Finding, to *prompts.Context) {
	if len(r.Lanes) == 0 || !f.Kind.Is(finding.Fixable) {
		return
	}
	switch err := r.addCode(ctx, f, to); {
	case err == nil || f.Location == nil:
	case errors.Is(err, branch.ErrNotFetched):
		to.Missing = append(to.Missing, redact.Const("the source (not fetched yet)"))
	default:
		to.Missing = append(to.Missing, redact.Const("the source or its commits (the clone cannot be read)"))
	}
}

// open returns a repository's base as it was last fetched.
func (r Repository) open(lane config.Fix) (*locate.Repo, *object.Commit, error) {
	options := reconcile.CloneIn(r.StateDir, lane)
	tip, err := branch.FetchedBase(options)
	if err != nil {
		return nil, nil, err
	}
	clone, err := branch.Open(options)
	if err != nil {
		return nil, nil, err
	}
	files, err := clone.Files(tip.Hash.String())
	if err != nil {
		return nil, nil, err
	}
	repo, err := locate.Open(files, r.Redactor)
	return repo, tip, err
}

func (r Repository) addCode(ctx context.Context, f finding.Finding, to *prompts.Context) (err error) {
	var repos []*locate.Repo
	var tips []*object.Commit
	var unread error
	for _, lane := range r.Lanes {
		repo, tip, err := r.open(lane)
		if err != nil {
			unread = errors.Join(unread, err)
			continue
		}
		repos, tips = append(repos, repo), append(tips, tip)
	}
	if len(repos) == 0 {
		return unread
	}
	best := locate.Best(repos, f)
	repo, tip := repos[best], tips[best]
	var paths []string
	if f.Location != nil {
		for _, p := range repo.Places(f, to.Context) {
			if len(paths) < maxFrames && p.Certainty > locate.Guessed {
				to.Code, paths = append(to.Code, codeAt(repo.Shown(p.Path), p)), append(paths, p.Path)
			}
		}
	}
	near := append(slices.Clone(paths), ".")[0]
	to.InRepository = func(l prompts.Lookup) prompts.Found { return repo.LookUp(l, near) }
	if len(paths) == 0 {
		return unread // the source may be in one of those
	}
	to.Commits, err = r.commits(ctx, tip, paths)
	return err
}

func codeAt(file *prompts.File, p locate.Place) prompts.Code {
	from := max(p.Line-codeRadius, 1)
	code := prompts.Code{Path: file.Path, At: p.Line - from, Line: p.Line}
	if p.Certainty < locate.InFunction {
		code.Note = redact.Const("the marked line may not be the one that ran")
	}
	for line := from; line <= min(p.Line+codeRadius, file.Lines); line++ {
		code.Lines = append(code.Lines, file.Text.Lines(line, line))
	}
	return code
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
