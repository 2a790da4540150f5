package redact

import (
	"strings"
	"unicode/utf8"
)

// class is a set of kinds of ASCII character.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	underscore
	dash
	dot
	slash
	plus
	equals
	blank
	newline
	quote

	letter    = lower | upper
	alnum     = letter | digit
	word      = alnum | underscore
	base64URL = word | dash
	base64Std = alnum | plus | slash
	dotted    = base64URL | dot
	runChar   = dotted | plus | slash
	space     = blank | newline
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		underscore: "_", dash: "-", dot: ".", slash: "/", plus: "+", equals: "=", blank: " \t", newline: "\n",
		quote: "\"'`",
	} {
		for _, member := range []byte(members) {
			table[member] |= c
		}
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// at returns s[i], and a newline beyond either end.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return '\n'
}

// skip returns the end of the run of c that starts at i.
func skip(s string, i int, c class) int {
	for i < len(s) && is(s[i], c) {
		i++
	}
	return i
}

// skipBack returns the start of the run of c that ends at i.
func skipBack(s string, i int, c class) int {
	for i > 0 && is(s[i-1], c) {
		i--
	}
	return i
}

func skipBackslashes(s string, i int) int {
	for at(s, i) == '\\' {
		i++
	}
	return i
}

func all(s string, c class) bool { return skip(s, 0, c) == len(s) }

func count(s string, c class) (n int) {
	for i := range len(s) {
		if is(s[i], c) {
			n++
		}
	}
	return n
}

func indexFrom(s, sub string, from int) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return -1
}

func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// afterEscape returns the end of the escape, such as \n or \u003c, whose letter is at i, or else i.
func afterEscape(s string, i int) int {
	if at(s, i-1) == '\\' {
		switch at(s, i) {
		case 'n', 'r', 't':
			return i + 1
		case 'u':
			if _, ok := hexAt(s, i+1, 4); ok {
				return i + 5
			}
		}
	}
	return i
}

// startsAfter reports whether i follows something other than a character of c. An escape is not such a character.
func startsAfter(s string, i int, c class) bool {
	return !is(at(s, i-1), c) || afterEscape(s, i-1) == i || afterEscape(s, i-5) == i
}

// hexAt reads a number of n hexadecimal digits.
func hexAt(s string, i, n int) (value rune, ok bool) {
	for j := range n {
		switch c := at(s, i+j); {
		case is(c, digit):
			value = value<<4 | rune(c-'0')
		case c|0x20 >= 'a' && c|0x20 <= 'f':
			value = value<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return value, true
}

// random reports whether s has a stretch that looks generated rather than written: one in which digits or capitals
// come and go more often than in an identifier.
func random(s string) bool {
	const minStretch = 12
	for i := 0; i < len(s); i++ {
		start, changes := i, 0
		for ; i < len(s) && is(s[i], base64Std&^slash); i++ {
			if i > start && classes[s[i]] != classes[s[i-1]] {
				changes++
			}
		}
		n, stretch := i-start, s[start:i]
		if n >= minStretch && (count(stretch, digit) > 0 && changes*5 >= n || count(stretch, upper)*4 >= n && changes*4 >= n) {
			return true
		}
	}
	return false
}

// wordSet holds lower-case words.
type wordSet struct {
	words map[string]bool
	// outlines has a bit for the outline of each, which spares most other words the map.
	outlines [4]uint64
}

func setOf(words string) *wordSet {
	set := &wordSet{words: map[string]bool{}}
	for w := range strings.FieldsSeq(words) {
		set.words[w] = true
		set.outlines[outlineOf(w)/64] |= 1 << (outlineOf(w) % 64)
	}
	return set
}

// outlineOf hashes a word's length and its first and last bytes, in any case.
func outlineOf(w string) uint8 {
	if w == "" {
		return 0
	}
	return uint8((uint32(w[0]|0x20)<<16 | uint32(w[len(w)-1]|0x20)<<8 | uint32(uint8(len(w)))) * 0x9E3779B1 >> 24)
}

// has looks up w in any case, without allocating.
func (set *wordSet) has(w string) bool {
	var folded [24]byte
	if outline := outlineOf(w); set.outlines[outline/64]>>(outline%64)&1 == 0 || len(w) > len(folded) {
		return false
	}
	for i := range len(w) {
		if folded[i] = w[i]; is(w[i], upper) {
			folded[i] |= 0x20
		}
	}
	return set.words[string(folded[:len(w)])]
}
