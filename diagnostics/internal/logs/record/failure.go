package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// failureGrams has a bit for the four bytes at three places in a row from the start of each keyword, so the search need
// only look at every third byte.
var failureGrams = func() (set gramSet) {
	for _, alike := range keywords {
		for _, k := range alike {
			if k.alone {
				set.add(k.text)
				continue
			}
			for _, f := range k.phrases {
				set.add(f.text[f.key:])
			}
		}
	}
	return set
}()

type gramSet [1 << 10]uint64

// add takes in the start of a text. A short one is first given each byte that may stand beside it.
func (s *gramSet) add(text string) {
	if len(text) >= 6 {
		for i := range 3 {
			h := gramHash(binary.LittleEndian.Uint32([]byte(text[i : i+4])))
			s[h>>6] |= 1 << (h & 63)
		}
		return
	}
	padded := []byte(" " + text + " ")
	for c := range byte(0x80) {
		padded[0], padded[len(padded)-1] = c, c
		for i := 0; i < 3 && !isWord(c); i++ {
			h := gramHash(binary.LittleEndian.Uint32(padded[i:]))
			s[h>>6] |= 1 << (h & 63)
		}
	}
}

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

func saysFailure(message []byte) bool { return gradeOf(message) != harmless }

// gradeOf returns the highest grade of a message's words that are not negated, counted, or part of a name.
func gradeOf(message []byte) grade {
	found := harmless
	if isThrown(message) {
		found = sure
	}
	tried := 0
	for i := nextGram(message, 0); i >= 0; i = nextGram(message, i+3) {
		for start := max(i-2, tried); start <= i+1; start++ {
			if startsWord(message, start) {
				found = max(found, gradeAt(message, start))
			}
		}
		tried = i + 2
	}
	if last := len(message) - 4; startsWord(message, last) { // The shortest word has no byte after it here.
		found = max(found, gradeAt(message, last))
	}
	if found == excused || found != harmless && isBenign(message) {
		return harmless
	}
	return found
}

// gradeOfForm returns a message's grade, and whether every message of its form has the same. Outside the phrases that
// have a number, all that a digit can do is to count no failures. It overwrites the message.
func gradeOfForm(message []byte) (g grade, same bool) {
	g = gradeOf(memo.SetDigits(message, '1'))
	same = g == gradeOf(memo.SetDigits(message, '0'))
	for i, c := range message {
		if isUpper(c) {
			message[i] |= 0x20
		}
	}
	return g, same && !slices.ContainsFunc(numberedPhrases(), func(text []byte) bool { return bytes.Contains(message, text) })
}

// numberedPhrases returns the texts of the phrases that have or await a number, with zeros for their digits.
var numberedPhrases = sync.OnceValue(func() (texts [][]byte) {
	for _, alike := range keywords {
		for _, k := range alike {
			for _, f := range k.phrases {
				if f.then == '#' || strings.ContainsAny(f.text, digits) {
					texts = append(texts, memo.WithDigits([]byte(f.text), '0'))
				}
			}
		}
	}
	return texts
})

func startsWord(b []byte, i int) bool { return !isWord(peek(b, i-1)) && isLetter(peek(b, i)) }

// gradeAt grades the word that starts at b[start], and the phrases that it is the key of.
func gradeAt(b []byte, start int) grade {
	k := keywords.at(b[start:])
	if k == nil {
		return harmless
	}
	end := start + len(k.text)
	if k.alone && !tellsOfFailure(b, start, end) {
		return harmless
	}
	found := harmless
	switch {
	case k.alone && has(b, start, "FAILED"), isKilledJob(b, start):
		found = sure
	case k.alone:
		found = likely
	}
	for i := range k.phrases {
		f := &k.phrases[i]
		if f.grade > found && f.standsAt(b, start) && (len(f.text) > end-start || !inName(b, start, end)) {
			found = f.grade
		}
	}
	return found
}

// tellsOfFailure reports whether the failure word at b[start:end] is not negated, counted, or part of a name or setting.
func tellsOfFailure(b []byte, start, end int) bool {
	if inName(b, start, end) || inSetting(b, start) {
		return false
	}
	before, beforeStart := wordBefore(b, start)
	plural := b[end-1]|0x20 == 's'
	if plural && isDigit(peek(before, 0)) && !hasFolded(b, start, "fails") {
		return false // "3 errors" is a tally, and "job 3 fails" is not.
	}
	if len(before) > 0 && (plural || before[len(before)-1] == 's' || hasFolded(b, beforeStart, "test")) {
		if earlier, _ := wordBefore(b, beforeStart); isNo(earlier) {
			return false // "no new errors", "0 tests failed"
		}
	}
	var buffer wordBuffer
	after := skipSpaces(b, end)
	return !negates(before) && !isCount(b, end, plural) && !namesThing(buffer.lower(b[after:skipLetters(b, after)]))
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
	if fraction := skipDigits(b, end+1); assigned && isDigit(b[i]) && peek(b, end) == '.' && fraction > end+1 && peek(b, fraction) != '.' {
		return true // a measurement, as in "mean error: 0.25"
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
