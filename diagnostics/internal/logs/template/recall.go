package template

// A message whose form has come before is not lexed again. Its template and the places of its names are the first one's.

import (
	"bytes"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// reading is what the messages of one form come to.
type reading struct {
	template *Template
	names    []namePlace
}

// namePlace is where a name stands in a message.
type namePlace struct {
	after, text span
	part        string
	// steady says that the name is the same in every message, but for ids. Its word is then kept, once it is known.
	steady, known bool
	word          *finding.Word
}

// numberedVocabulary holds the vocabulary's words that have digits, each with zeros for them.
var numberedVocabulary = func() (words [][]byte) {
	for word := range strings.FieldsSeq(roleWords[technical] + " " + roleWords[constant]) {
		if memo.CountDigits([]byte(word)) > 0 {
			words = append(words, memo.WithDigits([]byte(word), '0'))
		}
	}
	return words
}()

// AppendWords appends the words for the first [MaxNames] names in the message that was last added, and got the template
// t. WordOf returns a name's word, or nil. It is not asked again about a name that differs only in its ids.
func (m *Miner) AppendWords(words []finding.Word, t *Template, message []byte, wordOf func(Name) *finding.Word) []finding.Word {
	if m.last == nil {
		m.last = m.read(t, message)
	}
	limit := len(words) + MaxNames
	for i := range m.last.names {
		n := &m.last.names[i]
		if !n.known {
			n.word, n.known = wordOf(Name{After: n.after.in(message), Part: n.part, Text: n.text.in(message)}), n.steady
		}
		if n.word != nil && len(words) < limit {
			words = append(words, *n.word)
		}
	}
	return words
}

// read finds the names in the message that was last added. The result is valid until the next call.
func (m *Miner) read(t *Template, message []byte) *reading {
	if m.lexer == nil {
		m.restore()
	}
	l, found := m.lexer, &m.spare
	if !m.lexed {
		l.read(message)
	}
	found.template, found.names = t, found.names[:0]
	l.names(t.Shape, func(n Name) bool {
		found.names = append(found.names, namePlace{after: l.spanOf(n.After), text: l.spanOf(n.Text), part: n.Part})
		return true
	})
	return found
}

// remember keeps the reading of the message that was last added, for those of the same form.
func (m *Miner) remember(form uint64, t *Template, message []byte) {
	names := slices.Clone(m.read(t, message).names)
	for i, n := range names {
		names[i].steady = memo.CountDigits(WithoutIDs(nil, n.text.in(message))) == 0
	}
	pins := m.lexer.allPins()
	if !m.lexed { // Its redaction decided, which may hang on any digit.
		pins.Add(message, 0, len(message))
	}
	m.last, _ = m.recent.Put(form, message, pins, reading{t, names})
}

// pin notes that the digits of a part of the message have decided something by their values.
func (l *lexer) pin(part []byte) {
	at := l.spanOf(part)
	l.pins.Add(l.b, at.start, at.end)
}

// allPins returns the digits on whose values the message's shape and the places of its names depend.
func (l *lexer) allPins() memo.Pins {
	for i, c := range l.shape() {
		if c.isWord() {
			l.pin(l.spans[i].in(l.b))
		}
	}
	plain := memo.WithDigits(l.b, '0')
	for i := range plain {
		plain[i] |= 0x20
	}
	for _, word := range numberedVocabulary {
		for rest := plain; ; {
			_, after, found := bytes.Cut(rest, word)
			if !found {
				break
			}
			rest = after
			if end := len(plain) - len(rest); !is(l.b, end, digit) {
				l.pin(l.b[end-len(word) : end])
			}
		}
	}
	return l.pins
}

// spanOf returns the place of a slice of the message.
func (l *lexer) spanOf(part []byte) span {
	start, end := memo.Place(part, l.b)
	return span{start, end}
}

func (s span) in(message []byte) []byte { return message[s.start:s.end] }
