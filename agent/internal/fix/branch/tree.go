package branch

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// ErrInTheWay means that a path cannot be written, because a link, a submodule or an entry of the other kind is there.
var ErrInTheWay = errors.New("it is not a plain file in plain folders")

// emptyTree is git's well-known tree with no entries.
var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

// Tree returns a commit's tree with these whole files written over it. Nil content deletes a file. A file keeps its
// mode, and a new one is not executable.
func (r *Repo) Tree(commit string, files map[string][]byte) (string, error) {
	c, err := r.commit(commit)
	if err != nil {
		return "", err
	}
	root := c.TreeHash
	for path, content := range files {
		root, err = r.write(root, path, content)
		if err != nil {
			return "", fmt.Errorf("write %s: %w", path, err)
		}
	}
	return root.String(), nil
}

func (r *Repo) write(folder plumbing.Hash, path string, content []byte) (_ plumbing.Hash, err error) {
	tree := &object.Tree{}
	if folder != emptyTree {
		tree, err = object.GetTree(r.store, folder)
		if err != nil {
			return folder, err
		}
	}
	name, rest, nested := strings.Cut(path, "/")
	entry := object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: emptyTree}
	if nested {
		entry.Mode = filemode.Dir
	}
	entries := slices.Clone(tree.Entries)
	if i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == name }); i >= 0 {
		entry, entries = tree.Entries[i], slices.Delete(entries, i, i+1)
	}
	switch {
	case !plainName(name) || nested != (entry.Mode == filemode.Dir) || entry.Mode == filemode.Symlink || entry.Mode == filemode.Submodule:
		return folder, ErrInTheWay
	case nested:
		entry.Hash, err = r.write(entry.Hash, rest, content)
	case content == nil:
		entry.Hash = emptyTree
	default:
		entry.Hash, err = r.put(blob(content))
	}
	if err != nil {
		return folder, err
	}
	if entry.Hash != emptyTree {
		entries = append(entries, entry)
	}
	sort.Sort(object.TreeEntrySorter(entries))
	return r.put(&object.Tree{Entries: entries})
}

type encoder interface {
	Encode(plumbing.EncodedObject) error
}

type blob []byte

func (b blob) Encode(o plumbing.EncodedObject) error {
	o.SetType(plumbing.BlobObject)
	w, err := o.Writer()
	if err != nil {
		return err
	}
	_, err = w.Write(b)
	return errors.Join(err, w.Close())
}

func (r *Repo) put(value encoder) (plumbing.Hash, error) {
	encoded := r.store.NewEncodedObject()
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	if r.store.HasEncodedObject(encoded.Hash()) == nil {
		return encoded.Hash(), nil
	}
	return r.store.SetEncodedObject(encoded)
}

// Changed returns the paths that differ between two commits.
func (r *Repo) Changed(from, to string) ([]string, error) {
	changes, err := r.changes(from, to)
	var paths []string
	for _, change := range changes {
		paths = append(paths, max(change.From.Name, change.To.Name)) // they are equal, or one is empty
	}
	return paths, err
}

func (r *Repo) changes(from, to string) (object.Changes, error) {
	var trees [2]*object.Tree
	for i, hash := range []string{from, to} {
		c, err := r.commit(hash)
		if err == nil {
			trees[i], err = c.Tree()
		}
		if err != nil {
			return nil, err
		}
	}
	return object.DiffTree(trees[0], trees[1])
}
