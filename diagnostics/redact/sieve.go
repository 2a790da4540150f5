package redact

import (
	"math/bits"
	"strings"
)

// The searches in this file take several bytes to a branch, and only say where a rule need not look. Transcripts are
// full of backslashes, slashes and dashes, and stopping at each of them was most of the cost of redaction.

const ones, highs = 0x0101010101010101, 0x8080808080808080

// eight returns s[i:i+8] as one number, with the first byte lowest.
func eight(s string, i int) uint64 {
	b := s[i : i+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// zeros has the high bit of each zero byte of x, and maybe of bytes after one.
func zeros(x uint64) uint64 { return (x - ones) &^ x & highs }

// indexCommon is indexFrom for a text whose first byte is common, at each of which strings.Index would stop.
func indexCommon(s, sub string, from int) int {
	last := len(sub) - 1
	middle := (last + 1) / 2
	a, b, c := uint64(sub[0])*ones, uint64(sub[middle])*ones, uint64(sub[last])*ones
	const step = 32
	for ; from+last+step <= len(s); from += step {
		x, y, z := s[from:][:step], s[from+middle:][:step], s[from+last:][:step]
		hits := zeros((eight(x, 0)^a)|(eight(y, 0)^b)|(eight(z, 0)^c)) | zeros((eight(x, 8)^a)|(eight(y, 8)^b)|(eight(z, 8)^c)) |
			zeros((eight(x, 16)^a)|(eight(y, 16)^b)|(eight(z, 16)^c)) | zeros((eight(x, 24)^a)|(eight(y, 24)^b)|(eight(z, 24)^c))
		if hits != 0 {
			if i := indexFrom(s[:from+last+step], sub, from); i >= 0 {
				return i
			}
		}
	}
	return indexFrom(s, sub, from)
}

// nextEscapedBreak is indexFrom for a backslash and an n.
func nextEscapedBreak(s string, from int) int {
	i := indexFrom(s, `\`, from)
	if i < 0 {
		return -1
	}
	for ; i+9 <= len(s); i += 8 {
		if hits := zeros((eight(s, i) ^ '\\'*ones) | (eight(s, i+1) ^ 'n'*ones)); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	return indexFrom(s, `\n`, i)
}

// nextJSONEscape returns the start of the next backslashes that a u or a slash follows, or -1.
func nextJSONEscape(s string, from int) int {
	i := indexFrom(s, `\`, from)
	if i < 0 {
		return -1
	}
	for ; i+1 < len(s); i++ {
		for ; i+9 <= len(s); i += 8 {
			lead, next := eight(s, i)^'\\'*ones, eight(s, i+1)
			if hits := zeros(lead|(next^'u'*ones)) | zeros(lead|(next^'/'*ones)); hits != 0 {
				i += bits.TrailingZeros64(hits) / 8
				break
			}
		}
		if next := at(s, i+1); at(s, i) == '\\' && (next == 'u' || next == '/') {
			for i > from && s[i-1] == '\\' {
				i--
			}
			return i
		}
	}
	return -1
}

// nextRun finds the next run of at least minRun token characters. From must not be inside a run.
func nextRun(s string, from int) (start, end int) {
	const window = 16
	for i := from; i+window <= len(s); {
		// Any such run holds one of these windows, and has no byte below '+', such as a space or a quote.
		if x, y := eight(s, i), eight(s, i+8); ((x-'+'*ones)|(y-'+'*ones)|x|y)&highs != 0 {
			i += minRun - window + 1
			continue
		}
		if start, end = max(skipBack(s, i, runChar), from), runEnd(s, i); end-start >= minRun {
			return start, end
		}
		i = end + 1
	}
	return len(s), len(s)
}

var inRun = func() (table [256]uint8) {
	for c := range table {
		if is(byte(c), runChar) {
			table[c] = 1
		}
	}
	return table
}()

func runEnd(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		if inRun[b[0]]&inRun[b[1]]&inRun[b[2]]&inRun[b[3]]&inRun[b[4]]&inRun[b[5]]&inRun[b[6]]&inRun[b[7]] == 0 {
			break
		}
	}
	return skip(s, i, runChar)
}

// setting is the bytes that may stand at the three places before a punctuation mark, at the mark, and after it. An
// empty string allows any, and one that starts with ^ any but the rest.
type setting [5]string

const (
	digits   = "0123456789"
	hexBytes = digits + "abcdefABCDEF"
	letters  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// settings covers every place at which a rule of scanner.punctuationAt can mark something.
var settings = [8]setting{
	// Anything but two digits on their own, as in a time, may end a name.
	{2: "^" + digits, 3: ":=>"},
	{1: "^" + digits, 3: ":=>"},
	{0: letters + digits + "_-.", 3: ":=>"},
	{3: "@"},
	// A home folder, or a URL.
	{3: `/\:`, 4: "hUu/"},
	// A dash opens a word, also after \uXXXX or \n, and a quote follows "password " or "identified by ".
	{2: "^" + letters + digits, 3: "-", 4: letters + "-"},
	{0: hexBytes, 1: hexBytes, 2: hexBytes, 3: "-", 4: letters + "-"},
	{1: `\dDyY`, 2: "nrt ", 3: "-'"},
}

// misfits has, for a byte, eight bits for each place in a setting: one for each setting that does not allow it there.
var misfits = func() (table [256]uint64) {
	for bit, places := range settings {
		for place, allowed := range places {
			listed, inverted := strings.CutPrefix(allowed, "^")
			for c := range table {
				if allowed != "" && strings.IndexByte(listed, byte(c)) >= 0 == inverted {
					table[c] |= 1 << (8*place + bit)
				}
			}
		}
	}
	return table
}()

// nextMark returns the first place from i on that fits one of the settings, or the end. It is a shift-or search, which
// settles four places in each step.
func nextMark(s string, i int) int {
	if i >= len(s) {
		return len(s)
	}
	state := misfits[at(s, i-3)]<<24 | misfits[at(s, i-2)]<<16 | misfits[at(s, i-1)]<<8 | misfits[s[i]]
	for ; i+5 <= len(s); i += 4 {
		b := s[i+1 : i+5]
		state = state<<32 | (misfits[b[0]]<<24 | misfits[b[1]]<<16 | misfits[b[2]]<<8 | misfits[b[3]])
		if fits := ^uint32(state >> 32); fits != 0 {
			return i + bits.LeadingZeros32(fits)/8
		}
	}
	for ; i < len(s); i++ {
		if state = state<<8 | misfits[at(s, i+1)]; uint8(state>>32) != 0xff {
			break
		}
	}
	return i
}
