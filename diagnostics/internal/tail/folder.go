package tail

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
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
	paths   []string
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
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		if entry.Type()&^fs.ModeSymlink != 0 {
			continue
		}
		path := filepath.Join(d.path, entry.Name())
		l.paths = append(l.paths, path)
		l.bySum[nameSum(entry.Name())] = path
		if r, ok := parseRotation(entry.Name()); ok {
			l.rotated[r.live] = append(l.rotated[r.live], path)
		}
	}
	d.listing, d.stamp = l, now
	return l
}

// home returns the folder in which a source is rotated, and its name there: those of its target, if it is a link.
func (src Source) home() (*folder, string) {
	path := src.Path
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	if dir := filepath.Dir(path); src.folder == nil || src.folder.path != dir {
		return &folder{path: dir}, filepath.Base(path)
	}
	return src.folder, filepath.Base(path)
}
