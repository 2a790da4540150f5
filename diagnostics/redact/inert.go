package redact

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// maxSequence is the longest terminal sequence that is dropped. A longer one is shown, with its escape made visible.
const maxSequence = 512

// inert drops terminal sequences, raw or escaped, and the CR of a CRLF, and makes other controls visible.
func inert(s string) string {
	for range maxRounds {
		next := inertOnce(s)
		if next == s {
			return s
		}
		s = next // Dropping one escaped sequence can bring the halves of another together.
	}
	return maskText
}

func inertOnce(s string) string {
	var out strings.Builder
	done, stop := 0, byte('\\')
	i := skipPlain(s, 0, stop)
	if !maySpellSequence(s[i:]) {
		stop = 0 // Backslashes are then plain, which spares JSON a stop at each.
	}
	for ; i < len(s); i = skipPlain(s, i, stop) {
		n, shown, changed := inertAt(s, i)
		if changed {
			if done == 0 {
				out.Grow(len(s))
			}
			out.WriteString(s[done:i])
			out.WriteString(shown)
			done = i + n
		}
		i += n
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}

// skipPlain skips printable ASCII other than stop, eight bytes at a time.
func skipPlain(s string, i int, stop byte) int {
	for stops := uint64(stop) * ones; i+8 <= len(s); i += 8 {
		x := eight(s, i)
		if others := (x | (x + ones) | (x - ' '*ones) | ((x ^ stops) - ones)) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] < 0x7f && s[i] != stop {
		i++
	}
	return i
}

// maySpellSequence reports whether s has the end of one of the spellings that escapedSequenceLen knows.
func maySpellSequence(s string) bool {
	for i := indexFrom(s, "[", 0); i >= 0; i = indexFrom(s, "[", i+1) {
		if end := s[max(i-2, 0):i]; end == "1b" || end == "1B" || end == "33" {
			return true
		}
	}
	return false
}

// inertAt says how many bytes at i belong together, and what stands for them if they may not stay.
func inertAt(s string, i int) (n int, shown string, changed bool) {
	switch c := s[i]; {
	case c == '\n' || c == '\t':
		return 1, "", false
	case c == '\\':
		n = skipBackslashes(s, i) - i
		if m := escapedSequenceLen(s[i+n:]); m > 0 {
			// Each level of quoting doubles the backslashes, so the lowest set bit counts those of the escape.
			return n + m, s[i : i+n&(n-1)], true
		}
		return n, "", false
	case c == 0x1b:
		if m := sequenceLen(s[i+1:]); m > 0 {
			return 1 + m, "", true
		}
		return 1, "␛", true
	case c == '\r' && strings.HasPrefix(s[i:], "\r\n"):
		return 1, "", true
	case c < ' ':
		return 1, string('␀' + rune(c)), true
	case c == 0x7f:
		return 1, "␡", true
	}
	c, n := utf8.DecodeRuneInString(s[i:])
	if n == 1 {
		return 1, string(utf8.RuneError), true
	}
	if hidden(c) {
		return n, fmt.Sprintf("<U+%04X>", c), true
	}
	return n, "", false
}

// hidden reports whether c, which is beyond ASCII, is a control, changes the direction of text or is invisible.
// The joiners that emoji and several scripts need are not among them.
func hidden(c rune) bool {
	return c <= 0x9f || c == 0x61c || c == 0x200b || c == 0x200e || c == 0x200f || c >= 0x2028 && c <= 0x202e ||
		c >= 0x2060 && c <= 0x206f || c == 0xfeff || c >= 0xe0000 && c <= 0xe007f
}

// escapedSequenceLen measures a control sequence whose escape character is spelled out after a backslash.
func escapedSequenceLen(s string) int {
	for _, spelling := range [...]string{"u001b[", "u001B[", "x1b[", "x1B[", "033["} {
		if strings.HasPrefix(s, spelling) {
			if n := controlLen(s[len(spelling):]); n > 0 {
				return len(spelling) + n
			}
		}
	}
	return 0
}

// sequenceLen measures the terminal sequence that follows an escape character.
func sequenceLen(s string) int {
	s = s[:min(len(s), maxSequence)]
	switch at(s, 0) {
	case '[':
		if n := controlLen(s[1:]); n > 0 {
			return 1 + n
		}
	case '(', ')':
		if c := at(s, 1); c == 'B' || c == '0' {
			return 2
		}
	case ']':
		end := strings.IndexAny(s, "\a\x1b\n")
		if at(s, end) == '\a' {
			return end + 1
		}
		if at(s, end) == 0x1b && at(s, end+1) == '\\' {
			return end + 2
		}
	}
	return 0
}

// controlLen measures the parameters and the final letter of a control sequence.
func controlLen(s string) int {
	n := 0
	for n < maxSequence && at(s, n) >= '0' && at(s, n) <= '?' {
		n++
	}
	if is(at(s, n), letter) {
		return n + 1
	}
	return 0
}
