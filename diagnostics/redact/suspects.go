package redact

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A transcript's line is full of long runs: ids, paths, names and base64. Stopping at each to look for a credential was
// a fifth of a first scan, so Secrets first sifts the line for the prefixes, with a shift-or search over pairs of bytes.

const (
	// suspectPairs is how many pairs of a token are tested. They must fit in minRun.
	suspectPairs = 8
	// A token opens a pair, or starts with a pair's second byte.
	opensPair, closesPair = 2, 1
)

// pairMisfits has, for a pair of bytes, two bits for each of the first places in a token that is worth an alarm. One is
// set if the pair cannot stand there, for each of the two ways in which a token may start.
var pairMisfits = sync.OnceValue(func() *[1 << 16]uint16 {
	table := new([1 << 16]uint16)
	for i := range table {
		table[i] = math.MaxUint16
	}
	allow := func(places uint16, firsts, seconds string) {
		for _, second := range []byte(seconds) {
			for _, first := range []byte(firsts) {
				table[uint16(first)|uint16(second)<<8] &^= places
			}
		}
	}
	var anyByte, anyInRun []byte
	for c := range 256 {
		if anyByte = append(anyByte, byte(c)); is(byte(c), runChar) {
			anyInRun = append(anyInRun, byte(c))
		}
	}
	allow(math.MaxUint16&^0b1111, string(anyInRun), string(anyInRun))
	for _, prefix := range alarmPrefixes() {
		if len(prefix) < 3 {
			continue
		}
		fourth := string(anyInRun)
		if len(prefix) > 3 {
			fourth = prefix[3:4]
		}
		allow(opensPair, prefix[:1], prefix[1:2])
		allow(opensPair<<2, prefix[2:3], fourth)
		allow(closesPair, string(anyByte), prefix[:1])
		allow(closesPair<<2, prefix[1:2], prefix[2:3])
	}
	return table
})

// alarmPrefixes returns the prefixes of the tokens that are worth an alarm.
func alarmPrefixes() (prefixes []string) {
	for _, list := range slices.Concat(ownShapes.lists, providers().lists) {
		for _, o := range list {
			if o.traits&minor == 0 {
				prefixes = append(prefixes, o.prefix)
			}
		}
	}
	return prefixes
}

// alarmStarts has a bit for the first three bytes of each of those. Most places that the pairs let through mix the pairs
// of several prefixes, and this small table turns them away.
var alarmStarts = sync.OnceValue(func() *[1 << 8]uint64 {
	set := new([1 << 8]uint64)
	for _, prefix := range alarmPrefixes() {
		if len(prefix) >= 3 {
			set[startHash(prefix)/64] |= 1 << (startHash(prefix) % 64)
		}
	}
	return set
})

func startHash(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * 0x9E3779B1 >> 18
}

// nextSuspectRun finds the next run of token characters in which a token that is worth an alarm may start. From must not be
// inside a run.
func nextSuspectRun(text []byte, from int) (start, end int) {
	s := unsafe.String(unsafe.SliceData(text), len(text))
	const step, history = 2 * suspectPairs, 2 * (suspectPairs - 1)
	table, starts, state := pairMisfits(), alarmStarts(), ^uint32(0)
	i := from
	for ; i <= len(text)-step; i += step {
		b := (*[step]byte)(text[i : i+step : i+step])
		misfits := func(n int) uint32 { return uint32(table[binary.LittleEndian.Uint16(b[n:])]) }
		state = state<<step | ((misfits(0)<<14 | misfits(2)<<12 | misfits(4)<<10 | misfits(6)<<8) |
			(misfits(8)<<6 | misfits(10)<<4 | misfits(12)<<2 | misfits(14)))
		// Each bit stands for a token whose last tested pair is in this step. The highest starts first.
		for fits := ^uint16(state >> history); fits != 0; {
			n := bits.LeadingZeros16(fits)
			place := i - history + n
			if h := startHash(s[place:]); starts[h/64]>>(h%64)&1 != 0 && mayAlarm(s, place) {
				return skipBack(s, place, runChar), runEnd(s, place)
			}
			fits &^= 1 << 15 >> n
		}
	}
	// Less than a step is left, in which a token that began earlier may end.
	return nextRun(s, from+skipBack(s[from:], max(i-history-from, 0), runChar))
}

func mayAlarm(s string, i int) bool {
	fits := func(o opening) bool { return o.traits&minor == 0 && strings.HasPrefix(s[i:], o.prefix) }
	return slices.ContainsFunc(ownShapes.at(s, i), fits) || slices.ContainsFunc(providers().at(s, i), fits)
}
