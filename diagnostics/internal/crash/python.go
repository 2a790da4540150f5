package crash

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	pyAwaited state = "awaited" // The above exception was the direct cause of the following exception:
	pyFrames  state = "frames"  // Traceback (most recent call last):
	pySource  state = "source"  //   File "/srv/app.py", line 3, in total
	pyRaised  state = "raised"  // KeyError: 'rate'
)

var (
	pyFrame     = lazy.MustCompile(`^File "(.+)", line (\d+)(?:,? in (.+))?$`)
	pyException = lazy.MustCompile(`^((?:[\pL_][\pL\d_]*\.|<locals>\.)*[\pL_][\pL\d_]*)(?::(?: (.*))?)?$`)
	pyMember    = lazy.MustCompile(`^\+(-\+)?-{8,}(?: (?:\d+|\.\.\.) -+)?$`)
	pyThread    = lazy.MustCompile(`^(?:Current thread|Thread|Stack) .*\(most recent call first\):$`)
	pyLibrary   = lazy.MustCompile(`(?i)[/\\](?:site-packages|dist-packages|_vendor|lib(?:64)?[/\\]py(?:thon|py)[\d.]*t?|python[\d.]*[/\\]lib)[/\\]|^<frozen |_pb2(?:_grpc)?\.py$|\.pyx$`)
)

var pythonOpeners = []opener{
	{[]string{"Traceback (most"}, lazy.MustCompile(`(?:\+ Exception Group )?Traceback \(most recent call last\):$`), false,
		func(t *trace, _ row, _ []string) { t.Runtime, t.State = "python", pyFrames }},
	// A syntax error in the main script has no heading.
	{[]string{`", line `}, lazy.MustCompile(`File "(.+)", line (\d+)$`), true, func(t *trace, r row, m []string) {
		t.Runtime, t.State, t.Uncaught, t.Fatal = "python", pySource, true, true
		t.Frames = []finding.Location{r.location("", m[1], number(m[2]))}
	}},
	{[]string{"Exception in thread ", "Exception ignored "}, lazy.MustCompile(`Exception (?:in thread [^"].*:$|ignored (?:in|while|on)\b.*)`), true,
		func(t *trace, _ row, _ []string) { t.Runtime, t.State, t.Uncaught = "python", pyAwaited, true }},
	{[]string{"Fatal Python error", "Windows fatal exception"}, lazy.MustCompile(`(?:Fatal Python error|Windows fatal exception): (.+)`), true,
		func(t *trace, r row, m []string) {
			t.Runtime, t.Type = "faulthandler", r.name(signalName(shape(m[1])))
			t.dies()
		}},
}

// stepPython reads a chain of tracebacks. The first is the innermost cause, and its last frame is the top one.
func stepPython(t *trace, r row) bool {
	r = withoutGutter(r)
	switch {
	case r.text == "":
	case strings.HasSuffix(r.text, "Traceback (most recent call last):") && r.starts("Traceback", "+ Exception Group", "Exception Group"):
		if t.State != pyAwaited {
			return false
		}
		t.State, t.Depth = pyFrames, 0
		t.quote(r)
	case r.starts("The above exception was the direct cause", "During handling of the above exception"):
		t.State, t.Settled = pyAwaited, !t.Type.IsZero()
		t.quote(r)
	case r.is(pyMember):
		if t.State = pyAwaited; r.starts("+-+") && !t.Settled {
			t.because(r, "", "") // The first member lies under its group.
		} else if t.Settled = true; !strings.Contains(r.text, " ") {
			t.State = pyRaised
		}
		t.Wordy = false
	case t.State == pyRaised:
		return false
	default:
		return t.pythonBody(r)
	}
	return true
}

// withoutGutter removes the "  | " that stands before the lines of an exception group.
func withoutGutter(r row) row {
	if rest, ok := strings.CutPrefix(r.text, "|"); ok {
		r.text = strings.TrimLeft(rest, " ")
		r.indent = max(len(rest)-len(r.text)-1, 0)
	}
	return r
}

func (t *trace) pythonBody(r row) bool {
	if m := r.match(pyFrame); m != nil && t.State != pyAwaited {
		t.pythonFrame(r, m[3], m[1], number(m[2]))
		return true
	}
	if m := r.match(pyException); m != nil && (r.indent == 0 || t.State == pyAwaited) && isPythonClass(m[1]) {
		if !t.Sure && !contains(m[1], "SyntaxError", "IndentationError", "TabError") {
			return false
		}
		if t.State, t.Sure = pyRaised, true; t.Type.IsZero() {
			t.Type, t.Message = r.name(strings.TrimPrefix(m[1], "__main__.")), r.message(m[2])
		}
		t.quote(r)
		return true
	}
	if r.indent == 0 || !r.own || t.State == pyAwaited {
		return false
	}
	if t.State == pySource && t.Unplaced {
		t.quote(r)
	}
	t.State, t.Unplaced = pyFrames, false
	return true
}

// isPythonClass tells "KeyError" and "socket.timeout" from the "INFO" and "warning" of other writers' lines.
func isPythonClass(name string) bool {
	return strings.Contains(name, ".") || name != strings.ToLower(name) && name != strings.ToUpper(name)
}

func (t *trace) pythonFrame(r row, function, file string, line int) {
	// A traceback starts where the exception was caught, so one that starts in the main script was not.
	if t.Depth++; t.Depth == 1 && (function == "<module>" || function == "_run_module_as_main") {
		t.Uncaught, t.Fatal = true, true
	}
	inApp := !pyLibrary.MatchString(file)
	t.State, t.Sure, t.Unplaced = pySource, true, inApp && !t.Settled
	if t.Unplaced {
		t.quote(r)
	}
	frames := &t.Frames
	if !t.Settled {
		t.Top = r.name(function)
	} else if frames = &t.Outer; len(t.Frames) > 0 {
		return
	}
	if inApp {
		*frames = slices.Insert((*frames)[:min(len(*frames), maxFrames-1)], 0, r.location(function, file, line))
	}
}

// stepFaulthandler reads the dump of a fatal signal, which lists every thread, top frame first.
func stepFaulthandler(t *trace, r row) bool {
	if r.is(pyThread) { // Current thread 0x00007f2a (most recent call first):
		if t.Settled = r.starts("Thread"); !t.Settled {
			t.quote(r)
		}
		return true
	}
	m := r.match(pyFrame)
	if m != nil && !strings.Contains(r.text, ", in ") {
		t.frame(r, m[3], m[1], number(m[2]), !pyLibrary.MatchString(m[1]))
		return true
	}
	return r.starts("Extension modules:", "Python runtime state:", "<no Python frame>", "Garbage-collecting", "Binary file ", "Current thread's C stack")
}
