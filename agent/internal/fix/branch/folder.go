package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage"
)

// deltaWindow is git's own default.
const deltaWindow = 10

func folderOf(repository string) (path string, local bool) {
	address, err := transport.NewEndpoint(repository)
	if err != nil {
		return "", false
	}
	return address.Path, address.Protocol == "file"
}

// folder is a repository on this machine. go-git's own transport for one runs the git program, and its built-in
// server ignores a lease, so objects are copied directly.
type folder struct {
	path         string
	bare         bool
	store, clone storage.Storer
}

func openFolder(path string, clone storage.Storer) (*folder, error) {
	source, err := git.PlainOpenWithOptions(path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, fmt.Errorf("open the repository %s: %w; set fix.repository to the top folder of a git repository, or to its URL", path, err)
	}
	settings, err := source.Config()
	if err != nil {
		return nil, fmt.Errorf("read the settings of %s: %w", path, err)
	}
	// A checkout's .git folder has no worktree either, and a bare repository's linked worktree shares its settings.
	_, err = source.Worktree()
	return &folder{path: path, bare: settings.Core.IsBare && errors.Is(err, git.ErrIsBareRepository), store: source.Storer, clone: clone}, nil
}

func (f *folder) list(context.Context) (map[plumbing.ReferenceName]*plumbing.Reference, error) {
	refs := map[plumbing.ReferenceName]*plumbing.Reference{}
	all, err := f.store.IterReferences()
	if err == nil {
		err = all.ForEach(func(ref *plumbing.Reference) error {
			refs[ref.Name()] = ref
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("list the branches of %s: %w", f.path, err)
	}
	return refs, nil
}

func (f *folder) fetch(ctx context.Context, refs []*plumbing.Reference) error {
	for _, ref := range refs {
		err := copyObjects(ctx, f.store, f.clone, ref.Hash())
		if err == nil {
			err = f.clone.SetReference(plumbing.NewHashReference(tracking(ref.Name()), ref.Hash()))
		}
		if err != nil {
			return fmt.Errorf("fetch %s from %s: %w", ref.Name().Short(), f.path, err)
		}
	}
	return nil
}

// swap takes the ref's lock file as git does, so it is safe beside a git push.
func (f *folder) swap(ctx context.Context, name plumbing.ReferenceName, from, to plumbing.Hash) error {
	if !to.IsZero() {
		if err := copyObjects(ctx, f.clone, f.store, to); err != nil {
			return fmt.Errorf("push to %s: %w", f.path, err)
		}
	}
	path := filepath.Join(f.path, filepath.FromSlash(name.String()))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("push to %s: %w", f.path, err)
	}
	lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("lock the branch: %w; if no git process is at work there, delete that file", err)
	}
	_, err = fmt.Fprintln(lock, to)
	if err = errors.Join(err, lock.Close(), f.isAt(name, from)); err == nil && to.IsZero() {
		err = f.store.RemoveReference(name)
	} else if err == nil {
		if err = os.Rename(lock.Name(), path); err == nil {
			return nil
		}
	}
	return errors.Join(err, os.Remove(lock.Name()))
}

func (f *folder) isAt(name plumbing.ReferenceName, want plumbing.Hash) error {
	ref, err := f.store.Reference(name)
	if err != nil && !errors.Is(err, plumbing.ErrReferenceNotFound) {
		return err
	}
	if hashOf(ref) != want {
		return ErrMoved
	}
	return nil
}

// copyObjects writes what tip needs and to lacks as one pack, which appears whole or not at all.
func copyObjects(ctx context.Context, from, to storage.Storer, tip plumbing.Hash) error {
	var missing []plumbing.Hash
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{tip}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		hash := queue[0]
		if seen[hash] {
			continue
		}
		seen[hash] = true
		if to.HasEncodedObject(hash) == nil {
			continue
		}
		needs, err := needsOf(from, hash)
		if err != nil {
			return fmt.Errorf("read object %s: %w", hash, err)
		}
		missing, queue = append(missing, hash), append(queue, needs...)
	}
	if err := ctx.Err(); err != nil || len(missing) == 0 {
		return err
	}
	_, err := writePack(from, to, missing)
	return err
}

// writePack returns the new pack's name.
func writePack(from, to storage.Storer, objects []plumbing.Hash) (plumbing.Hash, error) {
	packs, ok := to.(storer.PackfileWriter)
	if !ok {
		return plumbing.ZeroHash, errors.New("the repository takes no packs")
	}
	pack, err := packs.PackfileWriter()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	name, err := packfile.NewEncoder(pack, from, false).Encode(objects, deltaWindow)
	return name, errors.Join(err, pack.Close())
}

// needsOf leaves out submodules, and the parents that a shallow clone was cut off from.
func needsOf(store storage.Storer, hash plumbing.Hash) (needs []plumbing.Hash, err error) {
	found, err := object.GetObject(store, hash)
	switch found := found.(type) {
	case *object.Commit:
		needs = append(needs, found.TreeHash)
		for _, parent := range found.ParentHashes {
			if store.HasEncodedObject(parent) == nil {
				needs = append(needs, parent)
			}
		}
	case *object.Tree:
		for _, entry := range found.Entries {
			if entry.Mode != filemode.Submodule {
				needs = append(needs, entry.Hash)
			}
		}
	}
	return needs, err
}
