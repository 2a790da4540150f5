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
	// Each pair is tested in four lanes. A token opens a pair or starts with a pair's second byte, and its prefix is short
	// or long. The long ones are mostly words, whose pairs would mix with the short ones' to spell much of English.
	lanes, opensPair, closesPair, longLanes = 4, 0b0100, 0b0001, 1
	// longPrefix is the length from which a prefix fills three pairs.
	longPrefix = 6
)

// pairMisfits has, for a pair of bytes, a bit for each lane of each of the first pairs of a token that is worth an alarm.
// It is set if the pair cannot stand there.
var pairMisfits = sync.OnceValue(func() *[1 << 16]uint32 {
	table := new([1 << 16]uint32)
	for i := range table {
		table[i] = math.MaxUint32
	}
	allow := func(places uint32, firsts, seconds string) {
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
	const beyondPrefixes = math.MaxUint32&^(1<<(3*lanes)-1) | (opensPair|closesPair)<<(2*lanes)
	allow(beyondPrefixes, string(anyInRun), string(anyInRun))
	const inArmour = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 " // so that a private key's first line passes for a run
	allow(beyondPrefixes, inArmour, inArmour)
	for _, prefix := range alarmPrefixes() {
		if len(prefix) < 3 {
			continue
		}
		opens, closes := uint32(opensPair), uint32(closesPair)
		if len(prefix) >= longPrefix {
			opens, closes = opens<<longLanes, closes<<longLanes
			allow(opens<<(2*lanes), prefix[4:5], prefix[5:6])
			allow(closes<<(2*lanes), prefix[3:4], prefix[4:5])
		}
		fourth := string(anyInRun)
		if len(prefix) > 3 {
			fourth = prefix[3:4]
		}
		allow(opens, prefix[:1], prefix[1:2])
		allow(opens<<lanes, prefix[2:3], fourth)
		allow(closes, string(anyByte), prefix[:1])
		allow(closes<<lanes, prefix[1:2], prefix[2:3])
	}
	return table
})

// alarmPrefixes returns the prefixes of the tokens that are worth an alarm, and of a private key's first line.
func alarmPrefixes() []string {
	prefixes := []string{keyBegins}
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

// nextSuspectRun finds the next run of token characters in which a token that is worth an alarm, or a private key's first
// line, may start. From must not be inside a run.
func nextSuspectRun(text []byte, from int) (start, end int) {
	s := unsafe.String(unsafe.SliceData(text), len(text))
	const step, history = 2 * suspectPairs, 2 * (suspectPairs - 1)
	table, starts, state := pairMisfits(), alarmStarts(), ^uint64(0)
	i := from
	for ; i <= len(text)-step; i += step {
		b := (*[step]byte)(text[i : i+step : i+step])
		misfits := func(n int) uint64 { return uint64(table[binary.LittleEndian.Uint16(b[n:])]) }
		state = state<<(lanes*suspectPairs) | ((misfits(0)<<28 | misfits(2)<<24 | misfits(4)<<20 | misfits(6)<<16) |
			(misfits(8)<<12 | misfits(10)<<8 | misfits(12)<<4 | misfits(14)))
		// Each two bits stand for a token whose last tested pair is in this step. The highest starts first.
		for fits := ^uint32(state >> (2 * history)); fits != 0; {
			n := bits.LeadingZeros32(fits)
			place := i - history + n/2
			if h := startHash(s[place:]); starts[h/64]>>(h%64)&1 != 0 && mayAlarm(s, place) {
				return skipBack(s, place, runChar), runEnd(s, place)
			}
			fits &^= 1 << 31 >> n
		}
	}
	// Less than a step is left, in which a token that began earlier may end.
	return nextRun(s, from+skipBack(s[from:], max(i-history-from, 0), runChar))
}

func mayAlarm(s string, i int) bool {
	fits := func(o opening) bool { return o.traits&minor == 0 && strings.HasPrefix(s[i:], o.prefix) }
	return strings.HasPrefix(s[i:], keyBegins) || slices.ContainsFunc(ownShapes.at(s, i), fits) || slices.ContainsFunc(providers().at(s, i), fits)
}
