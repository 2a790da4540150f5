package detect

import (
	"strings"
	"sync"
)

// hintBytes is the length of the shortest hint, and how much of each picks its row in a hintIndex.
const hintBytes = 4

// hint is a text without which a line cannot match the rule at that position of obstacleRules.
type hint struct {
	text string
	rule int
}

// hintIndex finds all the rules' hints in one pass. A search for each in turn would take a twentieth of a scan.
type hintIndex struct {
	// rowOf gives, by hintHash, a row's number. Row 0 is empty.
	rowOf [1 << 12]uint8
	rows  [][]hint
}

var hints = sync.OnceValue(func() *hintIndex {
	x := &hintIndex{rows: make([][]hint, 1)}
	for i, rule := range obstacleRules {
		for _, text := range rule.hints {
			row := &x.rowOf[hintHash(text)]
			if *row == 0 {
				*row, x.rows = uint8(len(x.rows)), append(x.rows, nil)
			}
			x.rows[*row] = append(x.rows[*row], hint{text, i})
		}
	}
	return x
})

func hintHash(text string) uint32 {
	_ = text[hintBytes-1] // so that the next line compiles to one load
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 0x9E3779B1 >> 20
}

// rulesIn has a bit for each rule that has a hint in the line.
func (x *hintIndex) rulesIn(line string) (rules uint64) {
	for ; len(line) >= hintBytes; line = line[1:] {
		row := x.rowOf[hintHash(line)]
		if row == 0 {
			continue
		}
		for _, h := range x.rows[row] {
			if strings.HasPrefix(line, h.text) {
				rules |= 1 << h.rule
			}
		}
	}
	return rules
}
