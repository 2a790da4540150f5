package crash

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

const (
	// clueWindow is how far into a line a trace may start. In an error record it may start anywhere in maxRowBytes.
	clueWindow = 1024
	// minClue is the shortest clue that a scan cannot step over, since it reads four bytes at every fourth.
	minClue  = 7
	slotBits = 14
	// deathClue marks the clues of exit lines. Each lower bit stands for one runtime.
	deathClue = 1 << 63
)

var clues = indexClues()

// clueIndex finds all the clues in a line in one pass.
type clueIndex struct {
	// slots maps the hash of four bytes to a bucket. Bucket 0 is empty.
	slots   [1 << slotBits]uint16
	buckets [][]clue
	// hinted are the openers that have no clues.
	hinted []opener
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
	for i, rt := range runtimes {
		if rt.marker != "" {
			index.add([]string{rt.marker}, 1<<i)
		}
		for _, o := range rt.openers {
			index.add(o.clues, 1<<i)
			if o.hint != nil {
				index.hinted = append(index.hinted, o)
			}
		}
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

func (x *clueIndex) scan(text []byte, limit int) (found uint64) {
	window := text[:min(len(text), limit)]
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

func windowOf(rec *record.Record) int {
	if rec.Level >= record.Error {
		return maxRowBytes
	}
	return clueWindow
}

// signs is what a record shows at a first look, which is all that it costs while its stream has no open trace.
type signs uint8

const (
	// several is a record of more lines than one, and clued one that may open a trace.
	several signs = 1 << iota
	clued
	// A clued record is also escaped if it has escaped line ends, and marked if it has a runtime's marker.
	escaped
	marked
	// loud is an error record that has one of loudWords, and final one whose words say that the program is ending.
	loud
	final
)

// signsOf looks at a record, unless it has looked at one of the same form and level.
func signsOf(rec *record.Record) signs {
	if rec.Form == nil {
		return search(rec)
	}
	notes := &rec.Form.Notes
	if !notes.Searched || notes.Level != rec.Level {
		notes.Searched, notes.Level, notes.Signs = true, rec.Level, uint8(search(rec))
	}
	return signs(notes.Signs)
}

func search(rec *record.Record) (found signs) {
	if len(rec.Stack) > 0 || bytes.IndexByte(rec.Message, '\n') >= 0 {
		found |= several
	}
	if rec.Level >= record.Error {
		found |= loudness(rec.Message[:min(len(rec.Message), leadBytes)])
	}
	if !mayOpen(rec) {
		return found
	}
	if hasEscapedLines(rec.Text) {
		found |= escaped
	}
	if dataReader(rec) != nil {
		found |= marked
	}
	return found | clued
}

func mayOpen(rec *record.Record) bool {
	if clues.scan(rec.Text, windowOf(rec)) != 0 {
		return true
	}
	if message, bare := hintText(rec.Text, rec.Headed, rec); len(message) > 0 {
		for i := range clues.hinted {
			if o := &clues.hinted[i]; (bare || !o.bare) && o.hint(message) {
				return true
			}
		}
	}
	return false
}

// hintText returns what hints are asked about, if anything, and whether that is the whole line.
func hintText(text []byte, headed bool, rec *record.Record) (message []byte, bare bool) {
	switch {
	case !headed || len(text) < minClue || len(text) == minClue && text[len(text)-1] == ' ':
		return trimEnd(text), true
	case rec.Level == record.Routine:
		return nil, false
	}
	return rec.Message, false
}

// open returns the trace that a line with these clues starts, or nil.
func open(in *input, found uint64) *trace {
	text := in.searched()
	message, bare := hintText(in.text, in.headed, in.line.Record)
	for i, rt := range runtimes {
		for j := range rt.openers {
			o, at := &rt.openers[j], -1
			if o.hint == nil && found&(1<<i) != 0 {
				at = o.find(in, text)
			} else if o.hint != nil && len(message) > 0 && (bare || !o.bare) && o.hint(message) {
				at = bytes.Index(in.text, message)
			}
			if t := o.open(in, at); t != nil {
				return t
			}
		}
	}
	return nil
}

// find returns where in a line the opener's pattern matches, or -1.
func (o *opener) find(in *input, text []byte) int {
	if !slices.ContainsFunc(o.clues, func(clue string) bool { return bytes.Contains(text, []byte(clue)) }) || !bytes.Contains(text, []byte(o.needs)) {
		return -1
	}
	at := o.pattern.FindIndex(text)
	if at == nil || o.alone && !in.startsAt(at[0]) {
		return -1
	}
	return at[0]
}

// open returns the trace that starts at an offset in the line, or nil.
func (o *opener) open(in *input, at int) *trace {
	if at < 0 {
		return nil
	}
	r := in.row(in.text[at:], true)
	m := r.match(o.pattern)
	if m == nil {
		return nil
	}
	t := &trace{}
	if len(bytes.TrimSpace(in.text[:at])) > 0 {
		t.Margin, t.MarginShape = at, marginShape(in.text[:at])
	}
	o.begin(t, r, m)
	if t.Runtime == "" {
		return nil
	}
	return t
}

// startsAt reports whether only a header stands before this offset: the record's own, or a tag such as "web-1 | ".
func (in *input) startsAt(offset int) bool {
	before := bytes.TrimSpace(in.text[:offset])
	return len(before) == 0 || in.headed && len(in.text)-offset >= len(bytes.TrimSpace(in.line.Message)) ||
		before[len(before)-1] == '|' || before[len(before)-1] == ']'
}
