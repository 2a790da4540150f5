package crash

// An id is at least minIDSize hexadecimal digits and dashes, of which minIDDigits are decimal digits.
const minIDSize, minIDDigits = 8, 3

// foldIDs reports whether a line has hexadecimal letters in an address, a hash or a UUID. If so, it leaves in c.folded
// the line with one byte for all their digits: a 0 in an address, and otherwise one that tells it from a number.
func (c *cache) foldIDs(text []byte) (changed bool) {
	for start := 0; start < len(text); start++ {
		if idBytes[text[start]] == 0 {
			continue
		}
		end, counts := start, int64(0)
		for ; end < len(text) && idBytes[text[end]] != 0; end++ {
			counts += idBytes[text[end]]
		}
		letters, digits := counts/idLetter, counts%idLetter/idDigit
		isAddress := start >= len("0x") && text[start-1] == 'x' && text[start-2] == '0'
		if letters > 0 && (isAddress || end-start >= minIDSize && digits >= minIDDigits && !joined(text, start-1) && !joined(text, end)) {
			if !changed {
				c.folded, changed = append(c.folded[:0], text...), true
			}
			mark := byte(0xff)
			if isAddress {
				mark = '0'
			}
			for i := start; i < end; i++ {
				if text[i] != '-' {
					c.folded[i] = mark
				}
			}
		}
		start = end
	}
	return changed
}

// joined reports whether text[i] is a letter.
func joined(text []byte, i int) bool { return i >= 0 && i < len(text) && (text[i]|0x20)-'a' < 26 }

// A sum of idBytes counts the dashes, the digits and the letters in a run, each in bits of its own.
const idDash, idDigit, idLetter = 1, 1 << 20, 1 << 40

var idBytes = func() (table [256]int64) {
	for _, c := range "0123456789" {
		table[c] = idDigit
	}
	for _, c := range "abcdef" {
		table[c] = idLetter
	}
	table['-'] = idDash
	return table
}()
