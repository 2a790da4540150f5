package command

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/overlap"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	reasonLimit = redact.Const("a command printed more than its output_limit; only the newest lines were read")
	reasonGap   = redact.Const("a command's output did not overlap its last run's, so lines between the two may have been missed; have it print more")
)

// State is what is kept about a command between runs.
type State struct {
	Streams [2]overlap.Memory `json:"streams"`
	// Bytes and Lines count all that was ever new. They place a line as if the runs had written one file.
	Bytes int64 `json:"bytes"`
	Lines int64 `json:"lines"`
}

// Sample returns the start of the larger stream, by which the format is recognised.
func (o *Output) Sample() []byte {
	larger := o.streams[stdout]
	if o.streams[stderr].size() > larger.size() {
		larger = o.streams[stderr]
	}
	return larger.reader("").Sample()
}

func (s *stream) reader(name string) *tail.Reader { return tail.Stream(bytes.NewReader(s.kept), name) }

// Advance hands over the lines that the last run did not show, in the order of their arrival and with name as their
// path. It returns what was, or may have been, left out.
func (s *State) Advance(out *Output, name string, take func(tail.Line)) (skips []tail.Skip) {
	// Only the main stream can show a gap: the other may hold the same warning every time, or one line a day.
	main := stdout
	if s.Streams[stderr].Total > s.Streams[stdout].Total {
		main = stderr
	}
	var queues [2]*queue
	for i, stream := range out.streams {
		lines, skipped := stream.hashes()
		seen, overlaps := s.Streams[i].Seen(lines)
		switch skips = append(skips, skipped...); {
		case overlaps:
		case stream.droppedBytes > 0:
			skips = append(skips, tail.Skip{Bytes: stream.droppedBytes, Reason: reasonLimit})
		case i == main && s.Streams[i].Total > 0 && len(lines.Lines) > 0:
			skips = append(skips, tail.Skip{Reason: reasonGap})
		}
		s.Streams[i], queues[i] = overlap.Remember(lines), &queue{stream: stream, lines: stream.reader(name), seen: seen}
		queues[i].next()
	}
	for !queues[stdout].done || !queues[stderr].done {
		q := queues[stdout]
		if other := queues[stderr]; q.done || !other.done && other.order < q.order {
			q = other
		}
		line := *q.lines.Line()
		s.Lines++
		line.Offset, line.Number = s.Bytes, s.Lines
		s.Bytes += int64(len(line.Text)) + 1
		take(line)
		q.next()
	}
	return skips
}

// hashes returns no lines for a stream that holds nothing but remarks.
func (s *stream) hashes() (overlap.Output, []tail.Skip) {
	out, lines, logged := overlap.Output{Dropped: s.droppedLines}, s.reader(""), false
	for lines.Next() {
		text := lines.Line().Text
		out.Lines, logged = append(out.Lines, xxhash.Sum64(text)), logged || !isRemark(text)
	}
	if !logged {
		out = overlap.Output{}
	}
	return out, lines.Skipped()
}

// isRemark reports whether a line is journalctl's own, like "-- No entries --".
func isRemark(text []byte) bool {
	return bytes.HasPrefix(text, []byte("-- ")) && bytes.HasSuffix(text, []byte(" --")) || bytes.HasPrefix(text, []byte("-- cursor: "))
}

// queue stands at the next new line of a stream.
type queue struct {
	stream *stream
	lines  *tail.Reader
	seen   []bool
	order  int
	done   bool
}

func (q *queue) next() {
	for len(q.seen) > 0 && q.lines.Next() {
		line, seen := *q.lines.Line(), q.seen[0]
		if q.seen = q.seen[1:]; !seen && !isRemark(line.Text) {
			q.order = q.stream.arrival(line.Offset)
			return
		}
	}
	q.done = true
}
