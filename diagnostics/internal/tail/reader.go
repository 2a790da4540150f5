package tail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// part is a file to read from a mark on.
type part struct {
	*file
	at mark
	// final is true if nothing more will be written to the file, so that its last line counts.
	final bool
	// until is where a skipped head ends, or 0. The next part reads the rest of that file.
	until int64
}

// Reader gives the new lines of one source, oldest file first. It is not safe for concurrent use.
type Reader struct {
	opt    Options
	files  []*file // all that must be closed
	parts  []part  // the live file, if any, is the last
	kept   []mark  // of files with nothing to read
	copies []mark  // of copies of the live file
	seen   bool
	idle   uint64 // Cursor.Idle, once everything has been read
	held   bool
	fate   fate

	current int      // index in parts
	scan    *scanner // of the current part, or of the stream
	stream  *stream
	line    Line
	err     error
	done    bool

	tally                           tally
	skips                           []Skip
	restarted, partial, overwritten bool
}

// Next moves to the next line. It returns false at the end, and on an error.
func (r *Reader) Next() bool {
	if r.stream != nil {
		r.startStream()
	}
	for !r.done && r.err == nil {
		switch {
		case r.scan == nil && r.current == len(r.parts):
			r.done = true
		case r.scan == nil:
			r.startPart(&r.parts[r.current])
		case r.scan.next(&r.line):
			return true
		case r.stream != nil:
			r.endInput(0)
			r.done = true
		default:
			r.endPart(&r.parts[r.current])
		}
	}
	return false
}

func (r *Reader) startPart(p *part) {
	before := p.before(p.at.Offset)
	if p.at.Offset > 0 && (len(before) < p.at.TailLen || !p.at.endsWith(before)) {
		r.idle = 0 // it has changed since Open; the next read finds where its content went
		r.current++
		return
	}
	s := &scanner{in: p.from(p.at.Offset), layout: p.at.Layout, tally: &r.tally, lines: p.at.Lines, skipping: p.at.Skipping}
	s.longest = r.opt.Longest
	if p.until > 0 {
		s.in = io.LimitReader(s.in, p.until-p.at.Offset)
	}
	if p.unpacker == nil {
		s.plain = p.file
	}
	s.last = func(raw []byte) int { return r.lastLine(p, raw) }
	s.begin(p.at.Offset, before)
	r.scan, r.line.Path = s, p.path
}

// lastLine says how much of a last line with no line end counts now.
func (r *Reader) lastLine(p *part, raw []byte) int {
	if r.scan.closesEnvelope(raw) || r.opt.Whole != nil && r.opt.Whole(r.scan.text(raw)) {
		return len(raw)
	}
	if !p.final && !r.opt.ToEnd && !r.opt.settled(p.info) {
		r.held = true
		return 0
	}
	if r.opt.Rewrites {
		return len(raw)
	}
	// NULs at the end may be room that the writer has set aside and will yet fill.
	return r.scan.whole(len(bytes.TrimRight(raw, "\x00")) + r.scan.unit() - 1)
}

func (r *Reader) endPart(p *part) {
	p.at = r.position(p)
	finished := r.endInput(p.info.Size())
	if !finished {
		r.idle = 0
	} else if p.at.Role != roleLive && p.at.Unread == 0 {
		p.at.Stamp = p.stamp()
	}
	r.scan.release()
	r.scan = nil
	p.rest()
	r.current++
}

// endInput accounts for what stopped the scanner, and reports whether reading again would give no more.
func (r *Reader) endInput(size int64) bool {
	switch err := r.scan.err; {
	case errors.Is(err, io.EOF):
	case errors.Is(err, errDamaged):
		r.skip(reasonDamaged, size)
	case errors.Is(err, errBomb):
		r.skip(reasonBomb, size)
	case errors.Is(err, errChanged):
		return false
	default:
		r.err = fmt.Errorf("read %s: %w", r.line.Path, err)
		return false
	}
	return true
}

// position is the mark of the part being read.
func (r *Reader) position(p *part) mark {
	m := p.at
	m.Offset, m.Lines, m.Skipping = r.scan.offset(), r.scan.lines, r.scan.skipping
	m = p.place(m, r.scan.buf[:r.scan.pos])
	m.Unread = max(m.Unread-r.scan.trailing, 0)
	return m
}

// markOf returns how far a part has been read.
func (r *Reader) markOf(i int) mark {
	if i == r.current && r.scan != nil {
		return r.position(&r.parts[i])
	}
	return r.parts[i].at
}

// Cursor returns the place just after the last line that Next gave. Resuming from it loses and repeats nothing.
func (r *Reader) Cursor() Cursor {
	if !r.seen {
		return Cursor{}
	}
	c := Cursor{Seen: true, Marks: slices.Clone(r.kept), Live: r.fate}
	for i := range r.parts {
		m := r.markOf(i)
		if m.Offset <= m.Layout.Start || r.parts[i].until > 0 {
			continue
		}
		if i > 0 && r.parts[i-1].until > 0 {
			m.Gap = r.parts[i-1].remainder(r.markOf(i - 1))
		}
		c.Marks = append(c.Marks, m)
		for _, copied := range r.copies {
			// Until the live mark has passed a copy's end, that mark finds the copy by itself.
			if m.Role == roleLive && m.Offset > copied.Offset {
				c.Marks = append(c.Marks, copied)
			}
		}
	}
	if r.current == len(r.parts) {
		c.Idle, c.Held = r.idle, r.held
		c.HeldRecord = r.held && r.parts[len(r.parts)-1].at.Layout.Records
	}
	return c
}

// Sample returns up to 64 KiB of text from the start of the newest file that has any, even when reading begins
// later. Call it before the first Next.
func (r *Reader) Sample() []byte { return r.SampleInto(nil) }

// SampleInto is Sample, but overwrites room if that is large enough.
func (r *Reader) SampleInto(room []byte) []byte {
	if r.stream != nil {
		return append(room[:0], r.sampleStream()...)
	}
	for _, p := range slices.Backward(r.parts) {
		if sample := p.sample(room[:0], p.at.Layout); len(sample) > 0 {
			return sample
		}
	}
	return nil
}

// Line returns the line that Next moved to. The next call of Next overwrites it.
func (r *Reader) Line() *Line {
	return &r.line
}

// Err returns the error that stopped Next, if any. The cursor is good even then.
func (r *Reader) Err() error { return r.err }

// Restarted reports, with Options.Rewrites, that there was a cursor but reading starts again.
func (r *Reader) Restarted() bool { return r.restarted }

// Overwritten reports that a log's live file has new content, and that what it held was not rotated.
func (r *Reader) Overwritten() bool { return r.overwritten }

// Partial reports that first sight began in the middle of a file.
func (r *Reader) Partial() bool { return r.partial }

// BytesRead returns how much new content has been taken in so far, before decoding and after decompression.
func (r *Reader) BytesRead() int64 { return r.tally.read }

// LongestLine returns the size of the longest line so far, skipped ones included.
func (r *Reader) LongestLine() int64 { return r.tally.longest }

// Skipped returns what has been left out so far, summed by reason. A skipped head is told by the cursor.
func (r *Reader) Skipped() []Skip {
	skips := slices.Clone(r.skips)
	if r.tally.overLong > 0 {
		skips = append(skips, Skip{Bytes: r.tally.overLong, Reason: reasonLongLine})
	}
	if r.tally.invalid > 0 {
		skips = append(skips, Skip{Bytes: r.tally.invalid, Reason: reasonInvalid})
	}
	return skips
}

func (r *Reader) skip(reason redact.Text, size int64) {
	if i := slices.IndexFunc(r.skips, func(s Skip) bool { return s.Reason == reason }); i >= 0 {
		r.skips[i].Bytes += size
		return
	}
	r.skips = append(r.skips, Skip{Bytes: size, Reason: reason})
}

// Close frees the files and buffers. Cursor and the counts stay valid; a stream's own reader is left open.
func (r *Reader) Close() error {
	if r.scan != nil {
		if r.stream == nil {
			r.parts[r.current].at = r.position(&r.parts[r.current])
		}
		r.scan.release()
	}
	for _, f := range r.files {
		f.close()
	}
	r.scan, r.files, r.done = nil, nil, true
	return nil
}
