package tail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// gather opens the source's rotated files, and gives each file of the family the saved mark that it holds.
func (o *opener) gather() {
	o.folder, o.name = o.src.home(o.opt.Known)
	// The live file is opened first, so a rotation in between shows it twice and never hides it. An old listing will
	// do for a file that has never been rotated.
	undisturbed := o.live != nil && (o.first && o.src.Info != nil && stamp(o.src.Info) == stamp(o.live.info) ||
		len(o.marks) == 1 && o.marks[0].Inode == o.live.id.inode && o.live.holds(&o.marks[0]))
	o.list = o.folder.list(!undisturbed)
	o.openRotated(slices.Concat(o.list.rotated[o.name], o.src.Older))

	family := slices.Clone(o.rotated)
	if o.live != nil {
		family = slices.Insert(family, 0, o.live)
	}
	// Where two files have the same content, the mark stays with the inode.
	for _, m := range family {
		o.claim(m, func(k *mark) bool { return k.wasRead() && m.is(k) })
	}
	for _, m := range family {
		o.claim(m, (*mark).wasRead)
	}
	for _, m := range o.rotated {
		if m.mark != nil && m.mark.wasLive() {
			o.movedTo = m.path
		}
	}
	if o.live != nil && o.isRerun() {
		o.live.mark = nil
		family = family[1:] // it must not find its old mark again
	}
	o.pursueUnclaimed()
	for _, m := range family {
		o.inherit(m)
		o.claim(m, func(k *mark) bool { return !k.wasRead() && (m.role != roleLive || k.Role == rolePassed) })
	}
	o.findEdited()
	o.keepMissed()
}

// pursueUnclaimed looks for the content of the marks that no file of the family holds. The former live file comes last,
// as the newest.
func (o *opener) pursueUnclaimed() {
	inFamily := o.movedTo != ""
	for _, live := range []bool{false, true} {
		for i := range o.marks {
			if k := &o.marks[i]; !o.claimed[k] && k.wasRead() && (k.Role == roleLive) == live {
				o.pursue(k)
			}
		}
	}
	if !inFamily {
		o.addLaterRotations()
	}
}

func (o *opener) openRotated(paths []string) {
	sortOldestFirst(paths)
	paths = slices.Compact(paths)
	for i, path := range paths {
		wanted := slices.Contains(o.src.Older, path)
		if !wanted && o.opt.watched(path) {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			o.busy = true // it may have been renamed since the listing
		case !info.Mode().IsRegular():
		case i < len(paths)-maxRotated:
			if wanted {
				o.skip(reasonTooMany, info.Size())
				o.busy = true
			}
		case !o.keepUntouched(path, info, wanted):
			o.addRotated(path, info, wanted)
		}
	}
}

// keepUntouched keeps the mark of a file that is as it was when last dealt with, without opening it.
func (o *opener) keepUntouched(path string, info fs.FileInfo, wanted bool) bool {
	now := stamp(info)
	for i := range o.marks {
		k := &o.marks[i]
		if k.Stamp != now || o.claimed[k] {
			continue
		}
		if o.opt.All && k.Gap.size() > 0 {
			return false
		}
		if k.Role == rolePassed && wanted {
			if !o.opt.tooOld(info) {
				return false
			}
			o.skip(reasonOld, info.Size())
			o.busy = true
		}
		k.Missed, o.untouched[path] = 0, true
		o.claimed[k], o.kept = true, append(o.kept, *k)
		o.busy = o.busy || k.wasRead() && unpackedName(path) == path
		return true
	}
	return false
}

func (o *opener) addRotated(path string, info fs.FileInfo, wanted bool) {
	f, err := openFile(path)
	if err != nil {
		o.busy = true
		if wanted || !o.first {
			o.skipUnopened(err, info.Size())
		}
		return
	}
	if o.isOpen(f.info) || beingPacked(f) {
		f.close()
		return
	}
	o.files = append(o.files, f)
	o.rotated = append(o.rotated, &member{file: f, role: roleRotated, wanted: wanted})
}

// skipUnopened counts a rotated file that could not be opened, unless it has only been renamed since it was listed.
func (o *opener) skipUnopened(err error, size int64) {
	if !errors.Is(err, fs.ErrNotExist) {
		o.skip(reasonNoAccess, size)
	}
}

func (o *opener) isOpen(info fs.FileInfo) bool {
	return slices.ContainsFunc(o.files, func(f *file) bool { return SameFile(f.info, info) })
}

// beingPacked reports whether f is a compressed file whose original is still beside it.
func beingPacked(f *file) bool {
	path := unpackedName(f.path)
	if _, rotated := parseRotation(filepath.Base(path)); path == f.path || !rotated {
		return false
	}
	original, err := openFile(path)
	if err != nil {
		return false
	}
	defer original.close()
	return f.startsLike(original)
}

// claim gives m, if it has no mark yet, the furthest free one that is eligible and that it holds.
func (o *opener) claim(m *member, eligible func(*mark) bool) {
	if m.mark != nil {
		return
	}
	for i := range o.marks {
		k := &o.marks[i]
		if !o.claimed[k] && eligible(k) && (m.mark == nil || k.Offset > m.mark.Offset) && m.holds(k) {
			m.mark = k
		}
	}
	if m.mark != nil {
		o.claimed[m.mark] = true
	}
}

// keepMissed carries over, for a few reads, the marks whose files were not found.
func (o *opener) keepMissed() {
	for i := range slices.Backward(o.marks) {
		if k := o.marks[i]; !o.claimed[&o.marks[i]] && k.Missed < maxMissed && len(o.kept) < 2*maxRotated {
			k.Missed++
			o.kept = append(o.kept, k)
		}
	}
}
