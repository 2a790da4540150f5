package crash

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

const (
	// maxLeads bounds the streams whose last line is remembered as an error. The oldest is forgotten.
	maxLeads = 16
	// leadTime is how long after an error record its trace may start.
	leadTime = 2 * time.Second
	// leadBytes is how much of an error's message is searched for words that announce a crash.
	leadBytes = 200
	// maxLeadLines is how many more lines an error record may have before its trace.
	maxLeadLines = 8
)

// tone is how plainly an error record announces a crash. A greater one says more.
type tone uint8

const (
	noError tone = iota
	// plainError may be about anything.
	plainError
	// loudError speaks of a panic or an exception.
	loudError
	// lastWords says that the program is ending.
	lastWords
)

// lead is an error record that is the last record of its stream so far.
type lead struct {
	Stream uint64    `json:"stream"`
	At     time.Time `json:"at"`
	Tone   tone      `json:"tone"`
	// Headed says that it has a header, so that the lines without one which follow are its own, as blank ones always are.
	// Lines counts those, and Errors the ones among them that read as errors themselves.
	Headed bool  `json:"headed,omitempty"`
	Lines  uint8 `json:"lines,omitempty"`
	Errors uint8 `json:"errors,omitempty"`
	// Empty says that it has no message, like the record with which Rails sets off an exception.
	Empty bool `json:"empty,omitempty"`
}

type leads []lead

// loudWords have five letters or more, which mayBeLoud relies on.
var loudWords = []string{"panic", "exception", "crash", "fatal", "traceback", "unhandled", "uncaught"}

// loudGrams has a bit for the four letters at the first two places of each loud word.
var loudGrams = func() (set [1 << slotBits / 64]uint64) {
	for _, word := range loudWords {
		for i := range 2 {
			h := foldedSlot([]byte(word[i:]))
			set[h/64] |= 1 << (h % 64)
		}
	}
	return set
}()

func foldedSlot(b []byte) uint32 { return slotOf(binary.LittleEndian.Uint32(b) | 0x20202020) }

// mayBeLoud spares most error lines a copy in lower case and nine searches of it.
func mayBeLoud(message []byte) bool {
	for i := 0; i+4 <= len(message); i += 2 {
		if h := foldedSlot(message[i : i+4]); loudGrams[h/64]>>(h%64)&1 != 0 {
			return true
		}
	}
	return false
}

func loudness(message []byte) signs {
	if !mayBeLoud(message) {
		return 0
	}
	switch words := string(bytes.ToLower(message)); {
	case contains(words, "unhandled", "uncaught") && !contains(words, "request", "recover"):
		return loud | final
	case contains(words, loudWords...):
		return loud
	}
	return 0
}

func toneOf(line *Line) tone {
	switch {
	case line.Level < record.Error:
		return noError
	case line.Inferred && !line.Headed:
		return plainError
	case line.Level == record.Fatal, line.signs&final != 0:
		return lastWords
	case line.signs&loud != 0:
		return loudError
	}
	return plainError
}

// note remembers whether a stream's last record is an error, and reports whether the line is one more of that record.
func (l *leads) note(line *Line, claim Claim) (goesOn bool) {
	all := *l
	// gone is the stream's own lead, or else the oldest if there is no room for another.
	gone := len(all) - 1
	for gone >= 0 && all[gone].Stream != line.Stream {
		gone--
	}
	if gone >= 0 && claim != Taken && !line.Headed && all[gone].takes(line) {
		return true
	}
	leading := claim != Taken && line.Level >= record.Error
	if gone < 0 && leading && len(all) >= maxLeads {
		gone = 0
	}
	if gone >= 0 {
		if gone < len(all)-1 {
			copy(all[gone:], all[gone+1:])
		}
		all = all[:len(all)-1]
	}
	if leading {
		all = append(all, lead{})
		next := &all[len(all)-1]
		next.Stream, next.At, next.Tone, next.Headed = line.Stream, line.At.UTC(), toneOf(line), line.Headed && !line.Inferred
		next.Empty = len(line.Message) == 0 || line.Message[len(line.Message)-1] == ']' && len(withoutTags(line.Message)) == 0
	}
	*l = all
	return false
}

// takes counts a line with no header as one more of the record's, if it can be.
func (l *lead) takes(line *Line) bool {
	if l.Lines == maxLeadLines || !l.Headed && len(withoutTags(trimEnd(line.Record.Text))) > 0 || line.At.Sub(l.At) > leadTime {
		return false
	}
	l.Lines++
	if line.Level >= record.Error {
		l.Errors++
	}
	return true
}

// before returns the error record that stands just before a line, or nil.
func (l leads) before(line *Line) *lead {
	for i := range l {
		if l[i].Stream == line.Stream && line.At.Sub(l[i].At) <= leadTime {
			return &l[i]
		}
	}
	return nil
}

// introduce notes the record that leads into a new trace: the one that holds its first line, or else the one before.
func (t *trace) introduce(in *input) {
	before := in.lead
	if in.inner || in.headed && t.Margin > 0 {
		t.Headed, t.Lead = true, toneOf(in.line)
		if before != nil && before.Empty {
			t.Intro = 1
		}
	} else if before != nil {
		t.Lead, t.Intro = before.Tone, 1+int(before.Errors)
	}
}

// withoutTags removes the "[request id] " that Rails and other loggers put before each line.
func withoutTags(text []byte) []byte {
	for len(text) > 0 && text[0] == '[' {
		end := bytes.IndexByte(text, ']')
		if end < 0 || end+1 < len(text) && text[end+1] != ' ' {
			break
		}
		text = bytes.TrimLeft(text[end+1:], " ")
	}
	return text
}

// introducers returns, as a trace is confirmed, how many of its stream's last error records are part of it. What a
// runtime prints as the program dies has nothing to do with the line before, unless that line says so.
func (t *trace) introducers() int {
	switch {
	case t.Interrupted:
		return 0
	case t.Headed || t.Lead >= loudError || t.Lead == plainError && !t.Uncaught:
		return t.Errors + t.Intro
	}
	return t.Errors
}
