package cache

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// layout changes only if a stored index can no longer be decoded, so additions go at the end. One in another layout is
// dropped, and until the next cycle a report then lacks the dormant sources.
const layout = 1

// Encode returns the index as it is stored: a checksum, the layout, the fingerprint, the lock folders, the entries, and
// then again the folders that did not exist. A log's entry ends with its heads and notes. Numbers are varints, and each
// text follows its length. It returns nil if the index is still as it was decoded.
func (x *Index) Encode() []byte {
	if x.stored {
		return nil
	}
	size, count := 1024, 0
	for e := range x.all {
		size += len(e.key) + len(e.format) + len(e.names) + len(e.heads) + len(e.notes) + 32
		count++
	}
	b := make([]byte, 8, size)
	number := func(n uint64) { b = binary.AppendUvarint(b, n) }
	text := func(s string) { b = append(binary.AppendUvarint(b, uint64(len(s))), s...) }
	number(layout)
	number(x.fingerprint)
	number(uint64(len(x.locks)))
	folders := slices.SortedFunc(maps.Keys(x.locks), func(a, b lockFolder) int {
		return cmp.Or(cmp.Compare(a.agent, b.agent), cmp.Compare(a.path, b.path))
	})
	for _, folder := range folders {
		text(folder.agent)
		text(folder.path)
	}
	number(uint64(count))
	for e := range x.all {
		text(e.key)
		text(e.format)
		text(string(e.names))
		number(e.stamp)
		number(uint64(e.size))
		number(uint64(e.since))
		number(uint64(e.flags))
		if e.is(isLog) {
			text(string(e.heads))
			text(e.notes)
		}
	}
	for _, folder := range folders {
		if !x.locks[folder] {
			text(folder.agent)
			text(folder.path)
		}
	}
	binary.LittleEndian.PutUint64(b, xxhash.Sum64(b[8:]))
	return b
}

// Decode returns nil for anything but an intact index of this layout. The result shares the text's memory.
func Decode(data string) *Index {
	if len(data) < 8 || binary.LittleEndian.Uint64([]byte(data[:8])) != xxhash.Sum64String(data[8:]) {
		return nil
	}
	r := &fieldReader{rest: data[8:]}
	if r.number() != layout {
		return nil
	}
	x := &Index{fingerprint: r.number(), locks: map[lockFolder]bool{}, stored: true}
	for range r.count() {
		x.locks[lockFolder{r.text(), r.text()}] = true
	}
	x.entries = make([]entry, r.count())
	for i := range x.entries {
		x.entries[i] = entry{
			key: r.text(), format: r.text(), names: source.Names(r.text()),
			stamp: r.number(), size: int64(r.number()), since: int64(r.number()), flags: flags(r.number()),
		}
		if e := &x.entries[i]; e.is(isLog) {
			e.heads, e.notes = tail.Heads(r.text()), r.text()
		}
	}
	for r.rest != "" && !r.failed {
		x.locks[lockFolder{r.text(), r.text()}] = false
	}
	if r.failed {
		return nil
	}
	return x
}

type fieldReader struct {
	rest   string
	failed bool
}

func (r *fieldReader) number() uint64 {
	n, width := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.rest = r.rest[max(width, 0):]
	r.failed = r.failed || width <= 0
	return n
}

// count reads the number of things that follow, which take at least a byte each.
func (r *fieldReader) count() int {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.failed = true
		return 0
	}
	return int(n)
}

func (r *fieldReader) text() (s string) {
	n := r.count()
	s, r.rest = r.rest[:n], r.rest[n:]
	return s
}
