package logs

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	leadLines = 3
	leadBytes = 240
	// keptBytes is how much of a raw line is copied for later. It is far more than is ever shown, so that the redactor
	// still sees the whole of any secret that starts in the part shown.
	keptBytes = 8 << 10
	// rereadBytes is how far before a cycle's first line its lead-up is looked for.
	rereadBytes = 32 << 10
)

// leadUp remembers the last few lines. They are redacted only if they are asked for, which few are. None is saved, since
// most lead up to nothing: those before a cycle's first line are read from the file again.
type leadUp struct {
	env     *fold.Env
	options record.Options
	// first is the cycle's first line, until earlier has been read from before it.
	first   tail.Line
	begun   bool
	earlier []redact.Text
	ring    [leadLines][]byte
	added   int
}

// begin notes where the cycle starts.
func (l *leadUp) begin(line *tail.Line) {
	l.begun, l.first = true, *line
	l.first.Text = slices.Clone(line.Text[:min(len(line.Text), leadBytes)])
}

func (l *leadUp) add(text []byte) {
	if len(text) > 0 && (isGraphic(text[0]) || len(bytes.TrimSpace(text)) > 0) {
		slot := &l.ring[l.added%leadLines]
		*slot = append((*slot)[:0], text[:min(len(text), keptBytes)]...)
		l.added++
	}
}

func isGraphic(c byte) bool { return '!' <= c && c <= '~' }

// Copy implements [crash.LeadUp].
func (l *leadUp) Copy(spare crash.LeadUp) crash.LeadUp {
	copied, _ := spare.(*leadUp)
	if copied == nil {
		copied = &leadUp{env: l.env, options: l.options}
	}
	if l.added < leadLines {
		l.readEarlier()
	}
	copied.added, copied.earlier = l.added, l.earlier
	for i := range l.ring {
		copied.ring[i] = append(copied.ring[i][:0], l.ring[i]...)
	}
	return copied
}

// Lines implements [crash.LeadUp].
func (l *leadUp) Lines() []redact.Text {
	if l.added < leadLines {
		l.readEarlier()
	}
	lines := slices.Clone(l.earlier)
	for i := max(l.added-leadLines, 0); i < l.added; i++ {
		lines = append(lines, l.line(i))
	}
	return lines[max(len(lines)-leadLines, 0):]
}

func (l *leadUp) readEarlier() {
	if l.first.Offset > 0 {
		l.earlier = l.reread()
		l.first = tail.Line{}
	}
}

// line returns one of the last few lines, by its number in this cycle.
func (l *leadUp) line(i int) redact.Text { return l.env.Redactor.Head(l.ring[i%leadLines], leadBytes) }

// reread returns the lines that the file has before the cycle's first.
func (l *leadUp) reread() []redact.Text {
	var parser record.Parser
	parser.Begin(l.options, nil, l.env.Modified)
	var secrets secrecy
	before := leadUp{env: l.env}
	for line := range bytes.Lines(bytesBefore(l.first)) {
		if rec, whole := parser.Parse(bytes.TrimRight(line, "\r\n")); whole {
			_, rec = secrets.mask(&tail.Line{}, rec)
			before.add(rec.Text)
		}
	}
	return before.Lines()
}

// bytesBefore returns the whole lines in the rereadBytes before a line. It returns nothing unless the line is still in its
// place in a plain file, so a command's output, a compressed file and one in UTF-16 give none.
func bytesBefore(line tail.Line) []byte {
	if info, err := os.Stat(line.Path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(line.Path) {
		return nil
	}
	file, err := os.Open(line.Path)
	if err != nil {
		return nil
	}
	defer file.Close()
	size := min(line.Offset, rereadBytes)
	window := make([]byte, size+int64(len(line.Text)))
	if _, err := file.ReadAt(window, line.Offset-size); err != nil || !bytes.HasSuffix(window, line.Text) {
		return nil
	}
	window = window[:size]
	if size < line.Offset {
		_, window, _ = bytes.Cut(window, []byte("\n"))
	}
	return bytes.TrimPrefix(window, []byte("\ufeff"))
}
