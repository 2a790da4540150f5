package tail

import (
	"bytes"
	"slices"
)

const (
	maxProbes = 64 // files opened in search of a copy under an unknown name
	maxStrays = 8  // files followed under such names
)

// pursue looks for content that is in none of the files where it was expected.
func (o *opener) pursue(k *mark) {
	switch {
	case k.Role == roleStray:
		strays := 0
		for _, later := range o.marks {
			if later.Role == roleStray && later.Missed == 0 {
				strays++
			}
		}
		if path, ok := o.list.bySum[k.Name]; ok && k.Missed == 0 {
			if strays > maxStrays {
				k.Missed = maxMissed
				return
			}
			o.adopt(path, k)
		}
	case k.Role == roleRotated:
		if k.Missed == 0 && k.Unread > 0 {
			o.skip(reasonLost, k.Unread)
		}
	case k.Missed > 0:
		o.findTrimmed(k) // the last read may have met the file half rewritten
	case o.findRenamed(k), o.findTrimmed(k):
	default:
		o.skip(reasonLost, k.Unread)
	}
}

// findRenamed searches the folder for the former live file: by inode, and then among the newest files.
func (o *opener) findRenamed(k *mark) bool {
	entries := o.list.entries()
	if slices.ContainsFunc(entries, func(e entry) bool { return k.Inode != 0 && e.inode == k.Inode && o.adopt(e.path, k) }) {
		return true
	}
	if k.Offset < window {
		return false // too weak a proof without the inode: many logs open with the same banner
	}
	return slices.ContainsFunc(entries[:min(len(entries), maxProbes)], func(e entry) bool { return o.adopt(e.path, k) })
}

// adopt reports whether the file holds the mark, and follows it unless it is a source of its own. Such a source
// inherits the mark, which stays in this cursor for a few reads.
func (o *opener) adopt(path string, k *mark) bool {
	f, err := openFile(path)
	if err != nil {
		return false
	}
	holds := !o.isOpen(f.info) && f.holds(k)
	if !holds || o.opt.watched(path) {
		f.close()
		return holds
	}
	o.files, o.claimed[k] = append(o.files, f), true
	o.rotated = append(o.rotated, &member{file: f, role: roleStray, mark: k})
	return true
}

// findTrimmed searches the live file for the lines before the mark, in case only its head was cut off.
func (o *opener) findTrimmed(k *mark) bool {
	if o.live == nil || o.live.mark != nil || k.Layout.Encoding != utf8Text || k.TailLen <= 0 {
		return false
	}
	l, _ := sniffFile(o.live.file, false)
	s := &scanner{in: o.live.from(0), layout: k.Layout, tally: &tally{}, last: func([]byte) int { return 0 }}
	s.begin(0, nil)
	defer s.release()
	defer o.live.rest()
	for line := (Line{}); s.next(&line) && s.offset() <= k.Offset; {
		before := s.buf[:s.pos]
		if s.base == 0 {
			before = bytes.TrimPrefix(before, []byte("\xef\xbb\xbf"))
		}
		if k.endsWith(before) {
			l.LoneCR = k.Layout.LoneCR
			at := o.live.place(mark{Offset: s.offset(), Lines: s.lines, Layout: l}, s.buf[:s.pos])
			o.live.mark, o.claimed[k] = &at, true
			return true
		}
	}
	return false
}

// inherit gives m the mark of another source in the folder, if m's content was read there before it was moved.
func (o *opener) inherit(m *member) {
	if o.opt.Neighbours == nil || len(m.head) == 0 || m.mark != nil && m.mark.Missed == 0 {
		return
	}
	if !o.asked {
		o.neighbours, o.asked = o.opt.Neighbours(), true
	}
	for _, c := range o.neighbours {
		for i := range c.Marks {
			k := &c.Marks[i]
			if k.wasRead() && (m.mark == nil || k.Offset > m.mark.Offset) && m.holds(k) && o.movedHere(m, k) {
				m.mark = k
			}
		}
	}
}

// movedHere tells a file that was moved from a twin, whose lines count too.
func (o *opener) movedHere(m *member, k *mark) bool {
	if k.Inode != 0 && k.Inode == m.id.inode {
		return true
	}
	if k.Offset < window && m.role == roleLive {
		return false
	}
	path, ok := o.list.bySum[k.Name]
	if !ok {
		return true
	}
	origin, err := openFile(path)
	if err != nil {
		return true
	}
	defer origin.close()
	return !origin.holds(k)
}
