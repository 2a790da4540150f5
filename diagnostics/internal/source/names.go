package source

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Name is the hash of a session's id. If two ids collide, their transcripts are merely loaded together.
type Name uint64

// NameOf returns the name of a session's id.
func NameOf(id string) Name { return Name(xxhash.Sum64String(id)) }

// Names is a list of names, packed at eight bytes each so that the cache stores it as it is.
type Names string

const nameBytes = 8

// PackNames returns the names of some ids.
func PackNames(ids []string) Names {
	packed := make([]byte, 0, nameBytes*len(ids))
	for _, id := range ids {
		packed = binary.LittleEndian.AppendUint64(packed, uint64(NameOf(id)))
	}
	return Names(packed)
}

// First returns the first name of a list that is not empty.
func (n Names) First() Name { return Name(binary.LittleEndian.Uint64([]byte(n[:nameBytes]))) }

// All yields each name.
func (n Names) All(yield func(Name) bool) {
	for len(n) >= nameBytes && yield(n.First()) {
		n = n[nameBytes:]
	}
}

// AnyIn reports whether one of the names is in a set.
func (n Names) AnyIn(set map[Name]bool) bool {
	for name := range n.All {
		if set[name] {
			return true
		}
	}
	return false
}
