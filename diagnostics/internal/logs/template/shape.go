package template

import "slices"

// code is one token: a variable, a slot, or a word's hash and kind. Codes are saved, so a change to how they are made
// needs a new version of the saved state.
type code uint32

const (
	// variable stands for a run of values. A code from 1 to maxSlot is a slot, which also takes that many loose words.
	variable code = 0
	maxSlot  code = maxTokens

	// loose marks a word that may turn out to be a name, and fixed one that never does.
	loose code = 1 << 30
	fixed code = 1 << 31
)

func wordCode(w word, kind code) code { return code((w.hash+uint32(w.has&upper))*0x9E3779B1>>2) | kind }

func (c code) isWord() bool { return c > maxSlot }

// mix adds c to the hash of a shape.
func (c code) mix(hash uint64) uint64 { return (hash ^ hash>>29 + uint64(c) + 1) * 0x9E3779B97F4A7C15 }

// words returns how many loose words c is, or can take.
func (c code) words() code {
	if c.isWord() {
		return 1
	}
	return c
}

// shape is a message or a template as codes. No two neighbours in it are both variables or slots.
type shape []code

func (s shape) hash() (hash uint64) {
	for _, c := range s {
		hash = c.mix(hash)
	}
	return hash
}

func (s shape) hasSlot() bool {
	return slices.ContainsFunc(s, func(c code) bool { return c != variable && !c.isWord() })
}

// signature has a bit for each word. A template fits only a shape that has all of its bits.
func (s shape) signature() (bits uint64) {
	for _, c := range s {
		if c.isWord() {
			bits |= 1 << (c >> 24 & 63)
		}
	}
	return bits
}

// likeness is how a shape lines up with a template.
type likeness struct {
	// hole is the one token of the shape that the template does not take, or -1, and other is what stands there.
	hole  int
	other code
	// taken has a bit for each token of the shape that went into a slot.
	taken uint64
}

// compare lines s up with the template t. It fails if they differ in a fixed word, or in more than one token.
func compare(t, s shape) (like likeness, ok bool) {
	like.hole = -1
	j := 0
	for i, c := range t {
		switch {
		case c != variable && !c.isWord():
			end := fill(t, i, s, j)
			if end == j && i > 0 {
				return like, false
			}
			like.taken |= 1<<end - 1<<j
			j = end
			continue
		case j == len(s):
			return like, false
		case c == s[j]:
		case like.hole >= 0 || (c|s[j])&fixed != 0:
			return like, false
		default:
			like.hole, like.other = j, c
		}
		j++
	}
	return like, j == len(s)
}

// fill returns how far the slot t[i] reaches from s[j]. It leaves the word that the template has next, unless the
// same word follows it.
func fill(t shape, i int, s shape, j int) int {
	for room := t[i]; j < len(s) && s[j]&fixed == 0 && s[j].words() <= room; j++ {
		if i+1 < len(t) && s[j] == t[i+1] && (j+1 == len(s) || s[j+1] != s[j]) {
			break
		}
		room -= s[j].words()
	}
	return j
}

// covers reports whether the template t takes every message that s does.
func covers(t, s shape) bool {
	like, ok := compare(t, s)
	return ok && like.hole < 0
}

// joined returns s with the wider of each two slots or variables, if other has the same words in the same places.
// Otherwise it returns nil.
func (s shape) joined(other shape) shape {
	if len(s) == len(other)+1 { // values that open a message are no part of its shape, but a slot there is
		other = append(shape{variable}, other...)
	} else if len(s) < len(other) {
		return other.joined(s)
	}
	if !slices.EqualFunc(s, other, func(a, b code) bool { return a == b || !a.isWord() && !b.isWord() }) {
		return nil
	}
	both := make(shape, len(s))
	for i := range s {
		both[i] = max(s[i], other[i])
	}
	return both
}

// widen returns s with the tokens in open turned into slots, and the spans to match.
func (s shape) widen(spans []span, open uint64) (shape, []span) {
	var (
		wide   shape
		joined []span
	)
	for i, c := range s {
		if open>>i&1 != 0 {
			c = 1
		}
		if last := len(wide) - 1; last >= 0 && !c.isWord() && !wide[last].isWord() {
			wide[last] += c
			joined[last].end = spans[i].end
			continue
		}
		wide, joined = append(wide, c), append(joined, spans[i])
	}
	return wide, joined
}
