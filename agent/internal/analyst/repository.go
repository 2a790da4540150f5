package analyst

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// maxFrames is how many frames get their source, and codeRadius how many lines on each side are kept.
	maxFrames, codeRadius = 3, 25
	// maxCommits is how many commits are named, out of the newest maxWalked along the first parents.
	maxCommits, maxWalked = 8, 300
	// fetchedBranches is where the fix lane's clone keeps the branches that it has fetched.
	fetchedBranches = "refs/fetched/heads/"
)

var (
	errNoClone = errors.New("the repository has not been fetched")
	// framePlace matches FILE:LINE, FILE:line LINE and Python's "FILE", line LINE.
	framePlace = lazy.MustCompile(`([^\s"'()\[=]+\.\w+)(?::|:line |", line )(\d+)`)
)

// Repository reads the fix lane's clone as it is. It never fetches or writes.
type Repository struct {
	Config   config.Fix
	StateDir string
	Redactor *redact.Redactor
}

func (r Repository) dir() string { return filepath.Join(r.StateDir, "fix", "repository.git") }

// AddCode adds the source at a finding's top frames and the recent commits that touch it, if the frames are the
// repository's own. If that cannot be told, the context says so.
func (r Repository) AddCode(ctx context.Context, f finding.Finding, to *prompts.Context) {
	if r.Config.Repository == "" || f.Location == nil {
		return
	}
	switch err := r.addCode(ctx, f, to); {
	case errors.Is(err, errNoClone):
		to.Missing = append(to.Missing, redact.Const("the source (not fetched yet)"))
	case err != nil:
		to.Missing = append(to.Missing, redact.Const("the source or its commits (the clone cannot be read)"))
	}
}

func (r Repository) addCode(ctx context.Context, f finding.Finding, to *prompts.Context) error {
	tip, err := r.base()
	if err != nil {
		return err
	}
	clone, err := branch.Open(branch.Options{Dir: r.dir(), Repository: r.Config.Repository, Base: r.Config.Base, Branch: r.Config.Branch})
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

// base returns the base branch's commit. If the config names none, it is the newest of the fetched branches but ours.
func (r Repository) base() (*object.Commit, error) {
	clone, err := git.PlainOpen(r.dir())
	if errors.Is(err, git.ErrRepositoryNotExists) {
		return nil, errNoClone
	} else if err != nil {
		return nil, err
	}
	refs, err := clone.References()
	if err != nil {
		return nil, err
	}
	var tip *object.Commit
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		name, fetched := strings.CutPrefix(ref.Name().String(), fetchedBranches)
		if !fetched || name == r.Config.Branch || r.Config.Base != "" && name != r.Config.Base {
			return nil
		}
		commit, err := clone.CommitObject(ref.Hash())
		if err == nil && (tip == nil || commit.Committer.When.After(tip.Committer.When)) {
			tip = commit
		}
		return err
	})
	if err == nil && tip == nil {
		err = errNoClone
	}
	return tip, err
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

type frame struct {
	file string
	line int
}

// topFrames returns the finding's location and the frames that called it, as tracked files.
func topFrames(files fs.FS, f finding.Finding) []frame {
	var named []frame
	// The newest trace is the likeliest to be of the present source.
	for _, evidence := range f.Evidence[max(len(f.Evidence)-1, 0):] {
		for _, match := range framePlace.FindAllStringSubmatch(evidence.Text.String(), -1) {
			line, _ := strconv.Atoi(match[2]) // one that overflows is in no file
			named = append(named, frame{match[1], line})
		}
	}
	top := frame{f.Location.File.String(), f.Location.Line}
	if path.Ext(top.file) == ".py" {
		slices.Reverse(named)
	}
	var sources []string
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is not shown
		if err == nil && entry.IsDir() && change.IsVendored(name+"/") {
			return fs.SkipDir
		} else if err == nil && entry.Type().IsRegular() && change.IsSource(name) {
			sources = append(sources, name)
		}
		return nil
	})
	var frames []frame
	for _, at := range append([]frame{top}, named...) {
		if at.file = tracked(sources, at.file); at.file != "" && len(frames) < maxFrames && !slices.Contains(frames, at) {
			frames = append(frames, at)
		}
	}
	return frames
}

// tracked returns the longest source that a frame's path ends in, or else the only one that ends in that path, or "".
func tracked(sources []string, file string) (longest string) {
	file = "/" + strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "./")
	var deeper []string
	for _, name := range sources {
		if strings.HasSuffix(file, "/"+name) && len(name) > len(longest) {
			longest = name
		} else if strings.HasSuffix(name, file) {
			deeper = append(deeper, name)
		}
	}
	if longest == "" && len(deeper) == 1 {
		return deeper[0]
	}
	return longest
}
