package crash

import (
	"bytes"
	"encoding/binary"
	"slices"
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

// lead is an error record that is the last line of its stream so far.
type lead struct {
	Stream uint64    `json:"stream"`
	At     time.Time `json:"at"`
	Tone   tone      `json:"tone"`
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

func toneOf(line *Line) tone {
	message := line.Message[:min(len(line.Message), leadBytes)]
	switch {
	case line.Level < record.Error:
		return noError
	case line.Inferred && !line.Headed:
		return plainError
	case line.Level == record.Fatal:
		return lastWords
	case !mayBeLoud(message):
		return plainError
	}
	switch words := string(bytes.ToLower(message)); {
	case contains(words, "unhandled", "uncaught") && !contains(words, "request", "recover"):
		return lastWords
	case contains(words, loudWords...):
		return loudError
	}
	return plainError
}

// note remembers whether a stream's last line is an error.
func (l *leads) note(line *Line, claim Claim) {
	for i, all := len(*l)-1, *l; i >= 0; i-- { // Every line comes here, so it calls no function for each lead.
		if all[i].Stream == line.Stream {
			*l = slices.Delete(all, i, i+1)
			break
		}
	}
	if claim != Taken && line.Level >= record.Error {
		*l = append(slices.Delete(*l, 0, max(len(*l)-maxLeads+1, 0)), lead{line.Stream, line.At.UTC(), toneOf(line)})
	}
}

// of returns the tone of the record that leads into a new trace: the one that holds its first line, or else the one before.
func (l leads) of(in *input, t *trace) tone {
	if in.inner || in.headed && t.Margin > 0 {
		t.Headed = true
		return toneOf(in.line)
	}
	for _, before := range l {
		if before.Stream == in.line.Stream && in.line.At.Sub(before.At) <= leadTime {
			return before.Tone
		}
	}
	return noError
}

// introducers returns, as a trace is confirmed, how many of its stream's last error records are part of it. What a
// runtime prints as the program dies has nothing to do with the line before, unless that line says so.
func (t *trace) introducers() int {
	switch {
	case t.Interrupted:
		return 0
	case !t.Headed && (t.Lead >= loudError || t.Lead == plainError && !t.Uncaught):
		return t.Errors + 1
	}
	return t.Errors
}
