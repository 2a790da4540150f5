package tail

import "encoding/binary"

// Heads says how the files start that a cursor has read. It is packed, to be stored as it is: for each file, two bytes
// for the length of its head and eight for the hash.
type Heads string

const packedHead = 2 + 8

// Heads returns the heads by which [Known] finds this cursor's content under another path.
func (c Cursor) Heads() Heads {
	var packed []byte
	for _, m := range c.Marks {
		if key, ok := m.headKey(); ok {
			packed = binary.LittleEndian.AppendUint16(packed, uint16(key.length))
			packed = binary.LittleEndian.AppendUint64(packed, key.sum)
		}
	}
	return Heads(packed)
}

func (h Heads) all(yield func(headKey) bool) {
	for ; len(h) >= packedHead; h = h[packedHead:] {
		packed := []byte(h[:packedHead])
		if !yield(headKey{int(binary.LittleEndian.Uint16(packed)), binary.LittleEndian.Uint64(packed[2:])}) {
			return
		}
	}
}

// headKey is the hash of a file's first bytes, with their number.
type headKey struct {
	length int
	sum    uint64
}

// headKey returns false if none of the mark's file has been read.
func (m mark) headKey() (headKey, bool) {
	return headKey{int(min(m.Offset, window)), m.Head}, m.wasRead() && m.Offset > 0
}
