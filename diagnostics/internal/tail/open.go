package tail

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// member is an open file of a source's family.
type member struct {
	*file
	role role
	// wanted is true if the user's patterns took the file in.
	wanted bool
	mark   *mark  // the saved mark that it holds, if any
	folder string // as in mark
}

// opener works out, for one Open, where in which files the new lines are.
type opener struct {
	*Reader
	src    Source
	first  bool
	folder *folder
	name   string // the live file's, in that folder
	list   *listing

	marks   []mark
	claimed map[*mark]bool
	live    *member // nil if it is missing
	rotated []*member
	// untouched holds the paths of the files whose marks were kept without opening them.
	untouched map[string]bool
	// movedTo is the path of the former live file, if it was found under another.
	movedTo string
	// busy is true if there may be work later although the live file stays the same.
	busy bool
}

// Open returns a Reader of what is new in src since cur. The error matches fs.ErrNotExist if the file is gone and
// nothing is left to read, and ErrRotated too if a rotation took it. A file that is too old or binary gives a Reader with no lines and a Skip.
func Open(src Source, cur Cursor, opt Options) (*Reader, error) {
	r := &Reader{opt: opt, fate: cur.Live}
	if !cur.Seen && src.Info != nil && len(src.Older) == 0 && opt.tooOld(src.Info) && !opt.Known.hasOriginalOf(src.Path) {
		r.skip(reasonOld, src.Info.Size())
		return r, nil
	}
	o := &opener{
		Reader: r, src: src, first: !cur.Seen, marks: slices.Clone(cur.Marks),
		claimed: map[*mark]bool{}, untouched: map[string]bool{},
	}
	if err := o.open(); err != nil {
		_ = r.Close() // it cannot fail
		return nil, err
	}
	return r, nil
}

func (o *opener) open() error {
	f, err := openFile(o.src.Path)
	gone := errors.Is(err, fs.ErrNotExist)
	if gone && o.opt.Rewrites && len(o.src.Older) > 0 {
		f, err = openFile(o.src.Older[len(o.src.Older)-1]) // a transcript that has been compressed
	}
	switch {
	case err == nil:
		o.files = append(o.files, f)
		o.live = &member{file: f, wanted: true}
	case !gone || o.opt.Rewrites:
		return err
	}
	if o.opt.Rewrites {
		o.claim(o.live, func(k *mark) bool { return k.wasRead() && (!o.opt.All || k.Gap.size() == 0) })
		o.restarted = o.live.mark == nil && len(o.marks) > 0
	} else {
		o.gather()
	}
	for _, m := range o.rotated {
		o.plan(m)
	}
	if o.live == nil {
		return o.withoutLive(err)
	}
	o.fate = fatePresent
	o.overwritten = o.live.mark == nil && o.movedTo == "" && slices.ContainsFunc(o.marks, mark.wasLive)
	o.plan(o.live)
	o.seen = !o.first || len(o.parts) > 0 || !o.opt.tooOld(f.info)
	if !o.busy && !f.fresh {
		o.idle = sourceStamp(f.info, o.src.Older)
	}
	return nil
}

// withoutLive notes what has become of a missing live file. It returns an error if nothing is left of the source.
func (o *opener) withoutLive(missing error) error {
	o.seen = true
	switch {
	case o.fate == fatePresent || o.fate == fateUnknown && slices.ContainsFunc(o.marks, mark.wasLive):
		o.fate = fateDeleted
		if o.movedTo != "" && (isNamesake(filepath.Base(o.movedTo), o.name) || o.opt.watched(o.movedTo)) {
			o.fate = fateRotated
		}
	case o.fate == fateRotated && len(o.claimed) == 0 && len(o.src.Older) == 0:
		o.fate = fateDeleted
	}
	switch {
	case len(o.src.Older) > 0 || slices.ContainsFunc(o.parts, part.hasMore):
		return nil
	case o.fate == fateRotated:
		return ErrRotated
	}
	return missing
}

func (p part) hasMore() bool { return p.unpacker != nil || p.at.Unread > 0 }

// plan decides what to do with one file: read it from somewhere, or only remember it.
func (o *opener) plan(m *member) {
	if m.role != roleLive && m.unpacker == nil {
		o.busy = true // its writer may still have it open
	}
	if m.mark != nil && m.mark.wasRead() {
		o.read(m, *m.mark)
		return
	}
	if m.role != roleLive && o.isCopy(m) {
		return
	}
	firstSight := o.first || m.mark != nil
	if firstSight && (!m.wanted || o.opt.tooOld(m.info)) {
		o.pass(m)
		return
	}
	l, text := sniffFile(m.file, o.opt.Rewrites)
	if !text {
		o.skip(whyNoText(m.path), m.info.Size())
		o.busy = true
		return
	}
	bare := l.Start
	l = m.withRecords(l, o.opt.Split)
	at := mark{Offset: l.Start, Layout: l}
	if l.Start > bare {
		at.Lines = l.countLines(m.file, bare, l.Start)
	}
	if firstSight && !o.opt.All {
		at = o.lastStretch(m.file, at)
	}
	if at.Offset == l.Start && l.Start <= 3 {
		o.tally.read += l.Start // a byte-order mark is content, and a hole is not
	}
	o.read(m, at)
}

func whyNoText(path string) redact.Text {
	if unpackedName(path) != path {
		return reasonArchive
	}
	return reasonBinary
}

func (o *opener) read(m *member, at mark) {
	defer m.rest()
	before := m.before(at.Offset)
	at.Role, at.Folder = m.role, m.folder
	if m.mark != nil && m.mark.wasRead() && (len(before) < at.TailLen || !at.endsWith(before)) {
		o.kept, o.busy = append(o.kept, at), true // it has changed this instant; the next read finds the content
		return
	}
	if o.opt.All && at.Gap.size() > 0 {
		o.parts = append(o.parts, headOf(m.file, at))
	}
	movedOn := m.role != roleLive && o.live != nil && o.live.info.Size() > 0 && !o.live.info.ModTime().Before(m.info.ModTime())
	o.parts = append(o.parts, part{file: m.file, at: m.place(at, before), final: m.unpacker != nil || movedOn})
}

// pass remembers a file as not read, so that it does not look newly rotated under its next name.
func (o *opener) pass(m *member) {
	if m.wanted {
		o.skip(reasonOld, m.info.Size())
		o.busy = true
	}
	end := m.info.Size()
	if m.unpacker != nil {
		end = int64(len(m.head))
		if m.before(sampleSize) != nil {
			end = sampleSize
		}
	}
	if end > 0 {
		passed := m.markAt(rolePassed, end)
		passed.Stamp = m.stamp()
		o.kept = append(o.kept, passed)
	}
}

// isCopy reports whether all of m's content is, or was, read in the live file that it was copied from.
func (o *opener) isCopy(m *member) bool {
	if len(m.head) == 0 && m.info.Size() == 0 {
		return false
	}
	if o.live != nil && m.startsLike(o.live.file) {
		if end := m.markAt(roleCopy, m.length()); o.live.holds(&end) {
			o.copies, o.busy = append(o.copies, end), true
			return true
		}
	}
	if m.mark != nil && m.mark.Role == roleCopy || o.isCutShort(m) {
		end := m.markAt(roleCopy, m.length())
		end.Stamp = m.stamp()
		o.kept = append(o.kept, end)
		return true
	}
	return false
}

// isCutShort reports whether m starts like a file that is gone, and ends before the place that was read up to there.
func (o *opener) isCutShort(m *member) bool {
	for i := range o.marks {
		k := &o.marks[i]
		if !o.claimed[k] && k.wasRead() && len(m.head) == window && k.Head == m.headSum(window) && m.length() < k.Offset {
			return true
		}
	}
	return false
}
