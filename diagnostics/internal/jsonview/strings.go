package jsonview

import (
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codeBytes is the length of an escape such as \u00e9.
const codeBytes = 6

// stringEnd returns the offset after the string whose content starts at i, and whether it holds an escape.
func stringEnd(text string, i int) (end int, escaped bool) {
	for {
		// Nine tenths of a transcript pass through this loop, so it takes two words at a time.
		for ; i+16 <= len(text); i += 16 {
			chunk := text[i : i+16]
			if low, high := special(word(chunk)), special(word(chunk[8:])); low|high != 0 {
				skipped := bits.TrailingZeros64(low) >> 3
				i += skipped + bits.TrailingZeros64(high)>>3&-(skipped>>3) // high counts only if low had none
				break
			}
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

// appendDecoded appends the content of a valid string. Half a surrogate pair becomes U+FFFD.
func appendDecoded(out []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, '\\')
		if i < 0 {
			return append(out, s...)
		}
		out = append(out, s[:i]...)
		if c := unescaped[s[i+1]]; c != 0 {
			out, s = append(out, c), s[i+2:]
			continue
		}
		r := code(s[i:])
		s = s[i+codeBytes:]
		if pair := utf16.DecodeRune(r, code(s)); pair != utf8.RuneError {
			r, s = pair, s[codeBytes:]
		}
		out = utf8.AppendRune(out, r)
	}
}

const (
	// Strings of up to shortString bytes share allocations of spareBytes, which saves about ten for each record.
	shortString = 128
	spareBytes  = 1024
)

// keep copies s out of the text, and decodes it if it is a string's content with escapes.
func (p *Parser) keep(s string, decode bool) string {
	var room []byte
	if len(s) > shortString {
		if !decode {
			return strings.Clone(s)
		}
		room = make([]byte, 0, len(s))
	} else {
		if len(s) > len(p.spare) {
			p.spare = make([]byte, spareBytes)
		}
		room, p.spare = p.spare[:0:len(s)], p.spare[len(s):]
	}
	if decode {
		return view(appendDecoded(room, s))
	}
	return view(append(room, s...))
}
