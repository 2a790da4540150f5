package tail

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	sniffSize = 8 << 10
	utf8Mark  = "\xef\xbb\xbf"
)

type encoding uint8

const (
	utf8Text encoding = iota
	utf16LE
	utf16BE
)

// layout is how a file stores its text.
type layout struct {
	Encoding encoding `json:"encoding,omitempty"`
	// LoneCR is true if a carriage return ends a line too.
	LoneCR bool `json:"lone_cr,omitempty"`
	// Records is true if the file is split into JSON records in place of lines.
	Records bool `json:"records,omitempty"`
	// Start is where the text begins, after a hole, a byte-order mark and the opening of a JSON envelope.
	Start int64 `json:"start,omitempty"`
}

// sniff tells the layout from a file's first bytes, and whether it is text at all.
func sniff(b []byte) (l layout, text bool) {
	b = b[:min(len(b), sniffSize)]
	switch {
	case bytes.HasPrefix(b, []byte(utf8Mark)):
		l.Start = 3
	case bytes.HasPrefix(b, []byte("\xff\xfe")):
		l = layout{Encoding: utf16LE, Start: 2}
	case bytes.HasPrefix(b, []byte("\xfe\xff")):
		l = layout{Encoding: utf16BE, Start: 2}
	case bytes.HasPrefix(b, []byte("SQLite format 3\x00")), bytes.HasPrefix(b, []byte("%PDF-")):
		return l, false
	default:
		l.Encoding = guessEncoding(b)
	}
	b = b[l.Start:]
	if l.Encoding != utf8Text {
		b = l.appendUTF8(nil, b)
	}
	l.LoneCR = bytes.IndexByte(b, '\n') < 0 && bytes.IndexByte(b[:max(len(b)-1, 0)], '\r') >= 0
	return l, !isBinary(b)
}

// guessEncoding knows UTF-16 with no byte-order mark by its ASCII characters, which have a NUL on one side.
func guessEncoding(b []byte) encoding {
	if bytes.IndexByte(b, 0) < 0 {
		return utf8Text
	}
	var little, big, units int
	for ; len(b) >= 2; b = b[2:] {
		switch {
		case b[0] == 0 && b[1] == 0:
			continue
		case b[1] == 0:
			little++
		case b[0] == 0:
			big++
		}
		units++
	}
	switch {
	case little*4 > units && little > big*4:
		return utf16LE
	case big*4 > units && big > little*4:
		return utf16BE
	}
	return utf8Text
}

// isBinary reports whether over 3% of b is control characters that logs have no use for; random bytes have 7%.
// A run of NULs counts as one, because a crash or a hole leaves such runs in text.
func isBinary(b []byte) bool {
	var odd, total int
	for i, c := range b {
		if c == 0 && i > 0 && b[i-1] == 0 {
			continue
		}
		total++
		if c < 0x1b && c != 0x01 && (c < '\a' || c > '\r') {
			odd++
		}
	}
	return odd > 3 && odd*100 > total*3
}

// unit is the size of a line end.
func (l layout) unit() int {
	if l.Encoding == utf8Text {
		return 1
	}
	return 2
}

// at returns the code unit at b[i].
func (l layout) at(b []byte, i int) rune {
	switch l.Encoding {
	case utf16LE:
		return rune(b[i]) | rune(b[i+1])<<8
	case utf16BE:
		return rune(b[i])<<8 | rune(b[i+1])
	}
	return rune(b[i])
}

func (l layout) isEnd(c rune) bool { return c == '\n' || l.LoneCR && c == '\r' }

// whole rounds a length down to whole code units.
func (l layout) whole(n int) int { return n &^ (l.unit() - 1) }

// lineEnd returns the index of the first line end in b, or -1.
func (l layout) lineEnd(b []byte) int {
	if l.Encoding == utf8Text && !l.LoneCR {
		return bytes.IndexByte(b, '\n')
	}
	for i, unit := 0, l.unit(); i+unit <= len(b); i += unit {
		if l.isEnd(l.at(b, i)) {
			return i
		}
	}
	return -1
}

// appendUTF8 decodes UTF-16. Half a surrogate pair becomes U+FFFD.
func (l layout) appendUTF8(dst, b []byte) []byte {
	for i := 0; i+2 <= len(b); i += 2 {
		c := l.at(b, i)
		if utf16.IsSurrogate(c) && i+4 <= len(b) {
			if pair := utf16.DecodeRune(c, l.at(b, i+2)); pair != utf8.RuneError {
				c, i = pair, i+2
			}
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// sample returns a copy of b as UTF-8, with a lone CR that ends a line as a newline, or with each record on a line.
func (l layout) sample(b []byte) []byte {
	if l.Records {
		return l.sampleRecords(b)
	}
	if l.Encoding == utf8Text {
		b = b[:min(len(b), sampleSize)]
	} else {
		b = l.appendUTF8(nil, b)
	}
	if l.LoneCR {
		b = bytes.ReplaceAll(bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return b[:min(len(b), sampleSize)]
}

// sniffFile is sniff for a file that may start with a hole: a writer that does not append leaves one after
// copy-and-truncate.
func sniffFile(f *file, keepHole bool) (layout, bool) {
	buf := takeBuffer()
	defer buffers.Put(buf)
	defer f.rest()
	var hole int64
	for len(f.head) > 0 && f.head[0] == 0 {
		n, err := f.ReadAt(buf[:], hole)
		rest := len(bytes.TrimLeft(buf[:n], "\x00"))
		if hole += int64(n - rest); rest > 0 || err != nil {
			break
		}
	}
	first, even := f.head, hole&^1
	if len(first) == window {
		n, _ := f.ReadAt(buf[:sniffSize], even) // an error is met again when the file is read
		first = buf[:n]
	} else {
		first = first[min(even, int64(len(first))):]
	}
	l, text := sniff(first)
	switch {
	case hole > 1 && keepHole:
		l.Start = 0
	case l.Encoding == utf8Text:
		l.Start += hole
	default:
		l.Start += even
	}
	return l, text
}
