package changes

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	// MaxFolders bounds the folders that are watched from one root.
	MaxFolders = 256
	// activeFor is how long after its last change a folder ranks above all others.
	activeFor = 24 * time.Hour
)

// root is where some globs start.
type root struct {
	*tail.Root
	// folders counts those that are watched.
	folders int
}

// folder is one that is watched, or may be.
type folder struct {
	root  *root
	path  string
	depth int
	// active is when something last changed in it or below it, as far as is known.
	active time.Time
	// listed is when it was last listed. names holds the hashes of the names that it had then, and stamp its own stamp.
	listed time.Time
	names  map[uint64]bool
	stamp  stamp
}

// compare puts first the folders in which a session is likelier to be written: those that are active, the latest first,
// and then the higher ones, such as a project's before those of its old sessions. None comes before its parent.
func compare(a, b *folder) int {
	byTime, byDepth := b.active.Compare(a.active), cmp.Compare(a.depth, b.depth)
	if time.Since(a.active) < activeFor || time.Since(b.active) < activeFor {
		return cmp.Or(byTime, byDepth)
	}
	return cmp.Or(byDepth, byTime)
}

// Folders returns how many folders are watched.
func (w *Watcher) Folders() int { return len(w.folders) }

// Add watches the folders in which files may match some globs, also those that appear later. The files there that have
// changed since an instant are reported as changed.
func (w *Watcher) Add(patterns []string, since time.Time) {
	for _, r := range tail.Roots(patterns) {
		if !slices.ContainsFunc(w.roots, func(known *root) bool { return known.Path == r.Path }) {
			added := &root{Root: r}
			w.roots = append(w.roots, added)
			w.explore(added, r.Path, since)
		}
	}
}

// Matches reports whether a file matches one of the globs.
func (w *Watcher) Matches(path string) bool {
	return slices.ContainsFunc(w.roots, func(r *root) bool { return r.Matches(path) })
}

// awaitRoots looks for the roots that do not exist yet. That costs less than the events of the folders above them,
// such as the home folder.
func (w *Watcher) awaitRoots() {
	for _, r := range w.roots {
		if w.folders[r.Path] == nil {
			w.explore(r, r.Path, time.Now().Add(-tail.FirstSightAge))
		}
	}
}

// enterNew explores a path that has appeared, and reports whether it is a folder. That may have been moved here with
// its files in it.
func (w *Watcher) enterNew(r *root, path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	if r.Enters(path) {
		w.explore(r, path, time.Now().Add(-tail.FirstSightAge))
		w.touch(w.folders[path], time.Now())
	}
	return true
}

// explore watches a folder, and as many of the best ones below it as there is room for.
func (w *Watcher) explore(r *root, path string, since time.Time) {
	top := w.candidate(r, path)
	if top == nil {
		return
	}
	top.active = time.Now() // so that it finds room
	for queue := []*folder{top}; len(queue) > 0; {
		f := queue[0]
		queue = queue[1:]
		if !w.watch(f) {
			continue
		}
		below := w.list(f, since)
		if len(below) > 0 {
			queue = append(queue, below...)
			slices.SortFunc(queue, compare)
			queue = queue[:min(len(queue), MaxFolders)]
		}
	}
}

// candidate returns nil unless the path is a folder that may be watched and is not yet. Of the links to folders it takes
// only a root: a cycle knows the files behind any other by their real path, if it finds that too.
func (w *Watcher) candidate(r *root, path string) *folder {
	if w.folders[path] != nil || tail.IsStuck(path) {
		return nil
	}
	stat := os.Lstat
	if path == r.Path {
		stat = os.Stat
	}
	info, err := stat(path)
	if err != nil || !info.IsDir() || w.Prune(path) {
		return nil
	}
	f := &folder{root: r, path: path, active: info.ModTime()}
	if parent := w.folders[filepath.Dir(path)]; parent != nil && path != r.Path {
		f.depth = parent.depth + 1
	}
	return f
}

// watch reports whether it found room for a folder, if need be in the place of a worse one.
func (w *Watcher) watch(f *folder) bool {
	if f.root.folders >= MaxFolders {
		worst := f
		for _, other := range w.folders {
			if other.root == f.root && other.depth > 0 && !isBelow(f.path, other.path) && compare(other, worst) > 0 {
				worst = other
			}
		}
		if worst == f {
			return false
		}
		w.leave(worst.path)
	}
	if f.depth > 0 && w.folders[filepath.Dir(f.path)] == nil {
		return false
	}
	if w.events != nil {
		switch err := w.events.Add(f.path); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission): // a cycle reports the second
			return false
		case err != nil:
			w.fallBack(err)
		}
	}
	w.folders[f.path] = f
	f.root.folders++
	w.touch(f, f.active)
	return true
}

func isBelow(path, dir string) bool {
	return len(path) > len(dir) && os.IsPathSeparator(path[len(dir)]) && strings.HasPrefix(path, dir)
}

// leave stops watching a folder and all below it. It does nothing for any other path.
func (w *Watcher) leave(path string) {
	if w.folders[path] == nil {
		return
	}
	for _, f := range w.folders {
		if f.path != path && !isBelow(f.path, path) {
			continue
		}
		if w.events != nil {
			_ = w.events.Remove(f.path) // the watch of a deleted folder is gone already
		}
		delete(w.folders, f.path)
		f.root.folders--
	}
}

// touch notes a change in a folder, which may be nil, and so in those above it.
func (w *Watcher) touch(f *folder, at time.Time) {
	for ; f != nil; f = w.folders[filepath.Dir(f.path)] {
		if at.After(f.active) {
			f.active = at
		}
		if f.depth == 0 {
			return
		}
	}
}

// cover watches the folders that lead to a file, and the one of the file's own name, in which an agent may keep the
// session's sub-agents.
func (w *Watcher) cover(path string) {
	own := strings.TrimSuffix(path, filepath.Ext(path))
	for _, r := range w.roots {
		if !isBelow(own, r.Path) {
			continue
		}
		dir := r.Path
		for name := range strings.SplitSeq(own[len(dir)+1:], string(filepath.Separator)) {
			dir = filepath.Join(dir, name)
			if !r.Enters(dir) {
				break
			}
			w.explore(r, dir, time.Now().Add(-activeFor))
			w.touch(w.folders[dir], time.Now())
		}
	}
}

// list reports a folder's files that are new since it was last listed or have changed since an instant. It returns the
// folders in it that could be watched and are new too.
func (w *Watcher) list(f *folder, since time.Time) (below []*folder) {
	before := f.names
	f.listed, f.stamp = time.Now(), stampOf(f.path)
	if f.stamp.age().Abs() < lateness {
		f.stamp = stamp{} // a further change could leave it the same
	}
	entries, _ := os.ReadDir(f.path) // a cycle reports a folder that cannot be listed
	f.names = make(map[uint64]bool, len(entries))
	for _, entry := range entries {
		path, name := filepath.Join(f.path, entry.Name()), xxhash.Sum64String(entry.Name())
		f.names[name] = true
		if !entry.IsDir() {
			if before != nil && !before[name] || stampOf(path).modified >= since.Add(-lateness).UnixNano() {
				w.changed[path] = true
			}
		} else if !before[name] && f.root.Enters(path) {
			if found := w.candidate(f.root, path); found != nil {
				below = append(below, found)
			}
		}
	}
	return below
}

// pollFolders lists the folders in which a name has come or gone.
func (w *Watcher) pollFolders() {
	for _, f := range w.folders {
		switch is := stampOf(f.path); is {
		case stamp{}:
			w.leave(f.path)
		case f.stamp:
		default:
			w.touch(f, time.Unix(0, is.modified))
			for _, found := range w.list(f, f.listed) {
				w.enterNew(f.root, found.path)
			}
		}
	}
}
