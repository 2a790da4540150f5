package record

import "bytes"

var newline = []byte("\n")

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' }

// isWord reports whether c can be part of an identifier, in any script.
func isWord(c byte) bool { return wordBytes[c] }

var wordBytes = func() (table [256]bool) {
	for i := range table {
		c := byte(i)
		table[c] = isLetter(c) || isDigit(c) || c == '_' || c >= 0x80
	}
	return table
}()

// everyByte, times a byte, has that byte in each of its eight places.
const everyByte = 0x0101010101010101

// zeroBytes returns the high bit of each byte of w that is 0.
func zeroBytes(w uint64) uint64 {
	const low = 0x7f * everyByte
	return ^(w&low + low | w | low)
}

// peek returns b[i], or 0 outside b.
func peek(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

// has reports whether s stands at b[i:].
func has(b []byte, i int, s string) bool {
	return i >= 0 && i+len(s) <= len(b) && string(b[i:i+len(s)]) == s
}

// hasFolded is has in any letter case, for an s in lower case.
func hasFolded(b []byte, i int, s string) bool {
	if i < 0 || i+len(s) > len(b) {
		return false
	}
	for j, c := range b[i : i+len(s)] {
		if c != s[j] && (!isUpper(c) || c|0x20 != s[j]) {
			return false
		}
	}
	return true
}

func skipSpaces(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

func skipLetters(b []byte, i int) int {
	for i < len(b) && isLetter(b[i]) {
		i++
	}
	return i
}

func skipDigits(b []byte, i int) int {
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return i
}

// skipToken returns the index of the next white space, or the end.
func skipToken(b []byte, i int) int {
	for i < len(b) && !isSpace(b[i]) {
		i++
	}
	return i
}

func trimLeft(b []byte) []byte { return b[skipSpaces(b, 0):] }

// trimRight also drops the NULs that pad a record of fixed width.
func trimRight(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// number reads the digits at b[i:]. The value means nothing if there are more than nine.
func number(b []byte, i int) (value, end int) {
	for ; i < len(b) && isDigit(b[i]); i++ {
		value = value*10 + int(b[i]-'0')
	}
	return value, i
}

// pairSet makes a set of pairs of letters, in which case does not count. It turns most words away before a look-up.
func pairSet(pairs string) (set [32]uint32) {
	for i := 0; i < len(pairs); i += 2 {
		set[pairs[i]&31] |= 1 << (pairs[i+1] & 31)
	}
	return set
}

// wordBuffer has room for the longest word or key that is looked up.
type wordBuffer [28]byte

// lower returns word in lower case, or nothing if it is too long to be a known one.
func (w *wordBuffer) lower(word []byte) []byte {
	if len(word) > len(w) {
		return nil
	}
	for i, c := range word {
		if isUpper(c) {
			c |= 0x20
		}
		w[i] = c
	}
	return w[:len(word)]
}

// withPlainSpaces mends a line that was copied from a web page, whose header has no-break spaces.
func (p *Parser) withPlainSpaces(line []byte) []byte {
	const noBreak, headerSize = "\u00a0", 48
	if !has(line, bytes.IndexByte(line[:min(len(line), headerSize)], noBreak[0]), noBreak) {
		return line
	}
	start := len(p.scratch)
	for part := range bytes.SplitSeq(line, []byte(noBreak)) {
		p.scratch = append(append(p.scratch, part...), ' ')
	}
	return p.scratch[start : len(p.scratch)-1]
}

const escape = 0x1b

// withoutColour drops a terminal's control sequences.
func (p *Parser) withoutColour(text []byte) []byte {
	i := bytes.IndexByte(text, escape)
	if i < 0 {
		return text
	}
	start := len(p.scratch)
	for ; i >= 0; i = bytes.IndexByte(text, escape) {
		p.scratch = append(p.scratch, text[:i]...)
		i++
		if c := peek(text, i); c == '[' || c == '(' {
			for i++; i < len(text) && text[i] >= ' ' && text[i] < '@'; {
				i++
			}
			i++
		}
		text = text[min(i, len(text)):]
	}
	p.scratch = append(p.scratch, text...)
	return p.scratch[start:]
}
