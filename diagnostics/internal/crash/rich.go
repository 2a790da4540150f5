package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const richBox state = "box" // ╭──── Traceback (most recent call last) ────╮

var (
	richTop    = lazy.MustCompile(`[╭┌+][─-]+ Traceback \(most recent call last\) [─-]+[╮┐+]$`)
	richBottom = lazy.MustCompile(`^[╰└+][─-]+[╯┘+]$`)
	richRow    = lazy.MustCompile(`^[│|] (.*?) *[│|]$`)
	// A frame's heading may be wrapped anywhere, and loses the space at which it is.
	richFrame = lazy.MustCompile(`^(.+):(\d+) ?in ?(\S+)$|^in (\S+):(\d+)$`)
	richCode  = lazy.MustCompile(`^(?:[ ❱>╭│╰┌└|+]|\.\.\. \d+ frames hidden)`)
)

// rich reads the boxed tracebacks of the Rich library, which Typer and structlog print. They chain as Python's own do.
var rich = runtime{
	machines: map[string]step{"rich": stepRich},
	openers: []opener{{clues: []string{"call last) "}, pattern: richTop, begin: func(t *trace, _ row, _ []string) {
		t.Runtime, t.State = "rich", richBox
	}}},
}

func stepRich(t *trace, r row) bool {
	if t.State != richBox {
		if r.is(richTop) && t.nextTraceback(r) {
			t.State = richBox
			return true
		}
		// A narrow box wraps the sentence that joins two tracebacks.
		return t.awaitsTraceback() && strings.HasSuffix(r.text, ":") && hasSuffix(r.text, "exception:", "occurred:") || stepPython(t, r)
	}
	m := r.match(richRow)
	switch {
	case r.is(richBottom):
		t.richFrame(r)
		t.State = pyAwaited
	case m == nil:
		return false
	case m[1] == "" || r.matchPart(richCode, m[1]) != nil:
		t.richFrame(r)
		if t.Unplaced && hasPrefix(m[1], "❱", ">") {
			r.text, r.indent, t.Unplaced = m[1], 1, false
			t.quote(r)
		}
	default:
		// Frames with no source stand in a row, but "in" alone starts the wrapped half of a heading.
		if hasPrefix(m[1], "/", "in ") && r.matchPart(richFrame, t.Pending.String()) != nil {
			t.richFrame(r)
		}
		t.Pending = r.code(t.Pending.String()+m[1], 2*nameBytes)
	}
	return true
}

// richFrame takes the heading that has been gathered, if there is one.
func (t *trace) richFrame(r row) {
	m := r.matchPart(richFrame, t.Pending.String())
	t.Pending = redact.Text{}
	if m == nil {
		return
	}
	file := m[1]
	if file == "" {
		file = "<frozen>"
	}
	r.text, r.indent = file+":"+m[2]+m[5]+" in "+m[3]+m[4], 1
	t.pythonFrame(r, m[3]+m[4], file, number(m[2]+m[5]))
	t.State = richBox
}
