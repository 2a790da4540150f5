package tail

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// folder caches a listing, so that a folder of many sources is not listed once for each.
type folder struct {
	path string

	mu      sync.Mutex
	listing *listing
	stamp   uint64 // zero if the listing may be out of date although the folder's stamp is the same
}

// listing is the paths of a folder's files. It is never changed.
type listing struct {
	// folders leaves out hidden ones and node_modules.
	paths, folders []string
	// entries returns the regular files, newest first. It costs a stat of each, once.
	entries func() []entry
	rotated map[string][]string // by the live file's name
	bySum   map[uint64]string   // by the hash of the name
}

// list returns any earlier listing unless current is set. A folder that cannot be listed looks empty.
func (d *folder) list(current bool) *listing {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listing != nil && !current {
		return d.listing
	}
	var now uint64
	if info, err := os.Stat(d.path); err == nil && !justChanged(info) {
		now = stamp(info)
	}
	if d.listing != nil && now != 0 && now == d.stamp {
		return d.listing
	}
	l := &listing{rotated: map[string][]string{}, bySum: map[uint64]string{}}
	l.entries = sync.OnceValue(func() []entry { return newestFirst(l.paths) })
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		path := filepath.Join(d.path, entry.Name())
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
			l.folders = append(l.folders, path)
		}
		if entry.Type()&^fs.ModeSymlink != 0 {
			continue
		}
		l.paths = append(l.paths, path)
		l.bySum[nameSum(entry.Name())] = path
		if r, ok := parseRotation(entry.Name()); ok {
			l.rotated[r.live] = append(l.rotated[r.live], path)
		}
	}
	d.listing, d.stamp = l, now
	return l
}

type entry struct {
	path    string
	inode   uint64
	size    int64
	changed time.Time
}

func newestFirst(paths []string) (entries []entry) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			entries = append(entries, entry{path, pathID(path, info).inode, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.changed.Compare(a.changed) })
	return entries
}

// home returns the folder in which a source is rotated, and its name there: those of its target, if it is a link.
func (src Source) home(known *Known) (*folder, string) {
	path := src.Path
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	if dir := filepath.Dir(path); src.folder == nil || src.folder.path != dir {
		return known.folder(dir), filepath.Base(path)
	}
	return src.folder, filepath.Base(path)
}
