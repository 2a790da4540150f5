// Package memo remembers what was worked out about the forms of texts. A text's form is all of it but the values of its
// digits. A log says the same things again and again with new numbers in them, and a hash of a line's form costs a small
// part of reading it.
//
// Where the value of a digit decides something, as in an HTTP status, whoever worked out the result pins that digit. The
// result then holds only for the texts that have the same digit there.
package memo

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

const (
	// maxEntries bounds a table. A full one is emptied.
	maxEntries = 1 << 14
	// WarmUp is how many texts a table misses before it remembers any, so that a short log costs no table.
	WarmUp = 100
)

// The seeds are random, so a log cannot be written to make two forms' hashes equal.
var seeds = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64()} //nolint:gosec // They guard no secret.

// Form returns the hash of a text's form. Texts with one form are equally long.
func Form(text []byte) uint64 {
	const block = 16
	hash := seeds[0] + uint64(len(text))
	if len(text) < block {
		var padded [block]byte
		copy(padded[:], text)
		return mixBlock(hash, &padded)
	}
	for rest := text; len(rest) > block; rest = rest[block:] {
		hash = Mix(zeroDigits(binary.LittleEndian.Uint64(rest)), zeroDigits(binary.LittleEndian.Uint64(rest[8:]))^hash)
	}
	return mixBlock(hash, (*[block]byte)(text[len(text)-block:]))
}

func mixBlock(hash uint64, b *[16]byte) uint64 {
	return Mix(zeroDigits(binary.LittleEndian.Uint64(b[:])), zeroDigits(binary.LittleEndian.Uint64(b[8:]))^hash)
}

// zeroDigits turns each digit among eight bytes into '0'.
func zeroDigits(w uint64) uint64 {
	const each = 0x0101010101010101
	value := w ^ '0'*each
	digits := ^((value&(0x7f*each) + (0x80-10)*each) | value) >> 7 & each
	return w &^ (digits * 0x0f)
}

// Mix returns a hash of two numbers.
func Mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^seeds[1], b^seeds[2])
	return high ^ low
}

// Table holds a value for each of some forms. The zero Table is ready.
type Table[V any] struct {
	// slots has each entry under its key, and the newest of each form also under that form. It is open-addressed and at
	// most half used. A map would hash the keys again, which takes as long as finding a line's form.
	slots []slot[V]
	used  int
	// sighted has a part of the keys that were missed lately.
	sighted *[maxEntries]uint16
	misses  int
}

type slot[V any] struct {
	key   uint64
	entry *entry[V]
}

type entry[V any] struct {
	key   uint64
	pins  Pins
	value V
}

// Get returns the value for a text of this form, or nil. The key stands for the form and the text's pinned digits.
func (t *Table[V]) Get(form uint64, text []byte) (value *V, key uint64) {
	if t.used == 0 {
		return nil, form
	}
	e := t.slot(form).entry
	if e == nil {
		return nil, form
	}
	key = e.pins.key(form, text)
	if key != e.key {
		e = t.slot(key).entry
		if e == nil {
			return nil, key
		}
	}
	return &e.value, key
}

// Again notes a key that Get has missed, and reports whether it was missed before. A text with a random id in it never
// comes again, and is not worth remembering.
func (t *Table[V]) Again(key uint64) bool {
	if t.sighted == nil {
		t.misses++
		if t.misses <= WarmUp {
			return false
		}
		t.sighted = new([maxEntries]uint16)
	}
	place, mark := &t.sighted[key%maxEntries], uint16(key>>48)|1
	again := *place == mark
	*place = mark
	return again
}

// Put remembers a value for the texts of this form that have this text's bytes at the pins, and in its numbered words.
// It returns the stored value and its key.
func (t *Table[V]) Put(form uint64, text []byte, pins Pins, value V) (stored *V, key uint64) {
	t.makeRoom()
	e := &entry[V]{pins: pins.withNumberedWords(text), value: value}
	e.key = e.pins.key(form, text)
	t.set(form, e)
	t.set(e.key, e)
	return &e.value, e.key
}

// Forget drops every value.
func (t *Table[V]) Forget() { t.slots, t.used = nil, 0 }

// slot returns the slot that has a key, or the free one that would take it.
func (t *Table[V]) slot(key uint64) *slot[V] {
	for i := key; ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.key == key || s.entry == nil {
			return s
		}
	}
}

func (t *Table[V]) set(key uint64, e *entry[V]) {
	s := t.slot(key)
	if s.entry == nil {
		t.used++
	}
	*s = slot[V]{key, e}
}

// makeRoom makes sure of two free slots.
func (t *Table[V]) makeRoom() {
	const fewestSlots = 64
	old := t.slots
	switch {
	case 2*(t.used+2) <= len(old):
	case len(old) == 2*maxEntries:
		clear(old)
		t.used = 0
	default:
		t.slots, t.used = make([]slot[V], max(2*len(old), fewestSlots)), 0
		for _, s := range old {
			if s.entry != nil {
				t.set(s.key, s.entry)
			}
		}
	}
}
