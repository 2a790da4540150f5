package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	// maxCommits is how many commits keep their baseline and dependencies: those used last.
	maxCommits = 3
	// maxCacheBytes bounds the build cache, and apart from it the downloads. One that is over it is emptied.
	maxCacheBytes = 4 << 30
	lockRetry     = 100 * time.Millisecond
)

// disk is the work folder:
//
//	commits/KEY/baseline.json   written last, so a folder without it is unfinished
//	commits/KEY/tree            the commit's files, as set-up left them
//	commits/KEY/deps            what set-up installed
//	downloads                   what set-up fetched, shared by all commits
//	cache                       the build cache, written by base commits only
//	scratch                     throwaway copies
type disk struct {
	dir      string
	maxCache int64
}

func (d disk) path(names ...string) string {
	return filepath.Join(append([]string{d.dir}, names...)...)
}

// lock takes the folder, and clears what a killed run left in it.
func (d disk) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(d.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("wait for another verification in %s: %w", d.dir, err)
	}
	unlock = func() {
		_ = removeAll(d.path("scratch")) // the next lock tries again, and reports it
		_ = lock.Close()
	}
	if err := emptyDir(d.path("scratch")); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// makeRoom trims what is kept, before a new commit is added.
func (d disk) makeRoom() error {
	var doomed []string
	if size(d.path("cache")) > d.maxCache {
		doomed = append(doomed, d.path("cache"))
	}
	if size(d.path("downloads")) > d.maxCache {
		doomed = append(doomed, d.path("commits"), d.path("downloads")) // the commits rely on the downloads
	}
	commits, _ := os.ReadDir(d.path("commits")) // there may be none yet
	slices.SortFunc(commits, func(a, b fs.DirEntry) int { return d.lastUse(b.Name()).Compare(d.lastUse(a.Name())) })
	for i, commit := range commits {
		if i >= maxCommits-1 || d.lastUse(commit.Name()).IsZero() {
			doomed = append(doomed, d.path("commits", commit.Name()))
		}
	}
	for _, dir := range doomed {
		if err := removeAll(dir); err != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(d.path("cache"), 0o700), os.MkdirAll(d.path("downloads"), 0o700))
}

func (d disk) lastUse(key string) time.Time {
	info, err := os.Stat(d.path("commits", key, recordName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

func emptyDir(dir string) error {
	if err := removeAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

// removeAll also removes folders that a command made read-only, as Go does with its modules.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what still fails
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// copyInto makes dir a copy of files, and then lets edit, if there is one, change it. Links are copied as links, and
// nothing is written outside dir. Anything named .git is left out, as are pipes and sockets.
func copyInto(dir string, files fs.FS, edit func(*os.Root) error) error {
	if err := emptyDir(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = walkFiles(files, func(name string, entry fs.DirEntry) error { return copyEntry(root, files, name, entry) })
	if err == nil && edit != nil {
		err = edit(root)
	}
	if err != nil {
		return fmt.Errorf("copy files for the sandbox: %w", err)
	}
	return nil
}

// setTimes gives each file and folder below dir the time that when returns for its name.
func setTimes(dir string, when func(name string) time.Time) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return walkFiles(root.FS(), func(name string, entry fs.DirEntry) error {
		if entry.Type() == fs.ModeSymlink {
			return nil
		}
		return root.Chtimes(name, time.Time{}, when(name))
	})
}

// modified returns the zero time for a file that is not there.
func modified(files fs.FS, name string) time.Time {
	info, err := fs.Lstat(files, name)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// read returns a file's text, or nothing if there is no such file.
func read(files fs.FS, name string) string {
	data, _ := fs.ReadFile(files, name)
	return string(data)
}

func walkFiles(files fs.FS, visit func(name string, entry fs.DirEntry) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.Name() != ".git":
			return visit(name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func copyEntry(root *os.Root, files fs.FS, name string, entry fs.DirEntry) error {
	switch {
	case entry.IsDir():
		return root.MkdirAll(name, 0o755)
	case entry.Type() == fs.ModeSymlink:
		target, err := fs.ReadLink(files, name)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	case !entry.Type().IsRegular():
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	from, err := files.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// writing is the edit that writes these whole files, in order.
func writing(layers ...map[string][]byte) func(*os.Root) error {
	return func(root *os.Root) error {
		for _, files := range layers {
			for name, data := range files {
				if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
					return err
				}
				if err := root.WriteFile(name, data, 0o644); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// replacing is the edit that swaps the files of base for those of other, and keeps what set-up added.
func replacing(base, other fs.FS) func(*os.Root) error {
	return func(root *os.Root) error {
		err := walkFiles(base, func(name string, entry fs.DirEntry) error {
			if _, err := fs.Lstat(other, name); entry.IsDir() || err == nil {
				return nil
			}
			return root.RemoveAll(name)
		})
		if err != nil {
			return err
		}
		return walkFiles(other, func(name string, entry fs.DirEntry) error {
			if !entry.IsDir() {
				if isSame(base, other, name) {
					return nil // set-up may have changed it
				}
				if err := root.RemoveAll(name); err != nil {
					return err
				}
			}
			return copyEntry(root, other, name, entry)
		})
	}
}

// isSame reports whether name is the same regular file in both.
func isSame(a, b fs.FS, name string) bool {
	infoA, errA := fs.Lstat(a, name)
	infoB, errB := fs.Lstat(b, name)
	if errA != nil || errB != nil || infoA.Mode() != infoB.Mode() || !infoA.Mode().IsRegular() {
		return false
	}
	dataA, errA := fs.ReadFile(a, name)
	dataB, errB := fs.ReadFile(b, name)
	return errA == nil && errB == nil && slices.Equal(dataA, dataB)
}
