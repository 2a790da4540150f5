package crash

import (
	"bytes"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The JVM, Node and .NET all start a trace with "Type: message". Only its first frame tells which one it is.

const (
	undecided = "thrown"

	thrownAwaited state = "awaited" // === 2026-12-22 08:41:46 [AppDomain.UnhandledException] ===
	thrownHead    state = "head"    // java.io.IOException: disk full
	thrownFrames  state = "frames"  //     at ...
	// maxClassName bounds the search for the end of a line's first word.
	maxClassName = 200
)

// thrownLine matches a type, a generic's arguments or an error code, and the message.
var thrownLine = lazy.MustCompile("^\\[?([\\pL_$][\\pL\\d_$.+]*)(?:`\\d+[^\\s:]*)?(?: \\[[\\w.]+\\]| \\([^)]*\\))?(?::\\s*(.*)|\\]? \\{|\\])?$")

var anyLine = lazy.MustCompile(`^`)

var thrown = runtime{openers: thrownOpeners}

var thrownOpeners = []opener{
	{clues: []string{"Exception", "Error: ", "Error [", "Throwable"}, pattern: lazy.MustCompile("[\\w$.+]*(?:Exception|Error|Throwable)(?:`\\d+[^\\s:]*)?(?: \\[\\w+\\]| \\([^)]*\\))?(?:: .*|:?$)"),
		begin: func(t *trace, r row, _ []string) { t.thrown(r) }},
	{hint: isClassName, bare: true, pattern: anyLine, begin: func(t *trace, r row, _ []string) { t.thrown(r) }},
}

// isClassName reports whether a line is "Name" or "some.Name: message", whatever the class is called.
func isClassName(text []byte) bool {
	last, lower := 0, false
	text = trimEnd(text)
	for i, c := range text[:min(len(text), maxClassName)] {
		switch {
		case c == ':':
			return lower && isUpper(text[last]) && (last > 0 && i+1 == len(text) || bytes.HasPrefix(text[i:], []byte(": ")))
		case c == '.':
			last, lower = i+1, false
		case 'a' <= c && c <= 'z':
			lower = true
		case !isUpper(c) && c != '$' && c != '_' && (i == 0 || c < '0' || c > '9'):
			return false
		}
	}
	return lower && isUpper(text[last]) && (last > 0 || bytes.HasSuffix(text, []byte("Error")))
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// thrown takes a line that starts with an exception as the innermost cause so far.
func (t *trace) thrown(r row) {
	if t.Runtime == "" {
		t.Runtime = undecided
	}
	t.State = thrownHead
	t.causedBy(r, r.text)
}

// afterLevel matches what a line says after its level.
var afterLevel = lazy.MustCompile(`(?i)^(?:.*?\b(?:error|fatal)\b[\]:\s|-]*)?(.*)`)

// headless starts a trace at its first frame, and reports whether it may: the error record just before is its message.
func (t *trace) headless(r row, runtime string) bool {
	if r.in.lead == nil || r.in.line.Before == nil {
		return false
	}
	r.in.singular = true
	before := r.in.line.Before.Lines()
	if len(before) == 0 {
		return false
	}
	message := afterLevel.FindStringSubmatch(before[len(before)-1].String())[1]
	t.Runtime, t.State, t.Type, t.Message, t.Margin = runtime, thrownHead, r.name("Error"), r.name(message), 0
	return true
}

// causedBy starts a deeper cause from "Type: message". The .NET Framework writes the whole chain on one line.
func (t *trace) causedBy(r row, text string) {
	for link := range strings.SplitSeq(text, " ---> ") {
		kind, message := splitThrown(r, link)
		t.demote(finding.Wrapper)
		t.Type, t.Message = r.name(kind), r.message(message)
	}
	t.Wordy = true
	t.quote(r)
}

// besides starts a cause from "Type: message" that is not the root.
func (t *trace) besides(r row, role finding.Role, text string) {
	kind, message := splitThrown(r, text)
	t.aside(r, role, kind, message)
}

func splitThrown(r row, text string) (kind, message string) {
	if m := r.matchPart(thrownLine, text); m != nil {
		return m[1], m[2]
	}
	return "Error", text
}
