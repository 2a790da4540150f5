package tail

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func takeBuffer() *[bufferSize]byte { return buffers.Get().(*[bufferSize]byte) }

// errChanged ends the reading of a file that was truncated or overwritten under the scanner.
var errChanged = errors.New("the file changed while it was read")

// tally is what the scanners of one Reader have met.
type tally struct{ read, overLong, invalid, longest int64 }

// scanner splits one file or stream into lines.
type scanner struct {
	in    io.Reader
	plain *file // the file behind in, if it allows cheap random access
	layout
	tally *tally
	// longest is as in Options.
	longest int
	// last says how many bytes of a last line with no line end count now.
	last func(raw []byte) int

	pooled *[bufferSize]byte
	// buf[:pos] has been taken in and keeps at least a window, so that a mark never depends on a second read.
	buf      []byte
	pos      int
	searched int   // bytes after pos that hold no line end
	base     int64 // the offset of buf[0]
	err      error // what ended the input
	decoded  []byte
	compact  jsontext.Value
	trailing int64 // the punctuation after the last record, which is not taken in

	lines    int64 // as in mark
	skipping bool
	skipped  int64 // of the over-long line at hand
}

// begin puts the scanner at offset, which the bytes in before lead up to.
func (s *scanner) begin(offset int64, before []byte) {
	s.pooled = takeBuffer()
	s.buf = append(s.pooled[:0], before...)
	s.pos, s.base = len(before), offset-int64(len(before))
}

func (s *scanner) release() {
	if s.pooled != nil {
		buffers.Put(s.pooled)
		s.pooled, s.buf = nil, nil
	}
}

func (s *scanner) limit() int { return max(maxLine, s.longest) }

func (s *scanner) offset() int64 { return s.base + int64(s.pos) }

func (s *scanner) take(n int) {
	s.pos += n
	s.searched = 0
	s.tally.read += int64(n)
}

// next puts the next line in line, all but its path.
func (s *scanner) next(line *Line) bool {
	if s.Records {
		return s.nextRecord(line)
	}
	return s.nextLine(line)
}

func (s *scanner) nextLine(line *Line) bool {
	for {
		rest := s.buf[s.pos:]
		n := s.lineEnd(rest[s.searched:])
		switch {
		case n >= 0:
			if s.emit(line, s.searched+n, s.unit()) {
				return true
			}
		case s.skipping && len(rest) >= s.unit(), len(rest) > s.limit()+s.unit():
			s.skipping = true
			s.discard(s.whole(len(rest)))
		case s.err == nil:
			s.searched = s.whole(len(rest))
			s.fill()
		default:
			if len(rest) < s.unit() || !errors.Is(s.err, io.EOF) {
				return false
			}
			n = s.last(rest[:s.whole(len(rest))])
			return n > 0 && s.emit(line, n, 0)
		}
	}
}

// emit takes in n bytes of text and a line end, and reports whether they make a line.
func (s *scanner) emit(line *Line, n, ending int) bool {
	raw, unit := s.buf[s.pos:s.pos+n], s.unit()
	if n > 0 && s.at(raw, n-unit) == '\r' {
		raw = raw[:n-unit]
	}
	counted := false // the line was given before its end came
	if len(raw) == 0 && s.pos >= unit && s.offset() > s.Start {
		previous := s.at(s.buf, s.pos-unit)
		if s.LoneCR && previous == '\r' && s.at(s.buf, s.pos) == '\n' {
			s.take(unit)
			return false
		}
		counted = !s.isEnd(previous)
	}
	line.Offset, line.Number = s.offset(), s.lines+1
	if ending > 0 && s.lines >= 0 {
		s.lines++
	}
	if s.skipping || len(raw) > s.limit() {
		s.discard(n)
		s.take(ending)
		s.skipping, s.skipped = ending == 0, 0
		return false
	}
	s.take(n + ending)
	s.tally.longest = max(s.tally.longest, int64(len(raw)))
	line.Text = s.text(raw)
	return !counted
}

func (s *scanner) text(raw []byte) []byte {
	if s.Encoding == utf8Text {
		return raw[:len(raw):len(raw)]
	}
	s.decoded = s.appendUTF8(s.decoded[:0], raw)
	return s.decoded
}

func (s *scanner) discard(n int) {
	s.take(n)
	s.skipped += int64(n)
	s.tally.overLong += int64(n)
	s.tally.longest = max(s.tally.longest, s.skipped)
}

// fill reads more, unless it finds that the line at hand is over-long.
func (s *scanner) fill() {
	if len(s.buf) == cap(s.buf) && !s.makeRoom() {
		return
	}
	had := len(s.buf)
	n, err := s.in.Read(s.buf[had:cap(s.buf)])
	if n > 0 && s.plain != nil && !s.stillThere() {
		n, err = 0, errChanged
	}
	s.buf, s.err = s.buf[:had+n], err
}

// stillThere reports whether the file still has the bytes that were read last, so that what follows them is theirs.
func (s *scanner) stillThere() bool {
	end := s.base + int64(len(s.buf))
	return bytes.Equal(s.plain.before(end), s.buf[max(len(s.buf)-window, 0):])
}

// makeRoom drops what has been taken in, and moves to a buffer that fits the line at hand.
func (s *scanner) makeRoom() bool {
	drop := max(s.pos-window, 0)
	kept, next := s.buf[drop:], s.pooled[:0]
	if len(kept) > bufferSize-window {
		size := min(2*len(kept), s.limit()+4*window)
		if s.plain != nil {
			end, _ := findLineEnd(s.plain, s.layout, s.offset()+int64(s.searched), int64(s.limit()+window))
			if end-s.offset() > int64(s.limit()+2*s.unit()) {
				s.skipping = true
				return false
			}
			size = max(int(end-s.offset()), len(kept)) + 2*window
		}
		if next = s.buf[:0]; size > cap(next) {
			next = make([]byte, 0, size)
		}
	}
	s.buf, s.pos, s.base = append(next, kept...), s.pos-drop, s.base+int64(drop)
	return true
}

// findLineEnd returns the offset after the next line end, or where it gave up: at the file's end, or past limit bytes.
func findLineEnd(f *file, l layout, from, limit int64) (offset int64, found bool) {
	buf := takeBuffer()
	defer buffers.Put(buf)
	for offset = from; offset-from <= limit; {
		n, err := f.ReadAt(buf[:], offset)
		if i := l.lineEnd(buf[:n]); i >= 0 {
			return offset + int64(i+l.unit()), true
		}
		if offset += int64(l.whole(n)); err != nil {
			break
		}
	}
	return offset, false
}
