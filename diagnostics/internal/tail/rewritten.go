package tail

import (
	"bytes"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// maxRerun is the largest file that is taken for a job's output, written anew with the same content. A larger one
	// that has not grown was more likely touched.
	maxRerun = 1 << 20
	// timedWithin is how far before a mark its last line with a time is looked for.
	timedWithin = 16 << 10
)

// isRerun reports whether the live file was written anew with just what it held. Lines with a date are the same events,
// however often they are written. Lines with none are what a job said again.
func (o *opener) isRerun() bool {
	f, k := o.live.file, o.live.mark
	if k == nil || k.Role != roleLive || k.Modified == 0 || f.info.ModTime().UnixNano() <= k.Modified {
		return false
	}
	if f.info.Size() != k.Offset || k.Offset > maxRerun || f.unpacker != nil || o.opt.Dated == nil || o.opt.dated(f) {
		return false
	}
	if f.fresh {
		time.Sleep(clockTick) // an append sets the time before the size
	}
	info, err := f.handle.Stat()
	return err == nil && info.Size() == k.Offset
}

// findTrimmed searches the live file for the lines before the mark, in case only its head was cut off.
func (o *opener) findTrimmed(k *mark) bool {
	if o.live == nil || o.live.mark != nil || k.Layout.Encoding != utf8Text || k.TailLen <= 0 {
		return false
	}
	l, _ := sniffFile(o.live.file, false)
	l.LoneCR, l.Records = k.Layout.LoneCR, k.Layout.Records
	s := &scanner{in: o.live.from(0), layout: k.Layout, tally: &tally{}, last: func([]byte) int { return 0 }}
	s.begin(0, nil)
	defer s.release()
	defer o.live.rest()
	for line := (Line{}); s.next(&line) && s.offset() <= k.Offset; {
		before := s.buf[:s.pos]
		if s.base == 0 {
			before = bytes.TrimPrefix(before, []byte(utf8Mark))
		}
		if !k.endsWith(before) {
			continue
		}
		at := o.live.place(mark{Offset: s.offset(), Lines: s.lines, Layout: l}, s.buf[:s.pos])
		if !isAnotherRun(&at, k) {
			o.live.mark, o.claimed[k] = &at, true
			return true
		}
	}
	return false
}

// isAnotherRun reports whether two places with the same lines before them are in the outputs of two runs of a job: the
// last times before them differ, or there is no time and nothing was cut off.
func isAnotherRun(now, then *mark) bool {
	if now.Timed != 0 && then.Timed != 0 {
		return now.Timed != then.Timed
	}
	return now.Offset == then.Offset
}

// noteTimed sets the mark's Timed from the bytes just before its offset. If they are few and have no time, it stays.
func (m *mark) noteTimed(before []byte) {
	fromStart := int64(len(before)) == m.Offset
	if len(before) > timedWithin {
		before, fromStart, m.Timed = before[len(before)-timedWithin:], false, 0
	}
	colon := lastClock(before)
	if colon < 0 {
		return
	}
	start := bytes.LastIndexByte(before[:colon], '\n') + 1
	if start > 0 || fromStart {
		line, _, _ := bytes.Cut(bytes.TrimPrefix(before[start:], []byte(utf8Mark)), []byte("\n"))
		m.Timed = xxhash.Sum64(line)
	}
}

// lastClock returns the index of the last colon that has two digits on each side, or -1.
func lastClock(b []byte) int {
	for i := len(b) - 3; i >= 2; i-- {
		if b[i] == ':' && isDigit(b[i-2]) && isDigit(b[i-1]) && isDigit(b[i+1]) && isDigit(b[i+2]) {
			return i
		}
	}
	return -1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
