package logs

import (
	"bytes"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	leadLines = 3
	leadBytes = 240
	// keptBytes is how much of a raw line is copied for later. It is far more than is ever shown, so that the redactor
	// still sees the whole of any secret that starts in the part shown.
	keptBytes = 8 << 10
)

// leadUp remembers the last few lines. They are redacted only if they are asked for, which few are.
type leadUp struct {
	redactor *redact.Redactor
	// earlier is from the last cycle.
	earlier []redact.Text
	ring    [leadLines][]byte
	added   int
}

func (l *leadUp) add(text []byte) {
	if len(text) > 0 && (isGraphic(text[0]) || len(bytes.TrimSpace(text)) > 0) {
		slot := &l.ring[l.added%leadLines]
		*slot = append((*slot)[:0], text[:min(len(text), keptBytes)]...)
		l.added++
	}
}

func isGraphic(c byte) bool { return '!' <= c && c <= '~' }

// lines returns the lines before the current one, oldest first.
func (l *leadUp) lines() []redact.Text {
	lines := slices.Clone(l.earlier)
	for i := max(l.added-leadLines, 0); i < l.added; i++ {
		lines = append(lines, l.redactor.Head(l.ring[i%leadLines], leadBytes))
	}
	return lines[max(len(lines)-leadLines, 0):]
}
