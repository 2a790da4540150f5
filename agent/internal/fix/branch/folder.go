package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage"
)

func folderOf(repository string) (path string, local bool) {
	address, err := transport.NewEndpoint(repository)
	if err != nil {
		return "", false
	}
	return address.Path, address.Protocol == "file"
}

// folder is a repository on this machine. go-git's own transport for one runs the git program, and its built-in
// server ignores a lease, so objects are copied directly. Only the tips are copied: history is read where it lies.
type folder struct {
	path  string
	store *gitDir
	clone packStore
}

func openFolder(path string, clone packStore) (*folder, error) {
	store, err := openGitDir(path)
	if err != nil {
		return nil, fmt.Errorf("open the repository %s: %w", path, err)
	}
	return &folder{path: path, store: store, clone: clone}, nil
}

// withHistory returns the clone, reading from the folder what it lacks.
func (f *folder) withHistory() storage.Storer {
	return layered{f.clone, []storage.Storer{f.store}}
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
		if err := f.fetchTip(ctx, ref); err != nil {
			return fmt.Errorf("fetch %s from %s: %w", ref.Name().Short(), f.path, err)
		}
	}
	return nil
}

func (f *folder) fetchTip(ctx context.Context, ref *plumbing.Reference) error {
	if f.clone.HasEncodedObject(ref.Hash()) != nil {
		if err := f.clone.addShallow(ref.Hash()); err != nil {
			return err
		}
		c := copier{from: f.store, to: f.clone, packs: f.clone}
		err := errors.Join(c.copy(ctx, ref.Hash()), f.clone.trimShallow())
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return fmt.Errorf("%w: the folder lacks files of that commit, as a partial clone does that has not checked them out; "+
				"check them all out, or set fix.repository (or repository.url) to the URL", err)
		} else if err != nil {
			return err
		}
	}
	return f.clone.SetReference(plumbing.NewHashReference(tracking(ref.Name()), ref.Hash()))
}

func (f *folder) deepen(context.Context) (bool, error) { return false, nil }

// swap takes the ref's lock file as git does, so it is safe beside a git push.
func (f *folder) swap(ctx context.Context, name plumbing.ReferenceName, from, to plumbing.Hash) error {
	if !to.IsZero() {
		c := copier{from: f.withHistory(), to: f.store, packs: f.store.Storer, parents: true}
		if err := c.copy(ctx, to); err != nil {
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
	err = errors.Join(err, lock.Close(), f.isAt(name, from))
	if err == nil && to.IsZero() {
		err = f.store.RemoveReference(name)
	} else if err == nil {
		err = os.Rename(lock.Name(), path)
		if err == nil {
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
