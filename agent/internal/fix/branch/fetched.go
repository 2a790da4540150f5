package branch

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// ErrNotFetched means that there is no clone yet, or no base branch in it.
var ErrNotFetched = errors.New("the repository has not been fetched")

// FetchedBase returns the base branch's commit as it was last fetched, and neither fetches nor writes. If the options name
// no base, it is the newest of the fetched branches but ours.
func FetchedBase(o Options) (*object.Commit, error) {
	clone, err := git.PlainOpen(o.Dir)
	if errors.Is(err, git.ErrRepositoryNotExists) {
		return nil, ErrNotFetched
	} else if err != nil {
		return nil, err
	}
	r, err := attach(o, osfs.New(o.Dir))
	if err != nil {
		return nil, err
	}
	refs, err := clone.References()
	if err != nil {
		return nil, err
	}
	var tip *object.Commit
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		name, fetched := strings.CutPrefix(ref.Name().String(), tracking("refs/heads/").String())
		if !fetched || name == o.Branch || o.Base != "" && name != o.Base {
			return nil
		}
		commit, err := object.GetCommit(r.store, ref.Hash())
		if err == nil && (tip == nil || commit.Committer.When.After(tip.Committer.When)) {
			tip = commit
		}
		return err
	})
	if err == nil && tip == nil {
		err = ErrNotFetched
	}
	return tip, err
}

// FilesAtHand returns a commit's files if no fetch is needed: from a folder, or from what the clone holds. Failing
// that, it returns those of the base as it was last fetched. It writes nothing.
func FilesAtHand(o Options, commit string) (fs.FS, error) {
	r, err := attach(o, osfs.New(o.Dir))
	if err != nil {
		return nil, err
	}
	if _, held := r.Find(commit); !held {
		last, err := FetchedBase(o)
		if err != nil {
			return nil, err
		}
		commit = last.Hash.String()
	}
	return r.Files(commit)
}

// BaseFiles returns the files of the base branch without fetching: from the repository itself if it is a folder, and
// else as the clone last fetched them.
func BaseFiles(o Options) (fs.FS, error) {
	path, local := folderOf(o.Repository)
	if !local {
		return FilesAtHand(o, "")
	}
	source, err := openFolder(path, packStore{})
	if err != nil {
		return nil, err
	}
	name := plumbing.HEAD
	if o.Base != "" {
		name = plumbing.NewBranchReferenceName(o.Base)
	}
	tip, err := storer.ResolveReference(source.store, name)
	if err != nil {
		return nil, fmt.Errorf("find %s in %s: %w", name.Short(), path, err)
	}
	return (&Repo{store: source.store}).Files(tip.Hash().String())
}
