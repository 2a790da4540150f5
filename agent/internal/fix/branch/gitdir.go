package branch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// cacheBytes is how much of a repository's objects is kept in memory.
const cacheBytes = 16 * cache.MiByte

// gitDir is the objects and refs of a repository on this machine. go-git's own way to open one refuses settings that
// git accepts, misses the packs that git maintenance writes, and cannot follow alternates out of the folder.
type gitDir struct {
	layered
	bare bool
}

// openGitDir takes a checkout, a linked worktree, a .git folder or a bare repository.
func openGitDir(path string) (*gitDir, error) {
	own := filepath.Join(path, git.GitDirName)
	if _, err := os.Stat(own); err != nil {
		own = path
	} else if linked := pathsIn(own, "gitdir:", path); len(linked) > 0 {
		own = linked[0]
	}
	if _, err := os.Stat(filepath.Join(own, "HEAD")); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; set fix.repository (or repository.url) to the top folder of a git repository, or to its URL", git.ErrRepositoryNotExists)
	} else if err != nil {
		return nil, err
	}
	common := own
	if shared := pathsIn(filepath.Join(own, "commondir"), "", own); len(shared) > 0 {
		common = shared[0]
	}
	settings := settingsIn(common)
	extensions := settings.Section("extensions")
	if format := cmp.Or(extensions.Option("objectformat"), "sha1"); format != "sha1" {
		return nil, fmt.Errorf("it names objects by %s, and snagwatch reads only sha1 repositories", format)
	}
	if format := cmp.Or(extensions.Option("refstorage"), "files"); format != "files" {
		return nil, fmt.Errorf("it keeps its refs as %s, which snagwatch cannot read; set fix.repository (or repository.url) to its URL", format)
	}
	objects := cache.NewObjectLRU(cacheBytes)
	d := &gitDir{bare: common == path && strings.EqualFold(settings.Section("core").Option("bare"), "true")}
	d.Storer = filesystem.NewStorage(withEveryPack(dotgit.NewRepositoryFilesystem(osfs.New(own), osfs.New(common))), objects)
	for _, lender := range alternatesOf(filepath.Join(common, "objects")) {
		d.below = append(d.below, filesystem.NewStorage(withEveryPack(osfs.New(filepath.Dir(lender))), objects))
	}
	return d, nil
}

// HasEncodedObject also finds an object that is borrowed.
func (d *gitDir) HasEncodedObject(hash plumbing.Hash) error {
	_, err := firstFound(d.layered, func(s storage.Storer) (struct{}, error) { return struct{}{}, s.HasEncodedObject(hash) })
	return err
}

// settingsIn returns what can be read of a repository's settings. Without them it counts as a checkout, and is only read.
func settingsIn(dir string) *gitconfig.Config {
	settings := gitconfig.New()
	for _, name := range []string{"config", "config.worktree"} {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		_ = gitconfig.NewDecoder(bytes.NewReader(text)).Decode(settings)
	}
	return settings
}

// pathsIn returns the paths that follow prefix on the lines of a file, if it can be read. They may be relative to dir.
func pathsIn(file, prefix, dir string) (paths []string) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		path := strings.TrimSpace(strings.TrimPrefix(line, prefix))
		if path == "" || path[0] == '#' {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		paths = append(paths, filepath.Clean(path))
	}
	return paths
}

// alternatesOf returns the folders that a folder of objects borrows from, at any remove.
func alternatesOf(objects string) []string {
	folders := []string{objects}
	for i := 0; i < len(folders); i++ {
		for _, lender := range pathsIn(filepath.Join(folders[i], "info", "alternates"), "", folders[i]) {
			if !slices.Contains(folders, lender) {
				folders = append(folders, lender)
			}
		}
	}
	return folders[1:]
}

// layered is a store that reads from those below it the objects that it lacks. All else concerns the top one alone.
type layered struct {
	storage.Storer
	below []storage.Storer
}

func (l layered) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	return firstFound(l, func(s storage.Storer) (plumbing.EncodedObject, error) { return s.EncodedObject(kind, hash) })
}

func (l layered) EncodedObjectSize(hash plumbing.Hash) (int64, error) {
	return firstFound(l, func(s storage.Storer) (int64, error) { return s.EncodedObjectSize(hash) })
}

func firstFound[T any](l layered, get func(storage.Storer) (T, error)) (T, error) {
	found, err := get(l.Storer)
	for i := 0; i < len(l.below) && errors.Is(err, plumbing.ErrObjectNotFound); i++ {
		found, err = get(l.below[i])
	}
	return found, err
}

// everyPack shows each pack as pack-CHECKSUM, the only name that go-git accepts.
type everyPack struct {
	billy.Filesystem
	// real holds the path of each file that was listed under another.
	real map[string]string
}

func withEveryPack(files billy.Filesystem) billy.Filesystem {
	return everyPack{files, map[string]string{}}
}

func (p everyPack) Open(path string) (billy.File, error) {
	return p.Filesystem.Open(cmp.Or(p.real[path], path))
}

func (p everyPack) ReadDir(path string) ([]fs.FileInfo, error) {
	entries, err := p.Filesystem.ReadDir(path)
	if err != nil || filepath.ToSlash(path) != packFolder {
		return entries, err
	}
	var packs []fs.FileInfo
	for _, entry := range entries {
		stem, isIndex := strings.CutSuffix(entry.Name(), ".idx")
		if !isIndex {
			continue
		}
		pack, err := p.Stat(p.Join(path, stem+".pack"))
		if errors.Is(err, fs.ErrNotExist) { // git is writing or removing it
			continue
		} else if err != nil {
			return nil, err
		}
		sum, err := p.packChecksum(p.Join(path, entry.Name()), entry.Size())
		if err != nil {
			return nil, err
		}
		name := "pack-" + sum.String()
		for _, extension := range []string{".pack", ".idx"} {
			p.real[p.Join(path, name+extension)] = p.Join(path, stem+extension)
		}
		packs = append(packs, renamed{pack, name + ".pack"})
	}
	return packs, nil
}

// packChecksum reads the end of an index, which holds its pack's checksum and then its own.
func (p everyPack) packChecksum(index string, size int64) (sum plumbing.Hash, err error) {
	file, err := p.Filesystem.Open(index)
	if err != nil {
		return sum, err
	}
	defer file.Close()
	_, err = file.ReadAt(sum[:], size-2*int64(len(sum)))
	return sum, err
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }
