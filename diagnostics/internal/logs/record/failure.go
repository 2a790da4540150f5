package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// failureWords have four letters or more, which the search relies on. A pair is listed under its longer word.
var failureWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`error errors errored fail fails failed failing failure failures fatal panic
		panicked exception crashed segfault corrupt corrupted denied refused unreachable unable cannot can't couldn't
		could timed memory space abnormally deadlock`) {
		words[word] = true
	}
	return words
}()

// failureGrams has a bit for the four bytes at three places in a row of each failure word, so the search need only look
// at every third byte. A short word is first given each byte that may stand beside it.
var failureGrams = func() (set [1 << 10]uint64) {
	for word := range failureWords {
		for c := range byte(0x80) {
			padded := []byte(word)
			if len(word) < 6 {
				padded = append(append([]byte{c}, word...), c)
			}
			for i := 0; i < 3 && !isWord(c); i++ {
				h := gramHash(binary.LittleEndian.Uint32(padded[i:]))
				set[h>>6] |= 1 << (h & 63)
			}
		}
	}
	return set
}()

func gramHash(gram uint32) uint32 { return (gram | 0x20202020) * 0x9e3779b1 >> 16 }

// nextGram returns the first of i, i+3 and so on at which a part of a failure word may stand, or -1.
func nextGram(b []byte, i int) int {
	for ; i+13 <= len(b); i += 12 { // four places to a branch
		w := (*[13]byte)(b[i:])
		if hits := gramBit(w[0:]) | gramBit(w[3:])<<1 | gramBit(w[6:])<<2 | gramBit(w[9:])<<3; hits != 0 {
			return i + 3*bits.TrailingZeros64(hits)
		}
	}
	for ; i+4 <= len(b); i += 3 {
		if gramBit(b[i:i+4]) != 0 {
			return i
		}
	}
	return -1
}

func gramBit(b []byte) uint64 {
	h := gramHash(binary.LittleEndian.Uint32(b))
	return failureGrams[h>>6] >> (h & 63) & 1
}

// saysFailure reports whether a message holds a failure word that is not negated, counted, or part of a name.
func saysFailure(message []byte) bool {
	for i := nextGram(message, 0); i >= 0; i = nextGram(message, i+3) {
		for start := i - 2; start <= i+1; start++ {
			if startsWord(message, start) && failureAt(message, start) {
				return true
			}
		}
	}
	last := len(message) - 4 // The shortest word has no byte after it here.
	return startsWord(message, last) && failureAt(message, last)
}

func startsWord(b []byte, i int) bool { return !isWord(peek(b, i-1)) && isLetter(peek(b, i)) }

// failureAt reports whether the word that starts at b[start] is a failure word that counts.
func failureAt(b []byte, start int) bool {
	end := skipLetters(b, start)
	if peek(b, end) == '\'' && peek(b, end+1)|0x20 == 't' {
		end += 2
	}
	var buffer, other wordBuffer
	word := buffer.lower(b[start:end])
	if len(word) < 4 || !failureWords[string(word)] || inName(b, start, end) {
		return false
	}
	before, beforeStart := wordBefore(b, start)
	after := skipSpaces(b, end)
	next := other.lower(b[after:skipLetters(b, after)])
	switch string(word) {
	case "could":
		return string(next) == "not"
	case "timed":
		return string(next) == "out" && !negates(before)
	case "space":
		return string(next) == "left" && negates(before)
	case "memory":
		out, _ := wordBefore(b, beforeStart)
		return string(buffer.lower(before)) == "of" && string(other.lower(out)) == "out"
	case "errors", "failures":
		if isDigit(peek(before, 0)) {
			return false
		}
	}
	plural := word[len(word)-1] == 's'
	if plural && len(before) > 0 {
		if earlier, _ := wordBefore(b, beforeStart); isNo(earlier) {
			return false // "no new errors"
		}
	}
	return !negates(before) && !isCount(b, end, plural) && !namesThing(next)
}

// inName reports whether the word is part of a path, an option, an identifier or a key.
func inName(b []byte, start, end int) bool {
	switch peek(b, start-1) {
	case '/', '\\', '-', '$', '?', '&':
		return true
	case '.':
		if isWord(peek(b, start-2)) {
			return true
		}
	}
	switch c := peek(b, end); c {
	case '/', '\\':
		return true
	case '.', '-':
		return isWord(peek(b, end+1))
	default:
		return isWord(c)
	}
}

// wordBefore returns the word that only spaces separate from b[i].
func wordBefore(b []byte, i int) (word []byte, start int) {
	for i > 0 && b[i-1] == ' ' {
		i--
	}
	for start = i; start > 0 && (isWord(b[start-1]) || b[start-1] == '.' || b[start-1] == '\''); {
		start--
	}
	return b[start:i], start
}

func isNo(word []byte) bool {
	var buffer wordBuffer
	switch string(buffer.lower(word)) {
	case "no", "0", "zero", "without":
		return true
	}
	return false
}

func negates(word []byte) bool {
	if len(word) > len("standard") {
		return false
	}
	var buffer wordBuffer
	switch string(buffer.lower(word)) {
	case "not", "never", "none", "nothing", "non", "on", "if", "may", "might", "standard", "didn't":
		return true
	}
	return isNo(word)
}

var leadsToValue = [256]bool{'"': true, '\'': true, ' ': true, ':': true, '=': true, '(': true, '<': true}

// isCount reports whether what follows a word gives it an empty value, as in "failed=0" and "error: none". A plural with
// any number is a tally.
func isCount(b []byte, i int, plural bool) bool {
	start, assigned := i, false
	for ; leadsToValue[peek(b, i)]; i++ {
		assigned = assigned || b[i] == ':' || b[i] == '='
	}
	end := i
	for isWord(peek(b, end)) {
		end++
	}
	if end == i {
		return assigned && (bytes.HasSuffix(bytes.TrimRight(b[start:i], " "), []byte(`""`)) || has(b, i, "[]"))
	}
	var buffer wordBuffer
	switch string(buffer.lower(b[i:end])) {
	case "0":
		return peek(b, end) != '.' || !isDigit(peek(b, end+1))
	case "none", "null", "nil", "false":
		return assigned
	}
	return plural && isDigit(b[i])
}

// namesThing reports whether a word turns the failure word before it into the name of something, as in "error log".
func namesThing(next []byte) bool {
	switch string(next) {
	case "log", "logs", "logging", "rate", "count", "counter", "handler", "handlers", "page", "pages", "reporting",
		"correction", "tracking", "budget", "threshold", "level", "support", "handling":
		return true
	}
	return false
}
