package tail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Found is what a set of patterns takes in.
type Found struct {
	Sources []Source // sorted by path
	Left    []Left
}

// Left is a path that gives no source: by design, with a Skip, or by failure, with an Err.
type Left struct {
	Path string
	Skip Skip
	Err  error
}

// visit is a folder searched for a glob, or for everything.
type visit struct {
	id   fileID
	glob glob
}

type finder struct {
	prune   func(string) bool
	files   []Source
	byID    map[fileID]int // index in files
	visited map[visit]bool
	links   []func() // followed last, so that a file is known by its real path if that is taken in too
	left    []Left
	leftAt  map[string]bool
	matched map[glob]bool
}

// Find returns the sources that files, folders and globs take in, with absolute paths and each real file once.
// A file or folder for which prune, which may be nil, returns true is left out silently.
func Find(patterns []string, prune func(path string) bool) Found {
	if prune == nil {
		prune = func(string) bool { return false }
	}
	f := &finder{prune: prune, byID: map[fileID]int{}, visited: map[visit]bool{}, leftAt: map[string]bool{}, matched: map[glob]bool{}}
	var globs []glob
	for _, pattern := range patterns {
		g, err := parsePattern(pattern)
		switch {
		case err != nil:
			f.leave(Left{Path: g.String(), Err: err})
		case g.pattern == "":
			f.named(g.base)
		default:
			globs = append(globs, g)
			if info, err := os.Stat(g.base); err == nil && info.IsDir() && !f.prunedLink(g.base) {
				f.walk(g.base, info, g)
			} else if errors.Is(err, fs.ErrPermission) {
				f.leave(Left{Path: g.base, Err: err})
			}
		}
	}
	for i := 0; i < len(f.links); i++ { // following a link may add more
		f.links[i]()
	}
	for _, g := range globs {
		if !f.matched[g] {
			f.skip(g.String(), reasonNoMatch)
		}
	}
	return Found{Sources: group(f.files), Left: f.left}
}

func (f *finder) named(path string) {
	if f.prunedLink(path) {
		return
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ELOOP):
		f.skip(path, reasonLoop)
	case err != nil:
		f.leave(Left{Path: path, Err: err})
	case info.IsDir():
		f.walk(path, info, glob{})
	default:
		f.file(path, info, true)
	}
}

// prunedLink is prune for a path that may lead through links.
func (f *finder) prunedLink(path string) bool {
	if f.prune(path) {
		return true
	}
	target, err := filepath.EvalSymlinks(path)
	return err == nil && target != path && f.prune(target)
}

// walk takes in what g matches under dir, or everything if g is zero.
func (f *finder) walk(dir string, info fs.FileInfo, g glob) {
	if v := (visit{pathID(dir, info), g}); v.id.inode != 0 {
		if f.visited[v] {
			return
		}
		f.visited[v] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.leave(Left{Path: dir, Err: fmt.Errorf("list folder: %w", err)})
	}
	target, err := filepath.EvalSymlinks(dir)
	linked := err == nil && target != dir
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case !g.matches(path) && (entry.Type().IsRegular() || !g.mayMatchUnder(path)):
		case entry.Type()&fs.ModeSymlink != 0:
			f.links = append(f.links, func() { f.link(path, g) })
		case f.prune(path) || linked && f.prune(filepath.Join(target, entry.Name())):
			f.matched[g] = f.matched[g] || g.matches(path)
		default:
			if info, err := os.Stat(path); err == nil {
				f.entry(path, info, g)
			} else if !errors.Is(err, fs.ErrNotExist) {
				f.leave(Left{Path: path, Err: err})
			}
		}
	}
}

func (f *finder) entry(path string, info fs.FileInfo, g glob) {
	matches := g.matches(path)
	f.matched[g] = f.matched[g] || matches
	switch {
	case !info.IsDir():
		if matches {
			f.file(path, info, false)
		}
	case g.shuns(filepath.Base(path)):
		f.skip(path, reasonVendored)
	case matches:
		f.walk(path, info, glob{})
	default:
		f.walk(path, info, g)
	}
}

func (f *finder) link(path string, g glob) {
	if f.prunedLink(path) {
		return
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() && leadsUp(path, info):
		f.skip(path, reasonLoop)
	case err == nil:
		f.entry(path, info, g)
	case !g.matches(path):
	case errors.Is(err, fs.ErrNotExist):
		f.skip(path, reasonDangling)
	case errors.Is(err, syscall.ELOOP):
		f.skip(path, reasonLoop)
	default:
		f.leave(Left{Path: path, Err: err})
	}
}

// leadsUp reports whether a link's target is a folder that the link is in.
func leadsUp(link string, target fs.FileInfo) bool {
	for dir := link; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

func (f *finder) file(path string, info fs.FileInfo, named bool) {
	switch mode := info.Mode(); {
	case mode&fs.ModeNamedPipe != 0:
		f.skip(path, reasonPipe)
	case mode&fs.ModeSocket != 0:
		f.skip(path, reasonSocket)
	case !mode.IsRegular():
		f.skip(path, reasonDevice)
	default:
		id := pathID(path, info)
		if id.inode == 0 {
			id.device = nameSum(path)
		}
		if i, ok := f.byID[id]; ok {
			f.files[i].Named = f.files[i].Named || named
			return
		}
		f.byID[id] = len(f.files)
		f.files = append(f.files, Source{Path: path, Info: info, Named: named})
	}
}

func (f *finder) skip(path string, reason redact.Text) {
	f.leave(Left{Path: path, Skip: Skip{Reason: reason}})
}

func (f *finder) leave(left Left) {
	if !f.leftAt[left.Path] {
		f.leftAt[left.Path] = true
		f.left = append(f.left, left)
	}
}

// group puts rotated files under their live source.
func group(files []Source) []Source {
	present := make(map[string]bool, len(files))
	for _, file := range files {
		present[file.Path] = true
	}
	sources := make([]Source, 0, len(files))
	older := map[string][]string{}
	for _, file := range files {
		if live := liveOf(file, present); live != file.Path {
			older[live] = append(older[live], file.Path)
		} else {
			sources = append(sources, file)
		}
	}
	for live := range older {
		if !present[live] {
			sources = append(sources, Source{Path: live})
		}
	}
	folders := map[string]*folder{}
	for i := range sources {
		src, dir := &sources[i], filepath.Dir(sources[i].Path)
		if folders[dir] == nil {
			folders[dir] = &folder{path: dir}
		}
		src.Older, src.folder = older[src.Path], folders[dir]
		sortOldestFirst(src.Older)
	}
	slices.SortFunc(sources, func(a, b Source) int { return cmp.Compare(a.Path, b.Path) })
	return sources
}

// liveOf returns the path of the source that a file belongs to, which may be its own.
func liveOf(file Source, present map[string]bool) string {
	r, ok := parseRotation(filepath.Base(file.Path))
	if !ok {
		return file.Path
	}
	live := filepath.Join(filepath.Dir(file.Path), r.live)
	if present[live] {
		return liveOf(Source{Path: live, Named: file.Named}, present)
	}
	// A live file that exists but was not taken in must not be read for its rotated files' sake.
	if _, err := os.Lstat(live); r.sure && !file.Named && errors.Is(err, fs.ErrNotExist) {
		return live
	}
	return file.Path
}
