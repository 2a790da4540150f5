package template

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	notHex
	wide // part of a character beyond ASCII
	underscore
	dot
	slash
	atSign
	dash // and the other signs that join without saying anything
	space
	delimiter // ends a path or a value

	letter = lower | upper | wide
	core   = letter | digit | underscore
	joiner = dot | slash | atSign | dash
)

var classes = func() (table [256]class) {
	for kind, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		notHex: "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ_", underscore: "_", dot: ".", slash: `/\`, atSign: "@",
		dash: "-+$~%", space: " \t\r\n", delimiter: " \t\r\n\"'`,;|()[]{}<>",
	} {
		for _, c := range []byte(members) {
			table[c] |= kind
		}
	}
	for c := 0x80; c < len(table); c++ {
		table[c] = wide | notHex
	}
	return table
}()

// byteAt returns 0 outside b.
func byteAt(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

func is(b []byte, i int, kind class) bool { return classes[byteAt(b, i)]&kind != 0 }

// word is letters and digits, with the signs that join them, as in "db-1.example.com".
type word struct {
	start, end int
	has        class
	// hash ignores the case of ASCII letters.
	hash uint32
}

func scan(b []byte, start int) word {
	var has class
	hash, i := uint32(0x811C9DC5), start
	for {
		for ; uint(i) < uint(len(b)); i++ {
			c := b[i]
			kind := classes[c]
			if kind&core == 0 {
				break
			}
			has |= kind
			hash = (hash<<5 + hash) + uint32(c|0x20)
		}
		if c := byteAt(b, i); classes[c]&joiner == 0 && c != '\'' {
			return word{start, i, has, hash}
		}
		next, joins := i, class(0)
		for ; is(b, next, joiner); next++ {
			joins |= classes[b[next]]
		}
		if next == i && byteAt(b, i) == '\'' && byteAt(b, i+1) == 't' && byteAt(b, i-1) == 'n' {
			next++
		}
		if next == i || !is(b, next, core) || next-i > 1 && joins == dot {
			return word{start, i, has, hash}
		}
		has, hash, i = has|joins, hash*0x01000193+uint32(b[i]), next
	}
}

// firstScript cuts a word where ASCII meets another script, since some languages put no space round a number.
func (w word) firstScript(b []byte) word {
	end := w.start
	for end < w.end && is(b, end, wide) == is(b, w.start, wide) {
		end++
	}
	return scan(b[:end], w.start)
}

// isClassName recognises a dotted name that ends in a capitalised word, such as "psycopg2.OperationalError".
func isClassName(text []byte) bool {
	last := text[bytes.LastIndexByte(text, '.')+1:]
	return len(last) < len(text) && len(last) > 3 && is(text, 0, letter) && is(last, 0, upper) &&
		memo.CountDigits(last) == 0 && memo.CountDigits(text) <= 2
}

// opensRange recognises what follows the name in a range of hosts, such as "web-[1-4]", escaped or not.
func opensRange(b []byte, i int) bool {
	return byteAt(b, i) == '-' && (byteAt(b, i+1) == '[' || byteAt(b, i+1) == '\\' && byteAt(b, i+2) == '[')
}

// isErrorCode recognises a vendor's code, such as "ORA-00942".
func isErrorCode(text []byte) bool {
	prefix, number, _ := bytes.Cut(text, []byte("-"))
	switch string(prefix) {
	case "ORA", "TNS", "PLS", "ERR", "MY":
		return len(number) >= 3 && len(number) <= 6 && memo.CountDigits(number) == len(number)
	}
	return false
}

// valueEnd returns the end of the path, URL or bare value at i, without the punctuation that closes a clause.
func valueEnd(b []byte, i int) int {
	end := i
	for end < len(b) && classes[b[end]]&delimiter == 0 {
		end++
	}
	for end > i+1 && (b[end-1] == ':' || b[end-1] == '.') {
		end--
	}
	return end
}

// groupEnd returns the end of the bracketed group that opens at i, or 0 if it does not close.
func groupEnd(b []byte, i int) int {
	open, depth := b[i], 0
	for ; i < len(b); i++ {
		switch b[i] {
		case open:
			depth++
		case open + 2: // ']' and '}'
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
