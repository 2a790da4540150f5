package branch

import (
	"fmt"
	"io/fs"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// BaseFiles returns the files of the base branch without fetching: from the repository itself if it is a folder, and
// else as the clone last fetched them.
func BaseFiles(o Options) (fs.FS, error) {
	path, local := folderOf(o.Repository)
	if !local {
		tip, err := FetchedBase(o)
		if err != nil {
			return nil, err
		}
		clone, err := Open(o)
		if err != nil {
			return nil, err
		}
		return clone.Files(tip.Hash.String())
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
