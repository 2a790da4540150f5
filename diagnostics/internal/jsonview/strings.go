package jsonview

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const (
	// codeBytes is the length of an escape such as \u00e9.
	codeBytes = 6
	// vectorBytes is one step of skipVectors.
	vectorBytes = 32
	// decodeMargin is the end of a string that decodeVectors leaves.
	decodeMargin = 128
)

// stringEnd returns the offset after the string whose content starts at i, and whether it holds an escape.
func stringEnd(text string, i int) (end int, escaped bool) {
	for {
		// Nine tenths of a transcript pass through here.
		if hasVectors && i+vectorBytes < len(text) {
			var met bool
			i, met = skipVectors(text, i)
			escaped = escaped || met
		} else {
			i = skipWords(text, i)
		}
		switch c := at(text, i); {
		case c == '"':
			return i + 1, escaped
		case c < ' ':
			return invalid, false
		case c != '\\':
			i++
		case unescaped[at(text, i+1)] != 0:
			i, escaped = i+2, true
		case code(text[i:]) != invalid:
			i, escaped = i+codeBytes, true
		default:
			return invalid, false
		}
	}
}

// skipWords passes plain bytes two words at a time. It may stop early near the end.
func skipWords(text string, i int) int {
	for ; i+16 <= len(text); i += 16 {
		chunk := text[i : i+16]
		if low, high := special(word(chunk)), special(word(chunk[8:])); low|high != 0 {
			skipped := bits.TrailingZeros64(low) >> 3
			return i + skipped + bits.TrailingZeros64(high)>>3&-(skipped>>3) // high counts only if low had none
		}
	}
	return i
}

// word compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// special sets the top bit of the first byte that is a quote, a backslash or a control character, and of none before it.
// Flipping bit 1 turns a quote into 0x20 and keeps control characters below that, so one subtraction finds both.
func special(w uint64) uint64 {
	const each = 0x0101010101010101
	return (((w ^ each*2) - each*0x21) | ((w ^ each*'\\') - each)) &^ w & (each * 0x80)
}

// code returns the number in the \u escape that s starts with.
func code(s string) rune {
	if len(s) < codeBytes || s[:2] != `\u` {
		return invalid
	}
	var r rune
	for i := 2; i < codeBytes; i++ {
		switch digit, letter := s[i]-'0', s[i]|0x20-'a'; {
		case digit <= 9:
			r = r<<4 | rune(digit)
		case letter <= 5:
			r = r<<4 | rune(letter+10)
		default:
			return invalid
		}
	}
	return r
}

// decode writes the content of a valid string to out, which is as long, and returns the part that it used. Half a
// surrogate pair becomes U+FFFD.
func decode(out []byte, s string) []byte {
	n := 0
	for i := 0; i < len(s); {
		if hasVectors && i+decodeMargin < len(s) && s[i] != '\\' {
			i, n = decodeVectors(out[:len(s)], s, i, n)
		}
		// Escapes come every few words in source code, too often for a call to find each and another to copy up to it.
		for i+8 <= len(s) {
			w := word(s[i : i+8])
			binary.LittleEndian.PutUint64(out[n:], w)
			if found := special(w); found != 0 {
				plain := bits.TrailingZeros64(found) >> 3
				i, n = i+plain, n+plain
				break
			}
			i, n = i+8, n+8
		}
		switch {
		case i == len(s):
		case s[i] != '\\':
			out[n], i, n = s[i], i+1, n+1
		case s[i+1] != 'u':
			out[n], i, n = unescaped[s[i+1]], i+2, n+1
		default:
			r := code(s[i:])
			i += codeBytes
			if pair := utf16.DecodeRune(r, code(s[i:])); pair != utf8.RuneError {
				r, i = pair, i+codeBytes
			}
			n += utf8.EncodeRune(out[n:], r)
		}
	}
	return out[:n]
}

const (
	// Strings of up to shortString bytes share allocations of spareBytes, which saves about ten for each record.
	shortString = 128
	spareBytes  = 1024
	// The room for lent strings grows from leastLent to mostLent bytes. A longer string has its own, which is not kept.
	leastLent, mostLent = 32 << 10, 1 << 20
)

// lend decodes a string's content into room that the next text will use again.
func (p *Parser) lend(s string) string {
	if len(s) > mostLent {
		return p.keep(s, true)
	}
	if len(s) > cap(p.lent)-len(p.lent) {
		p.lent = make([]byte, 0, min(max(2*cap(p.lent), len(s), leastLent), mostLent))
	}
	used := len(p.lent)
	decoded := decode(p.lent[used:used+len(s)], s)
	p.lent = p.lent[:used+len(decoded)]
	return view(decoded)
}

// keep copies s out of the text, and decodes it if it is a string's content with escapes.
func (p *Parser) keep(s string, escaped bool) string {
	var room []byte
	if len(s) > shortString {
		if !escaped {
			return strings.Clone(s)
		}
		room = make([]byte, len(s))
	} else {
		if len(s) > len(p.spare) {
			p.spare = make([]byte, spareBytes)
		}
		room, p.spare = p.spare[:len(s):len(s)], p.spare[len(s):]
	}
	if escaped {
		return view(decode(room, s))
	}
	copy(room, s)
	return view(room)
}
