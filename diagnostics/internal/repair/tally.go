package repair

import (
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxLosses bounds the lost stretches that are named, and maxBlocks the replaced blocks that are told apart.
const maxLosses, maxBlocks = 10, 100_000

// tally counts what a repair changes and loses.
type tally struct {
	damage                     damageCounts
	relinked, answered, halves int
	// blocks holds a hash of each replaced block, since agents record some several times.
	blocks map[uint64]bool
	// lost holds the first losses. Others sums the rest, of which there are otherLosses.
	lost                    []loss
	otherLosses, otherBytes int
}

// damageCounts holds the lines with each sort of damage.
type damageCounts [transcript.Separator + 1]int

// loss is text, from some line on, that makes no record.
type loss struct {
	path  string
	line  int64
	bytes int
}

func (t *tally) lose(l loss) {
	switch {
	case l.bytes <= 0:
	case len(t.lost) < maxLosses:
		t.lost = append(t.lost, l)
	default:
		t.otherLosses++
		t.otherBytes += l.bytes
	}
}

func (t *tally) replace(block uint64) {
	if t.blocks == nil {
		t.blocks = map[uint64]bool{}
	}
	if len(t.blocks) < maxBlocks {
		t.blocks[block] = true
	}
}

func (t *tally) count(edit *transcript.Mending) {
	t.answered += len(edit.Results)
	if edit.Relinked {
		t.relinked++
	}
}

// cured counts the changes that answer the provider's error.
func (t *tally) cured() int { return len(t.blocks) + t.answered + t.halves }

// changes words what the copy mends.
func (t *tally) changes(refused transcript.Refusal) (items []redact.Text) {
	add := func(n int, words func(n int) redact.Text) {
		if n > 0 {
			items = append(items, words(n))
		}
	}
	add(t.relinked, func(n int) redact.Text {
		return redact.Sprintf("link %s to the record before, in place of a parent that is missing", count(n, redact.Const("record"), redact.Const("records")))
	})
	lines := func(damage transcript.Damage, words redact.Text) {
		add(t.damage[damage], func(n int) redact.Text {
			return redact.Sprintf("%s (%s)", words, count(n, redact.Const("place"), redact.Const("places")))
		})
	}
	lines(transcript.NULs, redact.Const("remove zero bytes"))
	lines(transcript.Joined, redact.Const("put joined records on lines of their own"))
	lines(transcript.Torn, redact.Const("free a whole record from a torn one on its line"))
	lines(transcript.Broken, redact.Const("remove what is no whole record"))
	lines(transcript.Split, redact.Const("join a record that is split over several lines"))
	lines(transcript.Separator, redact.Const("escape a raw line separator"))
	add(len(t.blocks), func(n int) redact.Text {
		if refused == transcript.Media {
			return redact.Sprintf("leave out %s, since the provider refuses one", count(n, redact.Const("image or document"), redact.Const("images or documents")))
		}
		return redact.Sprintf("take out the model's reasoning, which the provider refuses (%s)", count(n, redact.Const("block"), redact.Const("blocks")))
	})
	add(t.halves, func(n int) redact.Text {
		return redact.Sprintf("put U+FFFD in the place of half a character (%s)", count(n, redact.Const("place"), redact.Const("places")))
	})
	add(t.answered, func(n int) redact.Text {
		return redact.Sprintf("mark %s with no result as interrupted", count(n, redact.Const("call"), redact.Const("calls")))
	})
	return items
}

// losses words what the copy cannot hold.
func (t *tally) losses(r *redact.Redactor) (items []redact.Text) {
	for _, l := range t.lost {
		items = append(items, redact.Sprintf("%s of a torn record, at line %d of %s", count(l.bytes, redact.Const("byte"), redact.Const("bytes")), l.line, r.Text(filepath.Base(l.path))))
	}
	if t.otherLosses > 0 {
		items = append(items, redact.Sprintf("%d bytes in %s", t.otherBytes, count(t.otherLosses, redact.Const("more place"), redact.Const("more places"))))
	}
	return items
}

func count(n int, one, many redact.Text) redact.Text {
	if n == 1 {
		return redact.Sprintf("1 %s", one)
	}
	return redact.Sprintf("%d %s", n, many)
}
