package memo

import (
	"bytes"
	"iter"
	"slices"
)

// maxWordDigits is how many digits a numbered word may have.
const maxWordDigits = 2

// Place returns where a part of a text starts and ends, or zeros if it is empty. The part must be a plain subslice of the
// text: neither a copy, nor one with a capacity of its own.
func Place(part, text []byte) (start, end int) {
	if len(part) == 0 {
		return 0, 0
	}
	start = cap(text) - cap(part)
	return start, start + len(part)
}

// Pins are the offsets in a text of the bytes on whose values a result depends.
type Pins []int32

// Add pins the digits of text[start:end].
func (p *Pins) Add(text []byte, start, end int) {
	for i := start; i < end; i++ {
		if isDigit(text[i]) {
			*p = append(*p, int32(i))
		}
	}
}

// AddWord pins the hexadecimal digits of one of [Words] wherever it stands in text, and reports whether it does anywhere.
func (p *Pins) AddWord(text, word []byte) (found bool) {
	for start, other := range Words(text) {
		if bytes.Equal(other, word) {
			found = true
			for i, c := range word {
				if isDigit(c) || 'a' <= c && c <= 'f' {
					*p = append(*p, int32(start+i))
				}
			}
		}
	}
	return found
}

// withNumberedWords returns a copy that also pins words such as "http2" and "lib64", and the 0 of "0x". Rules know many
// such words by name, and a log has few.
func (p Pins) withNumberedWords(text []byte) Pins {
	all := slices.Clone(p)
	for start, word := range Words(text) {
		switch {
		case !isDigit(word[0]) && CountDigits(word) <= maxWordDigits:
			all.Add(text, start, start+len(word))
		case len(word) > 1 && word[1] == 'x':
			all.Add(text, start, start+1)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (p Pins) key(form uint64, text []byte) uint64 {
	for _, at := range p {
		form = Mix(form, uint64(at)<<8|uint64(text[at]))
	}
	return form
}

// Words yields the runs of ASCII letters and digits that have a digit, each with its offset.
func Words(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && (isDigit(text[end]) || (text[end]|0x20)-'a' < 26) {
				end++
			}
			if word := text[start:end]; CountDigits(word) > 0 && !yield(start, word) {
				return
			}
			start = end
		}
	}
}

// WithDigits returns a copy of text in which every digit is the given one.
func WithDigits(text []byte, digit byte) []byte {
	return SetDigits(bytes.Clone(text), digit)
}

// SetDigits is WithDigits in place.
func SetDigits(text []byte, digit byte) []byte {
	for i, c := range text {
		if isDigit(c) {
			text[i] = digit
		}
	}
	return text
}

// CountDigits counts the digits in text.
func CountDigits(text []byte) (count int) {
	for _, c := range text {
		if isDigit(c) {
			count++
		}
	}
	return count
}

func isDigit(c byte) bool { return c-'0' < 10 }
