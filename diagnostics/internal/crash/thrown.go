package crash

import (
	"bytes"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The JVM, Node and .NET all start a trace with "Type: message". Only its first frame tells which one it is.

const (
	thrownAwaited state = "awaited" // === 2026-12-22 08:41:46 [AppDomain.UnhandledException] ===
	thrownHead    state = "head"    // java.io.IOException: disk full
	thrownFrames  state = "frames"  //     at ...
	// maxClassName bounds the search for the end of a line's first word.
	maxClassName = 200
)

// thrownLine matches a type, a generic's arguments or an error code, and the message.
var thrownLine = lazy.MustCompile("^\\[?([\\pL_$][\\pL\\d_$.+]*)(?:`\\d+[^\\s:]*)?(?: \\[[\\w.]+\\]| \\([^)]*\\))?(?::\\s*(.*)|\\]? \\{|\\])?$")

var thrownOpeners = []opener{
	{[]string{"Exception", "Error: ", "Error [", "Throwable"}, lazy.MustCompile("[\\w$.+]*(?:Exception|Error|Throwable)(?:`\\d+[^\\s:]*)?(?: \\[\\w+\\]| \\([^)]*\\))?(?:: .*|:?$)"), false,
		func(t *trace, r row, _ []string) { t.thrown(r) }},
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
		t.Runtime = "thrown"
	}
	t.State = thrownHead
	t.causedBy(r, r.text)
}

// causedBy starts a deeper cause from "Type: message". The .NET Framework writes the whole chain on one line.
func (t *trace) causedBy(r row, text string) {
	if at := strings.LastIndex(text, " ---> "); at >= 0 {
		text = text[at+len(" ---> "):]
	}
	if m := thrownLine.FindStringSubmatch(text); m != nil {
		t.because(r, m[1], m[2])
	} else {
		t.because(r, "Error", text)
	}
}

func stepThrown(t *trace, r row) bool {
	switch {
	case r.is(jvmFrame):
		t.Runtime = "jvm"
		return stepJVM(t, r)
	case r.is(nodeFrame):
		t.Runtime = "node"
		return stepNode(t, r)
	case r.is(dotnetFrame), r.starts("---> "):
		t.Runtime = "dotnet"
		return stepDotnet(t, r)
	}
	return false
}
