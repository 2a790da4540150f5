package template

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxNames is how many of a message's names count.
	MaxNames = 10
	// maxSlotName and maxOutline are in bytes.
	maxSlotName, maxOutline = 40, 160
)

// Slot returns the name of the slot that holds n.
func (n Name) Slot(r *redact.Redactor) redact.Text {
	text := strings.TrimSpace(strings.ToLower(string(n.After)) + " " + n.Part)
	if text == "" {
		return redact.Const("subject")
	}
	return r.Text(text).Clip(maxSlotName)
}

// Words returns the words of a replaced template's text that are values in t.
func Words(r *redact.Redactor, replaced redact.Text, t *Template) []finding.Word {
	var l lexer
	l.read([]byte(replaced.String()))
	return l.words(r, t.Shape)
}

// Describe returns the values of a sentence that has no template, such as an exception's message. The first is its
// outline, in the given slot: the template that it has by its shape alone. The others are the names that this hides.
func Describe(r *redact.Redactor, slot, sentence redact.Text) []finding.Word {
	var l lexer
	l.read([]byte(sentence.OneLine().String()))
	words := l.words(r, l.shape())
	if l.n == 0 {
		return words
	}
	outline := r.Head(l.render(l.shape(), l.spans[:]), maxOutline)
	return append([]finding.Word{{Slot: slot, Text: outline}}, words...)
}

// words returns the names of a message that is redacted already.
func (l *lexer) words(r *redact.Redactor, t shape) (words []finding.Word) {
	l.names(t, func(n Name) bool {
		if plain := WithoutIDs(nil, n.Text); len(plain) > 0 {
			words = append(words, finding.Word{Slot: n.Slot(r), Text: r.Text(string(plain))})
		}
		return len(words) < MaxNames
	})
	return words
}

// Telling returns the words with digits on whose values the result of [Describe] depends.
func Telling(sentence redact.Text) (words [][]byte) {
	var l lexer
	l.read([]byte(sentence.OneLine().String()))
	l.names(l.shape(), func(n Name) bool {
		if memo.CountDigits(WithoutIDs(nil, n.Text)) > 0 {
			l.pin(n.Text)
		}
		return true
	})
	pins := l.allPins()
	for start, word := range memo.Words(l.b) {
		if slices.ContainsFunc(pins, func(at int32) bool { return start <= int(at) && int(at) < start+len(word) }) {
			words = append(words, word)
		}
	}
	return words
}
