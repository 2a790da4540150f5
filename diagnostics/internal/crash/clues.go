package crash

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// clueWindow is how far into a line a trace may start.
	clueWindow = 1024
	// minClue is the shortest clue that a scan cannot step over, since it reads four bytes at every fourth.
	minClue  = 7
	slotBits = 14
	// deathClue marks the clues of exit lines. Each lower bit stands for one opener.
	deathClue = 1 << 63
)

// opener recognises the first line of one form of trace.
type opener struct {
	// clues are texts of minClue bytes or more, one of which is in every such line. They spare other lines the pattern.
	clues   []string
	pattern *lazy.Regexp
	// alone says that only a header may stand before the match.
	alone bool
	// begin sets up the trace from the line, which starts at the match, and the pattern's groups.
	begin func(t *trace, r row, m []string)
}

// The first opener that matches wins, so the loosest come last.
var (
	openers = slices.Concat(pythonOpeners, rustOpeners, sanitizerOpeners, libcOpeners, oomOpeners, jvmOpeners,
		nodeOpeners, dotnetOpeners, goOpeners, thrownOpeners)
	clues = indexClues()
)

// clueIndex finds all the clues in a line in one pass.
type clueIndex struct {
	// slots maps the hash of four bytes to a bucket. Bucket 0 is empty.
	slots   [1 << slotBits]uint16
	buckets [][]clue
}

type clue struct {
	text string
	// offset is where the four hashed bytes stand in text.
	offset int
	bit    uint64
}

func slot(b []byte) uint32 { return slotOf(binary.LittleEndian.Uint32(b)) }

func slotOf(gram uint32) uint32 { return gram * 0x9E3779B1 >> (32 - slotBits) }

func indexClues() *clueIndex {
	index := &clueIndex{buckets: [][]clue{nil}}
	for i, o := range openers {
		index.add(o.clues, 1<<i)
	}
	for _, w := range witnesses {
		index.add(w.clues, deathClue)
	}
	return index
}

func (x *clueIndex) add(texts []string, bit uint64) {
	for _, text := range texts {
		for offset := range minClue - 3 {
			bucket := &x.slots[slot([]byte(text[offset:]))]
			if *bucket == 0 {
				*bucket = uint16(len(x.buckets))
				x.buckets = append(x.buckets, nil)
			}
			x.buckets[*bucket] = append(x.buckets[*bucket], clue{text, offset, bit})
		}
	}
}

func (x *clueIndex) scan(text []byte) (found uint64) {
	window := text[:min(len(text), clueWindow)]
	for i := x.next(window, 0); i >= 0; i = x.next(window, i+4) {
		for _, c := range x.buckets[x.slots[slot(text[i:])]] {
			start, last := i-c.offset, len(c.text)-1
			if start >= 0 && start+last < len(text) && text[start+last] == c.text[last] && string(text[start:start+last]) == c.text[:last] {
				found |= c.bit
			}
		}
	}
	return found
}

// next returns the first of i, i+4 and so on at which a part of a clue may stand, or -1. Its first loop takes one branch
// for 16 bytes.
func (x *clueIndex) next(text []byte, i int) int {
	for ; i+16 <= len(text); i += 16 {
		b := (*[16]byte)(text[i:])
		if x.slots[slot(b[:])]|x.slots[slot(b[4:])]|x.slots[slot(b[8:])]|x.slots[slot(b[12:])] != 0 {
			break
		}
	}
	for ; i+4 <= len(text); i += 4 {
		if x.slots[slot(text[i:i+4])] != 0 {
			return i
		}
	}
	return -1
}

// mayOpen is all that a line costs while its stream has no open trace.
func mayOpen(rec *record.Record) bool {
	text := rec.Text
	may := clues.scan(text) != 0 || (!rec.Headed || len(text) < minClue) && (isClassName(text) || isScriptPlace(trimEnd(text)))
	if rec.Prose != nil {
		rec.Prose.Harmless = !may
	}
	return may
}

// open returns the trace that a line with these clues starts, or nil.
func open(in *input, found uint64) *trace {
	text := in.searched()
	for i, o := range openers {
		if found&(1<<i) == 0 {
			continue
		}
		at := o.pattern.FindIndex(text)
		if at == nil || o.alone && !in.startsAt(at[0]) {
			continue
		}
		r := in.row(in.text[at[0]:], true)
		if m := r.match(o.pattern); m != nil {
			t := &trace{}
			if len(bytes.TrimSpace(text[:at[0]])) > 0 {
				t.Margin, t.MarginShape = at[0], marginShape(text[:at[0]])
			}
			o.begin(t, r, m)
			return t
		}
	}
	return openBare(in)
}

// startsAt reports whether only a header stands before this offset: the record's own, or a tag such as "web-1 | ".
func (in *input) startsAt(offset int) bool {
	before := bytes.TrimSpace(in.text[:offset])
	return len(before) == 0 || in.headed && len(in.text)-offset >= len(bytes.TrimSpace(in.line.Message)) ||
		before[len(before)-1] == '|' || before[len(before)-1] == ']'
}

// openBare opens the traces whose first line has no fixed word in it.
func openBare(in *input) *trace {
	if in.headed && len(in.text) >= minClue {
		return nil
	}
	switch {
	case isScriptPlace(trimEnd(in.text)):
		return openNodeSource(in.row(in.text, true))
	case isClassName(in.text):
		t := &trace{}
		t.thrown(in.row(in.text, true))
		return t
	}
	return nil
}
