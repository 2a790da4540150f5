package command

import (
	"bytes"
	"slices"
	"sort"
	"sync"
)

const (
	stdout = iota
	stderr
)

// Output is what a run printed, held in memory. The streams are kept apart, because each has the same order in every
// run and their mixture has not.
type Output struct {
	streams [2]*stream
	limit   int

	mu     sync.Mutex
	writes int
}

// stream keeps the newest whole lines of one stream.
type stream struct {
	output *Output
	kept   []byte
	// droppedBytes and droppedLines count what came before kept. Torn says that kept starts within a line.
	droppedBytes int64
	droppedLines int
	torn         bool
	turns        []turn
}

// turn is a stretch of a stream that arrived with nothing from the other in between.
type turn struct {
	end   int64
	order int
}

func newOutput(limit int) *Output {
	out := &Output{limit: limit}
	out.streams = [2]*stream{{output: out}, {output: out}}
	return out
}

// Size returns how many bytes the command printed.
func (o *Output) Size() int64 { return o.streams[stdout].size() + o.streams[stderr].size() }

// LastWords returns what is kept of standard error, or else of standard output.
func (o *Output) LastWords() []byte {
	if words := bytes.TrimSpace(o.streams[stderr].kept); len(words) > 0 {
		return words
	}
	return bytes.TrimSpace(o.streams[stdout].kept)
}

func (s *stream) size() int64 { return s.droppedBytes + int64(len(s.kept)) }

func (s *stream) Write(p []byte) (int, error) {
	o := s.output
	o.mu.Lock()
	defer o.mu.Unlock()
	s.kept = append(s.kept, p...)
	if n := len(s.turns); n > 0 && s.turns[n-1].order == o.writes {
		s.turns[n-1].end = s.size()
	} else {
		o.writes++
		s.turns = append(s.turns, turn{s.size(), o.writes})
	}
	if len(s.kept) > o.limit+o.limit/2 {
		s.trim()
	}
	return len(p), nil
}

// trim drops the oldest lines until the rest is within the limit.
func (s *stream) trim() {
	excess := len(s.kept) - s.output.limit
	if excess <= 0 && !s.torn {
		return
	}
	from, cut := max(excess-1, 0), len(s.kept)
	i := bytes.IndexByte(s.kept[from:], '\n')
	if s.torn = i < 0; !s.torn {
		if cut = from + i + 1; cut < len(s.kept) && s.kept[cut] == 0 && (s.droppedBytes+int64(cut))%2 == 1 {
			cut++ // the second byte of a UTF-16 line end
		}
	}
	s.droppedBytes += int64(cut)
	s.droppedLines += bytes.Count(s.kept[:cut], []byte{'\n'})
	s.kept = slices.Delete(s.kept, 0, cut)
	s.turns = slices.DeleteFunc(s.turns, func(t turn) bool { return t.end < s.droppedBytes })
}

// arrival orders the byte at an offset in kept among all that the command printed.
func (s *stream) arrival(offset int64) int {
	return s.turns[sort.Search(len(s.turns)-1, func(i int) bool { return s.turns[i].end > s.droppedBytes+offset })].order
}
