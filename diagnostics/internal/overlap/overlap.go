// Package overlap tells which lines of a command's output its last run had already shown. It keeps only hashes.
//
// Output is taken to be a window on a log: lines leave at its start and arrive at its end. So the end of the last output
// is looked for at the start of this one, and the longest such overlap wins. A set of seen lines would be simpler, but
// would lose every repeat of a line that carries no time.
package overlap

import (
	"encoding/binary"
	"slices"
)

const (
	// maxRemembered is how many of an output's last lines are kept.
	maxRemembered = 2000
	// maxEdge is how many lines a banner or a footer may have.
	maxEdge = 2
	// minShuffled is how many unique lines two outputs must share to count as the same lines in another order.
	minShuffled = 2
)

// Output is one run's lines, as hashes.
type Output struct {
	// Dropped counts the lines that came before Lines and were not kept.
	Dropped int
	Lines   []uint64
}

// Memory is what is kept of an Output. The zero Memory has seen nothing.
type Memory struct {
	Total int `json:"total,omitempty"`
	// Head and Tail hold the first and the last hashes, eight bytes each.
	Head []byte `json:"head,omitempty"`
	Tail []byte `json:"tail,omitempty"`
}

// Remember returns the memory of an output.
func Remember(out Output) Memory {
	n := len(out.Lines)
	return Memory{Total: out.Dropped + n, Head: pack(out.Lines[:min(n, maxEdge)]), Tail: pack(out.Lines[max(n-maxRemembered, 0):])}
}

// Seen says of each line whether the remembered output held it, and whether the two overlap at all.
func (m Memory) Seen(out Output) (seen []bool, overlaps bool) {
	seen = make([]bool, len(out.Lines))
	tail := unpack(m.Tail)
	for edges := range 2*maxEdge + 1 {
		for banner := max(edges-maxEdge, 0); banner <= min(edges, maxEdge); banner++ {
			footer := edges - banner
			if banner >= len(out.Lines) || footer >= len(tail) {
				continue
			}
			body := tail[:len(tail)-footer]
			length := longest(body, out.Lines[banner:], m.Total-footer-out.Dropped)
			if length == 0 {
				continue
			}
			if edges > 0 && length <= 2*maxEdge && m.shuffled(out, seen) { // so short a match may be chance
				return seen, true
			}
			end := banner + length
			for i := banner; i < end; i++ {
				seen[i] = true
			}
			markShared(seen[:banner], out.Lines[:banner], slices.Concat(unpack(m.Head), tail))
			markShared(seen[end:], out.Lines[end:], tail[len(body):])
			return seen, true
		}
	}
	return seen, m.shuffled(out, seen)
}

// longest returns the greatest n, up to limit, for which lines[:n] and before end alike for as far back as both go.
// It is the Z algorithm, run backwards, so that a million equal lines cost no more than a million different ones.
func longest(before, lines []uint64, limit int) int {
	lines = lines[:max(min(len(lines), limit), 0)]
	at := func(i int) uint64 {
		if i < len(before) {
			return before[len(before)-1-i]
		}
		return lines[len(lines)-1-(i-len(before))]
	}
	total, z := len(before)+len(lines), make([]int, len(before))
	for i, left, right := 1, 0, 0; i < total; i++ {
		n := 0
		if i < right {
			n = min(z[i-left], right-i)
		}
		for n < len(before) && i+n < total && at(n) == at(i+n) {
			n++
		}
		if i+n > right {
			left, right = i, i+n
		}
		if i < len(before) {
			z[i] = n
		} else if n == min(len(before), total-i) {
			return total - i
		}
	}
	return 0
}

// shuffled marks the shared lines of two outputs that do not line up, as when a wrapper merges two streams. It does so
// only if most of them occur once in each, since lines that repeat anyway prove nothing.
func (m Memory) shuffled(out Output, seen []bool) bool {
	tail := unpack(m.Tail)
	before, now := counts(tail), map[uint64]int{}
	for _, line := range out.Lines {
		if before[line] > 0 {
			now[line]++
		}
	}
	unique, shared := 0, 0
	for line, n := range now {
		if shared += min(n, before[line]); n == 1 && before[line] == 1 {
			unique++
		}
	}
	if unique < minShuffled || 2*unique < shared {
		return false
	}
	markShared(seen, out.Lines, tail)
	// Lines that were too old to be remembered lie before the newer half of those that were.
	if m.Total > len(tail) {
		newer := counts(tail[len(tail)/2:])
		first := slices.IndexFunc(out.Lines, func(line uint64) bool { return newer[line] == 1 && now[line] == 1 })
		for i := range first {
			seen[i] = true
		}
	}
	return true
}

// markShared marks each line as often as it occurs among the known ones.
func markShared(seen []bool, lines, known []uint64) {
	left := counts(known)
	for i, line := range lines {
		if left[line] > 0 {
			seen[i] = true
			left[line]--
		}
	}
}

func counts(lines []uint64) map[uint64]int {
	n := make(map[uint64]int, len(lines))
	for _, line := range lines {
		n[line]++
	}
	return n
}

func pack(hashes []uint64) (packed []byte) {
	for _, hash := range hashes {
		packed = binary.LittleEndian.AppendUint64(packed, hash)
	}
	return packed
}

func unpack(packed []byte) (hashes []uint64) {
	for ; len(packed) >= 8; packed = packed[8:] {
		hashes = append(hashes, binary.LittleEndian.Uint64(packed))
	}
	return hashes
}
