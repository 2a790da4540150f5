package record

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// maxNesting is how deep in a JSON record fields are looked for.
const maxNesting = 3

// scanJSON collects the known fields of an object. It is lenient, so a record that was cut short gives what it has. It
// runs on every line of a JSON log, where jsonview, jsontext and gjson each take at least half as long again.
func (p *Parser) scanJSON(b []byte) bool {
	p.fields.present, p.fields.torn = 0, false
	if peek(b, skipSpaces(b, 1)) != '"' {
		return false
	}
	p.fields.torn = p.fields.object(b, 0, topScope, 1) > len(b)
	return p.fields.present != 0 || !p.fields.torn
}

// object reads the object at b[i]. It returns its end, which is past the end of b if the object is broken.
func (f *fields) object(b []byte, i int, in scope, depth int) int {
	for i++; ; {
		switch i = skipSpaces(b, i); peek(b, i) {
		case ',':
			i++
			continue
		case '}':
			return i + 1
		case '"':
		default:
			return len(b) + 1
		}
		end, _ := stringEnd(b, i+1)
		k := keyNamed(b[i+1:end], in)
		if i = skipSpaces(b, end+1); peek(b, i) != ':' {
			return len(b) + 1
		}
		i = f.member(b, skipSpaces(b, i+1), k, depth)
	}
}

// member reads the value at b[i] and returns its end.
func (f *fields) member(b []byte, i int, k key, depth int) int {
	switch peek(b, i) {
	case '"':
		end, kind := stringEnd(b, i+1)
		f.put(k, b[i+1:end], kind)
		return end + 1
	case '{':
		var end int
		if k.inner != noScope && depth < maxNesting {
			end = f.object(b, i, k.inner, depth+1)
		} else {
			end = nestedEnd(b, i)
		}
		if k.field == messageField && (k.inner == noScope || !f.has(messageField)) {
			f.put(k, b[i:min(end, len(b))], plainValue)
		}
		return end
	case '[':
		end := nestedEnd(b, i)
		if k.inner == extraScope {
			f.attributes(b[i:end], extraScope)
		} else if end > i+2 {
			f.put(k, b[i:end], listValue)
		}
		return end
	}
	end := valueEnd(b, i)
	if isDigit(peek(b, i)) {
		f.put(k, b[i:end], plainValue)
	}
	return end
}

// valueEnd returns the end of the value at b[i].
func valueEnd(b []byte, i int) int {
	switch peek(b, i) {
	case '"':
		end, _ := stringEnd(b, i+1)
		return min(end+1, len(b))
	case '{', '[':
		return nestedEnd(b, i)
	}
	for i < len(b) && b[i] != ',' && b[i] != '}' && b[i] != ' ' {
		i++
	}
	return i
}

// stringEnd returns the index of the quote that closes the string whose text starts at b[start], or the end of b.
func stringEnd(b []byte, start int) (int, valueKind) {
	const short = 32
	i := start
	for ; i+8 <= len(b) && i < start+short; i += 8 { // Most strings are too short to be worth a call.
		w := binary.LittleEndian.Uint64(b[i:])
		if marks := zeroBytes(w^'"'*everyByte) | zeroBytes(w^'\\'*everyByte); marks != 0 {
			i += bits.TrailingZeros64(marks) / 8
			if b[i] == '"' {
				return i, plainValue
			}
			break
		}
	}
	quote := bytes.IndexByte(b[i:], '"')
	if quote >= 0 && bytes.IndexByte(b[i:i+quote], '\\') < 0 {
		return i + quote, plainValue
	}
	for ; quote >= 0; quote = bytes.IndexByte(b[i:], '"') {
		i += quote
		slashes := 0
		for i-slashes > start && b[i-slashes-1] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i, escapedValue
		}
		i++
	}
	return len(b), escapedValue
}

// nestedEnd returns the end of the object or list at b[i].
func nestedEnd(b []byte, i int) int {
	for depth := 0; i < len(b); i++ {
		switch b[i] {
		case '"':
			i, _ = stringEnd(b, i+1)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(b)
}

// appendUnescaped undoes the escapes of JSON, and the \x of Go's quoting. An unknown escape stays as it is.
func appendUnescaped(dst, raw []byte) []byte {
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 || i == len(raw)-1 {
			return append(dst, raw...)
		}
		dst, raw = append(dst, raw[:i]...), raw[i:]
		size := 2
		if c := escapes[raw[1]]; c != 0 {
			dst = append(dst, c)
		} else if r, ok := hexEscape(raw, `\u`, 4); ok {
			size = 6
			if low, ok := hexEscape(raw[size:], `\u`, 4); ok && utf16.IsSurrogate(r) {
				r, size = utf16.DecodeRune(r, low), 12
			}
			dst = utf8.AppendRune(dst, r)
		} else if r, ok := hexEscape(raw, `\x`, 2); ok {
			dst, size = append(dst, byte(r)), 4
		} else {
			dst = append(dst, raw[:2]...)
		}
		raw = raw[size:]
	}
}

var escapes = [256]byte{'n': '\n', 't': '\t', 'r': '\r', 'b': '\b', 'f': '\f', '"': '"', '\\': '\\', '/': '/'}

func hexEscape(raw []byte, prefix string, digits int) (rune, bool) {
	if !has(raw, 0, prefix) || len(raw) < 2+digits {
		return 0, false
	}
	var decoded [2]byte
	_, err := hex.Decode(decoded[2-digits/2:], raw[2:2+digits])
	return rune(decoded[0])<<8 | rune(decoded[1]), err == nil
}
