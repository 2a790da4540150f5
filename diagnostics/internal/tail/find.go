package tail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Found is what a set of patterns takes in.
type Found struct {
	Sources []Source // sorted by path
	Left    []Left
	// Crowded says that there were more files than the limit.
	Crowded bool
}

// Left is a path that gives no source: by design, with a Skip, or by failure, with an Err.
type Left struct {
	Path string
	Skip Skip
	Err  error
	// Named is true if the user named this very path.
	Named bool
}

// visit is a folder searched for a glob, or for everything.
type visit struct {
	id   fileID
	glob glob
}

type finder struct {
	watchdog
	prune    func(string) bool
	files    []Source
	byID     map[fileID]int // index in files
	visited  map[visit]bool
	links    []func() // followed last, so that a file is known by its real path if that is taken in too
	left     []Left
	leftAt   map[string]bool
	matched  map[glob]bool
	overflow overflow
}

// Find returns the sources that files, folders and globs take in, with absolute paths and each real file once.
// A file or folder for which prune, which may be nil, returns true is left out silently. A folder that does not answer
// is left with ErrStuck.
func Find(patterns []string, prune func(path string) bool) Found {
	return Search{Prune: prune, Limit: MaxSources}.Find(patterns)
}

// Search holds the terms of a [Find].
type Search struct {
	Prune func(path string) bool
	// Limit is how many files are taken in. Expected is about how many there are, which spares growing the tables.
	Limit, Expected int
}

// Find is the function [Find] on these terms.
func (s Search) Find(patterns []string) Found {
	if len(patterns) == 0 {
		return Found{}
	}
	if s.Prune == nil {
		s.Prune = func(string) bool { return false }
	}
	for { // each further round keeps away from one more path
		f := &finder{
			prune: s.Prune, files: make([]Source, 0, s.Expected), byID: make(map[fileID]int, s.Expected),
			visited: map[visit]bool{}, leftAt: map[string]bool{}, matched: map[glob]bool{}, overflow: overflow{limit: s.Limit},
		}
		var found Found
		if f.run(func() { found = f.search(patterns) }) {
			return found
		}
	}
}

func (f *finder) search(patterns []string) Found {
	var globs []glob
	walked := 0
	// Neighbouring globs with one base share a walk, which lists each folder once.
	flush := func() {
		if walked < len(globs) {
			f.under(globs[walked:])
		}
		walked = len(globs)
	}
	for _, pattern := range patterns {
		if !f.enter(literalPart(pattern)) {
			continue
		}
		g, err := parsePattern(pattern)
		if walked < len(globs) && (g.pattern == "" || globs[walked].base != g.base) {
			flush()
		}
		switch {
		case err != nil:
			f.leave(Left{Path: g.String(), Err: err})
		case g.pattern == "":
			f.named(g.base)
		default:
			globs = append(globs, g)
		}
	}
	flush()
	for i := 0; i < len(f.links); i++ { // following a link may add more
		f.links[i]()
	}
	for _, g := range globs {
		if !f.matched[g] {
			f.skip(g.String(), reasonNoMatch)
		}
	}
	f.keepNewest()
	f.step("") // what follows takes time in proportion to the files
	return Found{Sources: group(f.files), Left: append(f.left, f.overflow.left()...), Crowded: f.overflow.files > 0}
}

// enter reports whether a path may be touched, and blames it if that hangs.
func (f *finder) enter(path string) bool {
	if IsStuck(path) {
		f.leave(Left{Path: path, Err: ErrStuck})
		return false
	}
	f.step(path)
	return true
}

// under searches for globs that have one base.
func (f *finder) under(globs []glob) {
	base := globs[0].base
	f.step(base)
	if info, err := os.Stat(base); err == nil && info.IsDir() && !f.prunedLink(base) {
		f.walk(base, resolved(base), info, globs)
	} else if errors.Is(err, fs.ErrPermission) {
		f.leave(Left{Path: base, Err: err})
	}
}

func (f *finder) named(path string) {
	if f.step(path); f.prunedLink(path) {
		return
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ELOOP):
		f.leave(Left{Path: path, Skip: Skip{Reason: reasonLoop}, Named: true})
	case err != nil:
		f.leave(Left{Path: path, Err: err, Named: true})
	case info.IsDir():
		f.walk(path, resolved(path), info, []glob{{}})
	default:
		f.file(Source{Path: path, Info: info, Named: true, Link: linkAt(path)})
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

func (f *finder) file(file Source) {
	skip := func(reason redact.Text) {
		f.leave(Left{Path: file.Path, Skip: Skip{Reason: reason}, Named: file.Named})
	}
	switch mode := file.Info.Mode(); {
	case mode&fs.ModeNamedPipe != 0:
		skip(reasonPipe)
	case mode&fs.ModeSocket != 0:
		skip(reasonSocket)
	case !mode.IsRegular():
		skip(reasonDevice)
	default:
		id := file.id()
		if i, ok := f.byID[id]; ok {
			f.files[i].Named = f.files[i].Named || file.Named
			return
		}
		f.byID[id] = len(f.files)
		if f.files = append(f.files, file); len(f.files) > f.overflow.limit+f.overflow.limit/2 {
			f.keepNewest()
		}
	}
}

func (s *Source) id() fileID {
	id := pathID(s.Path, s.Info)
	if id.inode == 0 {
		id.device = nameSum(s.Path)
	}
	return id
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

// group puts rotated files under their live source. It reuses the slice.
func group(files []Source) []Source {
	byPath := func(a, b Source) int { return strings.Compare(a.Path, b.Path) }
	slices.SortFunc(files, byPath)
	present := func(path string) bool {
		_, ok := slices.BinarySearchFunc(files, Source{Path: path}, byPath)
		return ok
	}
	older, rotated := map[string][]string{}, map[string]bool{}
	for _, file := range files {
		if live := liveOf(file, present); live != file.Path {
			older[live], rotated[file.Path] = append(older[live], file.Path), true
		}
	}
	var absent []Source
	for live := range older {
		if !present(live) {
			absent = append(absent, Source{Path: live})
		}
	}
	sources := slices.DeleteFunc(files, func(file Source) bool { return rotated[file.Path] })
	if len(absent) > 0 {
		sources = append(sources, absent...)
		slices.SortFunc(sources, byPath)
	}
	folders := map[string]*folder{}
	for i := range sources {
		src := &sources[i]
		dir, _ := filepath.Split(src.Path)
		if src.folder = folders[dir]; src.folder == nil {
			src.folder = &folder{path: filepath.Clean(dir)}
			folders[dir] = src.folder
		}
		src.Older = older[src.Path]
		sortOldestFirst(src.Older)
	}
	return sources
}

// liveOf returns the path of the source that a file belongs to, which may be its own.
func liveOf(file Source, present func(path string) bool) string {
	r, ok := parseRotation(filepath.Base(file.Path))
	if !ok {
		return file.Path
	}
	if original := unpackedName(file.Path); original != file.Path && present(original) {
		return liveOf(Source{Path: original, Named: file.Named}, present)
	}
	live := filepath.Join(filepath.Dir(file.Path), r.live)
	if present(live) {
		return liveOf(Source{Path: live, Named: file.Named}, present)
	}
	// A live file that exists but was not taken in must not be read for its rotated files' sake.
	if r.sure && !file.Named && IsAbsent(live) {
		return live
	}
	return file.Path
}
