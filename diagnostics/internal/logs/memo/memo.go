// Package memo remembers what was worked out about recent texts. A log says the same things again and again, and a hash
// of a message costs a small part of reading it.
package memo

import "hash/maphash"

const (
	// size is how many texts a table holds. A text takes the place of the one whose hash ends alike.
	size = 4096
	// WarmUp is how many texts are looked up before any is remembered, so that a short log costs no table.
	WarmUp = 1000
)

// The seed is random, so a log cannot be written to make two texts' hashes equal.
var seed = maphash.MakeSeed()

// Table holds a value for each of some recent texts. The zero Table is ready.
type Table[V any] struct {
	entries *[size]entry[V]
	asked   int
	spare   V
}

type entry[V any] struct {
	hash  uint64
	value V
}

// At returns the text's value, which is zero unless it is remembered. It may be written to until the next call.
func (t *Table[V]) At(text []byte) *V {
	if t.entries == nil {
		if t.asked++; t.asked <= WarmUp {
			var zero V
			t.spare = zero
			return &t.spare
		}
		t.entries = new([size]entry[V])
	}
	hash := maphash.Bytes(seed, text)
	e := &t.entries[hash%size]
	if e.hash != hash {
		*e = entry[V]{hash: hash}
	}
	return &e.value
}

// Forget drops every value.
func (t *Table[V]) Forget() {
	if t.entries != nil {
		clear(t.entries[:])
	}
}
