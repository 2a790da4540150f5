// Package template groups log messages by the statement that wrote them.
//
// A message is first reduced to its shape, by rules that need no history: numbers, ids, paths, hosts and dates are
// values, and a run of values is one variable. Most templates are just that, so they are the same on every machine.
// A word becomes a variable only on evidence: several templates that differ in that word alone, which is not one that
// says what happened. Merging by the share of equal words, as Drain does, was rejected because it makes one problem of
// "connection refused" and "connection reset".
package template

import (
	"math/bits"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxTemplates is how many templates a miner holds. A message that then fits none gets the [Overflow] template.
	MaxTemplates = 4096
	// MaxTokens is how many words and variables of a message count.
	MaxTokens = 64
	// MaxMessage is how many bytes of a message are read.
	MaxMessage = 4096

	maxText  = 1024    // bytes in a template's text
	maxKnown = 1 << 14 // shapes whose template is remembered

	// variety is how many different words in one place show that it holds a name.
	variety = 5
	// mixedVariety does so if one of them is a value.
	mixedVariety = 3
	// minSupport is how many other words the messages must share.
	minSupport = 3
)

// Overflow is the text of the template that takes the messages for which there is no room.
var Overflow = redact.Const("other messages, beyond the limit of 4096 templates")

var overflow = &Template{Text: Overflow}

// Template is one kind of message. It never changes: a wider one replaces it.
type Template struct {
	// Text is the message with "<*>" for what varies. No two templates of a miner have the same.
	Text redact.Text `json:"text"`
	// Shape holds a hash of each word of Text.
	Shape shape `json:"shape"`
}

// Miner learns templates from one message at a time. The zero Miner is ready, and its JSON is all that it has learned.
// It is not safe for concurrent use.
type Miner struct {
	// Templates is oldest first, and only for reading.
	Templates []*Template `json:"templates,omitempty"`

	// The rest only saves time, and is built again after a restore.
	signatures []uint64
	byText     map[redact.Text]*Template
	known      map[uint64]*Template // what match gives for a shape's hash
	lexer      *lexer
}

// Add returns the message's template, and the texts of any templates that it has just replaced.
//
// The raw message is only ever compared with templates. Whatever is kept comes from its redaction.
func (m *Miner) Add(r *redact.Redactor, message []byte) (t *Template, replaced []redact.Text) {
	if m.lexer == nil {
		m.lexer, m.known = new(lexer), map[uint64]*Template{}
		m.Templates = slices.DeleteFunc(m.Templates, func(t *Template) bool { return t == nil })
		m.index()
	}
	if t = m.match(message); t != nil {
		return t, nil
	}
	if safe := r.Head(message, MaxMessage).String(); safe != string(message) {
		if t = m.match([]byte(safe)); t != nil {
			return t, nil
		}
	}
	return m.learn(r)
}

func (m *Miner) index() {
	clear(m.known)
	m.signatures, m.byText = m.signatures[:0], make(map[redact.Text]*Template, len(m.Templates))
	for _, t := range m.Templates {
		m.signatures, m.byText[t.Text] = append(m.signatures, t.Shape.signature()), t
	}
}

// match returns the oldest template that takes the message, or nil.
func (m *Miner) match(message []byte) *Template {
	m.lexer.read(message)
	if t := m.known[m.lexer.hash]; t != nil {
		return t
	}
	s := m.lexer.shape()
	lacks := ^s.signature()
	for i, signature := range m.signatures {
		if signature&lacks == 0 && m.Templates[i].Shape.covers(s) {
			if len(m.known) == maxKnown {
				clear(m.known)
			}
			m.known[m.lexer.hash] = m.Templates[i]
			return m.Templates[i]
		}
	}
	return nil
}

// learn makes a template of the message that the lexer holds, which has been redacted.
func (m *Miner) learn(r *redact.Redactor) (*Template, []redact.Text) {
	open := m.evidence(m.lexer.shape())
	if open == 0 && len(m.Templates) >= MaxTemplates {
		return overflow, nil
	}
	s, spans := m.lexer.shape().widen(m.lexer.spans[:], open)
	t := &Template{Text: r.Head(m.lexer.render(s, spans), maxText), Shape: s}
	if twin := m.byText[t.Text]; twin != nil && !s.covers(twin.Shape) {
		return twin, nil
	}
	var replaced []redact.Text
	if open != 0 {
		replaced = m.dropCovered(t)
	}
	if len(m.Templates) >= MaxTemplates {
		return overflow, nil
	}
	m.Templates, m.signatures, m.byText[t.Text] = append(m.Templates, t), append(m.signatures, s.signature()), t
	return t, replaced
}

// dropCovered removes the templates that t replaces, and returns those of their texts that differ from its own.
func (m *Miner) dropCovered(t *Template) (replaced []redact.Text) {
	kept := 0
	for i, old := range m.Templates {
		if !t.Shape.covers(old.Shape) {
			m.Templates[kept], m.signatures[kept] = old, m.signatures[i]
			kept++
			continue
		}
		if delete(m.byText, old.Text); old.Text != t.Text {
			replaced = append(replaced, old.Text)
		}
	}
	clear(m.Templates[kept:])
	clear(m.known)
	m.Templates, m.signatures = m.Templates[:kept], m.signatures[:kept]
	return replaced
}

// tally is what the templates that differ from a shape in one token have there.
type tally struct {
	others int
	mixed  bool
	taken  uint64
}

// evidence returns a bit for each token of s that the templates show to be a name.
func (m *Miner) evidence(s shape) (open uint64) {
	var tallies [MaxTokens]tally
	lacks := ^s.signature()
	for i, signature := range m.signatures {
		if missing := signature & lacks; missing&(missing-1) != 0 {
			continue
		}
		if like, ok := m.Templates[i].Shape.compare(s); ok && like.hole >= 0 {
			t := &tallies[like.hole]
			t.others, t.taken = t.others+1, t.taken|like.taken
			t.mixed = t.mixed || like.other == variable || s[like.hole] == variable
		}
	}
	var words uint64
	for i, c := range s {
		if c.isWord() {
			words |= 1 << i
		}
	}
	for i, t := range tallies[:len(s)] {
		wider := open | t.taken | 1<<i
		if (t.others+1 >= variety || t.mixed && t.others+1 >= mixedVariety) && bits.OnesCount64(words&^wider) >= minSupport {
			open = wider
		}
	}
	return open
}
