package branch

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Files returns a commit's tracked files and links, read as they are asked for. A link is never followed: ReadLink and
// Lstat see it, and Open refuses it. Submodules, and names that no checkout could hold, are left out.
func (r *Repo) Files(commit string) (fs.FS, error) {
	c, err := r.commit(commit)
	if err != nil {
		return nil, err
	}
	root := object.TreeEntry{Name: ".", Mode: filemode.Dir, Hash: c.TreeHash}
	return &files{store: r.store, root: root, origin: r.options.Repository, folders: map[plumbing.Hash][]object.TreeEntry{}}, nil
}

type files struct {
	root   object.TreeEntry
	origin string
	// mu guards the store, which is not safe for concurrent use, and folders, whose entries are in order of name.
	mu      sync.Mutex
	store   storer.EncodedObjectStorer
	folders map[plumbing.Hash][]object.TreeEntry
}

func (f *files) list(folder plumbing.Hash) ([]object.TreeEntry, error) {
	if entries, ok := f.folders[folder]; ok {
		return entries, nil
	}
	tree, err := object.GetTree(f.store, folder)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(tree.Entries), func(e object.TreeEntry) bool {
		return e.Mode == filemode.Submodule || !plainName(e.Name)
	})
	slices.SortFunc(entries, func(a, b object.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	f.folders[folder] = entries
	return entries, nil
}

// Origin is the repository's address, in which a password is refused.
func (f *files) Origin() string { return f.origin }

// SubmoduleAt returns the commit of the submodule in a folder, or "" if there is none.
func (f *files) SubmoduleAt(folder string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	parent, err := f.find(path.Dir(folder))
	if err != nil || !plainName(path.Base(folder)) {
		return ""
	}
	tree, err := object.GetTree(f.store, parent.Hash)
	if err != nil {
		return ""
	}
	entry, err := tree.FindEntry(path.Base(folder))
	if err != nil || entry.Mode != filemode.Submodule {
		return ""
	}
	return entry.Hash.String()
}

func plainName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `/\`) && !strings.EqualFold(name, ".git")
}

func (f *files) find(name string) (object.TreeEntry, error) {
	at := f.root
	if !fs.ValidPath(name) {
		return at, fs.ErrInvalid
	} else if name == "." {
		return at, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if at.Mode != filemode.Dir {
			return at, fs.ErrNotExist
		}
		entries, err := f.list(at.Hash)
		if err != nil {
			return at, err
		}
		i, found := slices.BinarySearchFunc(entries, part, func(e object.TreeEntry, name string) int { return strings.Compare(e.Name, name) })
		if !found {
			return at, fs.ErrNotExist
		}
		at = entries[i]
	}
	return at, nil
}

// load describes a path and, if asked, reads a file's content, a link's target or a folder's entries.
func (f *files) load(op, name string, read bool) (opened *file, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	opened = &file{}
	opened.info.entry, err = f.find(name)
	switch {
	case err != nil:
	case opened.info.IsDir() && read:
		var entries []object.TreeEntry
		entries, err = f.list(opened.info.entry.Hash)
		for _, entry := range entries {
			opened.entries = append(opened.entries, child{f, path.Join(name, entry.Name), info{entry: entry}})
		}
	case read:
		var content []byte
		content, err = readBlob(f.store, opened.info.entry.Hash)
		opened.Reset(content)
		opened.info.size = int64(len(content))
	case !opened.info.IsDir():
		opened.info.size, err = f.store.EncodedObjectSize(opened.info.entry.Hash)
	}
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return opened, nil
}

func readBlob(store storer.EncodedObjectStorer, hash plumbing.Hash) ([]byte, error) {
	blob, err := object.GetBlob(store, hash)
	if err != nil {
		return nil, err
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (f *files) Open(name string) (fs.File, error) {
	opened, err := f.load("open", name, true)
	if err != nil {
		return nil, err
	}
	if opened.info.entry.Mode == filemode.Symlink {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fmt.Errorf("a link is not followed: %w", fs.ErrInvalid)}
	}
	return opened, nil
}

func (f *files) Lstat(name string) (fs.FileInfo, error) {
	found, err := f.load("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return found.info, nil
}

// Stat spares fs.Stat from reading the whole file.
func (f *files) Stat(name string) (fs.FileInfo, error) { return f.Lstat(name) }

func (f *files) ReadLink(name string) (string, error) {
	link, err := f.load("readlink", name, true)
	if err != nil {
		return "", err
	}
	if link.info.entry.Mode != filemode.Symlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := io.ReadAll(link)
	return string(target), err
}

type file struct {
	bytes.Reader
	info    info
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: fs.ErrInvalid}
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	next := f.entries[:n:n]
	f.entries = f.entries[n:]
	return next, nil
}

// child looks its size up only when asked.
type child struct {
	files *files
	path  string
	info
}

func (c child) Type() fs.FileMode          { return c.Mode().Type() }
func (c child) Info() (fs.FileInfo, error) { return c.files.Lstat(c.path) }

type info struct {
	entry object.TreeEntry
	size  int64
}

func (i info) Name() string       { return i.entry.Name }
func (i info) Size() int64        { return i.size }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.entry.Mode == filemode.Dir }
func (i info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	switch i.entry.Mode {
	case filemode.Dir:
		return fs.ModeDir | 0o755
	case filemode.Symlink:
		return fs.ModeSymlink | 0o777
	case filemode.Executable:
		return 0o755
	}
	return 0o644
}
