package tail

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// entriesAtOnce bounds the part of a folder's listing that is in memory.
const entriesAtOnce = 4096

// place is a folder that is being searched.
type place struct {
	// prefix and target are its path and where that leads, each with a separator after it.
	prefix, target string
	stamp          uint64
	globs          []glob
	// A file whose name has this ending matches the first glob and no other. It is empty if there is none such.
	ending string
	folder *os.File
}

// resolved returns where a path leads.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func linkAt(path string) string {
	target, _ := os.Readlink(path) // empty unless it is a link
	return target
}

func withSeparator(dir string) string {
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator
}

// walk takes in what the globs match under dir, which leads to target. The zero glob matches everything.
func (f *finder) walk(dir, target string, info fs.FileInfo, globs []glob) {
	here, id := place{prefix: withSeparator(dir), target: withSeparator(target)}, pathID(dir, info)
	for _, g := range globs {
		if v := (visit{id, g}); id.inode == 0 || !f.visited[v] {
			here.globs = append(here.globs, g)
			f.visited[v] = true
		}
	}
	if len(here.globs) == 0 {
		return
	}
	if !justChanged(info) {
		here.stamp = stamp(info)
	}
	if !slices.ContainsFunc(here.globs[1:], func(g glob) bool { rel, _ := g.below(here.prefix + "file"); return !g.deeperThan(rel) }) {
		here.ending = here.globs[0].endingIn(dir)
	}
	f.step(dir)
	folder, err := openFolder(dir)
	if here.folder = folder; err == nil {
		defer folder.Close()
	}
	for err == nil {
		var entries []fs.DirEntry
		f.step(dir)
		entries, err = folder.ReadDir(entriesAtOnce)
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range entries {
			f.listed(&here, dir, entry)
		}
		if err == nil && len(entries) < entriesAtOnce {
			return // spares a system call for each folder
		}
	}
	if !errors.Is(err, io.EOF) {
		f.leave(Left{Path: dir, Err: fmt.Errorf("list folder: %w", err)})
	}
}

func (f *finder) listed(here *place, dir string, entry fs.DirEntry) {
	path, regular := here.prefix+entry.Name(), entry.Type().IsRegular()
	globs, target := here.globs[:1], path
	if !regular || here.ending == "" || !strings.HasSuffix(path, here.ending) {
		first := slices.IndexFunc(here.globs, func(g glob) bool { return g.matches(path) || !regular && g.mayMatchUnder(path) })
		if first < 0 {
			return
		}
		globs = here.globs[first:]
	}
	if here.target != here.prefix {
		target = here.target + entry.Name()
	}
	blame := path
	if regular {
		blame = dir // its other files would hang too
	}
	switch {
	case entry.Type()&fs.ModeSymlink != 0:
		f.links = append(f.links, func() { f.link(path, globs) })
	case !f.enter(blame):
	case f.prune(path) || target != path && f.prune(target):
		f.noteMatches(path, globs)
	default:
		if info, err := statIn(here.folder, entry.Name(), path); err == nil {
			f.entry(Source{Path: path, Info: info, folderStamp: here.stamp}, target, globs, regular)
		} else if !errors.Is(err, fs.ErrNotExist) {
			f.leave(Left{Path: path, Err: err})
		}
	}
}

// noteMatches reports whether any of the globs matches.
func (f *finder) noteMatches(path string, globs []glob) (some bool) {
	for _, g := range globs {
		if g.matches(path) {
			f.matched[g], some = true, true
		}
	}
	return some
}

// entry takes in a file or searches a folder. With matched, the first glob is known to match it.
func (f *finder) entry(file Source, target string, globs []glob, matched bool) {
	if !file.Info.IsDir() {
		if matched {
			f.matched[globs[0]], globs = true, globs[1:]
		}
		if f.noteMatches(file.Path, globs) || matched {
			f.file(file)
		}
		return
	}
	var below []glob
	for _, g := range globs {
		matches := f.noteMatches(file.Path, []glob{g})
		switch {
		case !matches && !g.mayMatchUnder(file.Path):
		case g.shuns(filepath.Base(file.Path)):
			f.skip(file.Path, reasonVendored)
		case matches:
			below = append(below, glob{})
		default:
			below = append(below, g)
		}
	}
	f.walk(file.Path, target, file.Info, below)
}

func (f *finder) link(path string, globs []glob) {
	if !f.enter(path) || f.prunedLink(path) {
		return
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir() && leadsUp(path, info):
		f.skip(path, reasonLoop)
	case err == nil:
		f.entry(Source{Path: path, Info: info, Link: linkAt(path)}, resolved(path), globs, false)
	case !slices.ContainsFunc(globs, func(g glob) bool { return g.matches(path) }):
	case errors.Is(err, fs.ErrNotExist):
		f.skip(path, reasonDangling)
	case errors.Is(err, syscall.ELOOP):
		f.skip(path, reasonLoop)
	default:
		f.leave(Left{Path: path, Err: err})
	}
}
