// Package template groups log messages by the statement that wrote them.
//
// A message is first reduced to its shape, by rules that need no history: numbers, ids, paths, hosts and dates are
// values, and a run of values is one variable. Most templates are just that, so they are the same on every machine.
// A word becomes a variable only on evidence: several templates that differ in that word alone, which is not one that
// says what happened. Merging by the share of equal words, as Drain does, was rejected because it makes one problem of
// "connection refused" and "connection reset".
package template

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxTemplates is how many templates a miner holds. It then learns no more, and a message that fits none gets the
	// [Overflow] template.
	MaxTemplates = 4096
	// maxTokens is how many words and variables of a message count.
	maxTokens = 64
	// maxMessage is how many bytes of a message are read.
	maxMessage = 4096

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

var overflow, blank = &Template{Text: Overflow}, &Template{}

// Template is one kind of message. It never changes: a wider one replaces it.
type Template struct {
	// Text is the message with "<*>" for what varies. No two templates of a miner have the same. It is zero after
	// [Miner.DropTexts].
	Text redact.Text `json:"text,omitzero"`
	// Shape holds a hash of each word of Text.
	Shape shape `json:"shape"`

	signature uint64
}

// Signature returns a number that differs between most templates.
func (t *Template) Signature() uint64 { return t.signature }

// Wordless reports whether the template's messages hold nothing but values.
func (t *Template) Wordless() bool { return t != overflow && len(t.Shape) == 0 }

// Miner learns templates from one message at a time. The zero Miner is ready, and its JSON is all that it has learned.
// It is not safe for concurrent use.
type Miner struct {
	// Templates is oldest first, and only for reading.
	Templates []*Template `json:"templates,omitempty"`

	// The rest only saves time, and is built again after a restore.
	byText map[redact.Text]*Template
	exact  map[uint64]*Template // those without a slot, by their shape's hash
	wide   []*Template          // the others, oldest first
	known  map[uint64]*Template // which of those takes a shape, by its hash
	lexer  *lexer
	lexed  bool                // the lexer still holds the last message that was added
	recent memo.Table[reading] // by the message's form, since errors come again and again
	last   *reading            // of the last message that was added, or nil
	spare  reading
}

// Add returns the message's template, and the texts of any templates that it has just replaced. A blank
// message has the zero Text.
//
// The raw message is only ever compared with templates. Whatever is kept comes from its redaction.
func (m *Miner) Add(r *redact.Redactor, message []byte) (t *Template, replaced []redact.Text) {
	return m.AddForm(r, message, memo.Form(message))
}

// AddForm is Add for a caller that has the [memo.Form] of the message.
func (m *Miner) AddForm(r *redact.Redactor, message []byte, form uint64) (t *Template, replaced []redact.Text) {
	known, key := m.recent.Get(form, message)
	m.lexed, m.last = false, known
	if known != nil {
		return known.template, nil
	}
	if len(bytes.TrimSpace(message)) == 0 {
		return blank, nil
	}
	if m.lexer == nil {
		m.restore()
	}
	t = m.find(r, message)
	if t == nil {
		return m.learn(r)
	}
	if m.recent.Again(key) {
		m.remember(form, t, message)
	}
	return t, nil
}

// find returns the template of the message or of its redaction. Nil means that one is to be learned.
func (m *Miner) find(r *redact.Redactor, message []byte) *Template {
	if t := m.match(message); t != nil {
		m.lexed = true
		return t
	}
	if safe := r.Head(message, maxMessage).String(); safe != string(message) {
		if t := m.match([]byte(safe)); t != nil {
			return t
		}
	}
	if len(m.Templates) >= MaxTemplates {
		return overflow
	}
	return nil
}

// Begin starts a cycle. It forgets the remembered forms with their words, and the older half of a full miner's templates
// that have no slot. Such a template follows from its message alone, so it is learned again with the same text.
func (m *Miner) Begin() {
	m.recent.Forget()
	if len(m.Templates) < MaxTemplates {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(m.Templates[:MaxTemplates/2]), func(t *Template) bool { return t == nil || !t.Shape.hasSlot() })
	*m = Miner{Templates: append(kept, m.Templates[MaxTemplates/2:]...)}
}

func (m *Miner) restore() {
	saved := m.Templates
	*m = Miner{
		lexer:  new(lexer),
		byText: map[redact.Text]*Template{}, exact: map[uint64]*Template{}, known: map[uint64]*Template{},
	}
	for _, t := range saved {
		if t != nil {
			m.insert(t)
		}
	}
}

func (m *Miner) insert(t *Template) {
	t.signature = t.Shape.signature()
	if m.Templates, m.byText[t.Text] = append(m.Templates, t), t; t.Shape.hasSlot() {
		m.wide = append(m.wide, t)
	} else {
		m.exact[t.Shape.hash()] = t
	}
}

// match returns the template that takes the message, or nil.
func (m *Miner) match(message []byte) *Template {
	m.lexer.read(message)
	if t := m.exact[m.lexer.hash]; t != nil {
		return t
	}
	if t := m.known[m.lexer.hash]; t != nil {
		return t
	}
	s := m.lexer.shape()
	lacks := ^s.signature()
	for _, t := range m.wide {
		if t.signature&lacks == 0 && covers(t.Shape, s) {
			if len(m.known) == maxKnown {
				clear(m.known)
			}
			m.known[m.lexer.hash] = t
			return t
		}
	}
	return nil
}

// learn makes a template of the message that the lexer holds, which has been redacted.
func (m *Miner) learn(r *redact.Redactor) (t *Template, replaced []redact.Text) {
	open := m.evidence(m.lexer.shape())
	s, spans := m.lexer.shape().widen(m.lexer.spans[:], open)
	t = &Template{Text: r.Head(m.lexer.render(s, spans), maxText), Shape: s}
	if twin := m.byText[t.Text]; twin != nil && !covers(s, twin.Shape) {
		if t.Shape = s.joined(twin.Shape); !covers(t.Shape, twin.Shape) {
			return twin, nil
		}
	}
	if t.Shape.hasSlot() {
		replaced = m.dropCovered(t)
	}
	m.insert(t)
	m.recent.Forget()
	return t, replaced
}

// dropCovered removes the templates that t replaces, and returns those of their texts that differ from its own.
func (m *Miner) dropCovered(t *Template) (replaced []redact.Text) {
	m.Templates = slices.DeleteFunc(m.Templates, func(old *Template) bool {
		if !covers(t.Shape, old.Shape) {
			return false
		}
		if old.Text != t.Text {
			replaced = append(replaced, old.Text)
		}
		delete(m.byText, old.Text)
		delete(m.exact, old.Shape.hash())
		return true
	})
	m.wide = slices.DeleteFunc(m.wide, func(old *Template) bool { return covers(t.Shape, old.Shape) })
	clear(m.known)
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
	var tallies [maxTokens]tally
	lacks := ^s.signature()
	for _, other := range m.Templates {
		if missing := other.signature & lacks; missing&(missing-1) != 0 {
			continue
		}
		if like, ok := compare(other.Shape, s); ok && like.hole >= 0 {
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
