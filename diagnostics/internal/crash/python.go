package crash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	pyAwaited state = "awaited" // The above exception was the direct cause of the following exception:
	pyHandled state = "handled" // During handling of the above exception, another exception occurred:
	pyFrames  state = "frames"  // Traceback (most recent call last):
	pySource  state = "source"  //   File "/srv/app.py", line 3, in total
	pyRaised  state = "raised"  // KeyError: 'rate'
)

var (
	pyFrame     = lazy.MustCompile(`^(?:> )?File "(.+)", line (\d+)(?:,? in (.+))?$`)
	pyException = lazy.MustCompile(`^((?:[\pL_][\pL\d_]*\.|<locals>\.)*[\pL_][\pL\d_]*)(?::(?: (.*))?)?$`)
	pyMember    = lazy.MustCompile(`^\+(-\+)?-{8,}(?: (?:\d+|\.\.\.) -+)?$`)
	pyThread    = lazy.MustCompile(`^(?:Current thread|Thread|Stack) .*\(most recent call first\):$`)
	pyLibrary   = lazy.MustCompile(`(?i)[/\\](?:site-packages|dist-packages|_vendor|lib(?:64)?[/\\]py(?:thon|py)[\d.]*t?|python[\d.]*[/\\]lib)[/\\]|^<frozen |_pb2(?:_grpc)?\.py$|\.pyx$`)
	// pyApology matches a warning that may have been logged with the exception that it is about.
	pyApology = lazy.MustCompile(`\bWARN(?:ING)?\b.*(?i:fail|could not|couldn't|cannot|can't|unable|exception|skip|ignor|fall(?:ing )?back|retry)`)
	// pyLauncher matches the script that pip writes for a command, and the module that "python -m" runs.
	pyLauncher = lazy.MustCompile(`[/\\](?:bin|Scripts)[/\\][\w-]+(?:-script\.py|\.exe[/\\]__main__\.py)?$|-packages[/\\]\w+[/\\]__main__\.py$`)
	pyPackage  = lazy.MustCompile(`^.*[/\\](?:site|dist)-packages[/\\](\w+)[/\\]`)
	// pyRunners are commands that run other people's programs.
	pyRunners = strings.Fields(`gunicorn uvicorn hypercorn daphne granian waitress flask django fastapi celery rq dramatiq arq
		streamlit pytest _pytest click typer alembic airflow scrapy ipykernel IPython pkg_resources ddtrace opentelemetry`)
)

var python = runtime{openers: pythonOpeners, machines: map[string]step{"python": stepPython, "faulthandler": stepFaulthandler}}

var pythonOpeners = []opener{
	{clues: []string{"Traceback (most"}, pattern: lazy.MustCompile(`(?:\+ Exception Group )?Traceback \(most recent call last\):$`),
		begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State = "python", pyFrames }},
	// A syntax error in the main script has no heading.
	{clues: []string{`", line `}, alone: true, pattern: lazy.MustCompile(`File "(.+)", line (\d+)$`), begin: func(t *trace, r row, m []string) {
		t.Runtime, t.State, t.Uncaught, t.Fatal = "python", pySource, true, true
		t.Frames = []frame{r.frame("", m[1], number(m[2]), !isPseudoFile(m[1]))}
	}},
	{clues: []string{"Exception in thread ", "Exception ignored "}, alone: true, pattern: lazy.MustCompile(`Exception (?:in thread [^"].*:$|ignored (?:in|while|on)\b.*)`),
		begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State, t.Uncaught = "python", pyAwaited, true }},
	{clues: []string{"Fatal Python error", "Windows fatal exception"}, alone: true, pattern: lazy.MustCompile(`(?:Fatal Python error|Windows fatal exception): (.+)`),
		begin: func(t *trace, r row, m []string) {
			t.Runtime, t.Type = "faulthandler", r.name(signalName(shape(m[1])))
			t.dies()
		}},
}

// stepPython reads a chain of tracebacks, each from the outside in. The root is the last exception, or the first of
// the direct causes that lead to it. An exception that was only being handled is no cause.
func stepPython(t *trace, r row) bool {
	// What a later member of a group is chained to has nothing to do with the root.
	sideways := r.starts("|") && t.Settled && (t.current() == nil || t.current().Role == finding.Related)
	r = withoutGutter(r)
	switch {
	case r.text == "":
	case strings.HasSuffix(r.text, "Traceback (most recent call last):") && r.starts("Traceback", "+ Exception Group", "Exception Group"):
		return t.nextTraceback(r)
	case r.starts("The above exception was the direct", "During handling of the above"):
		t.State = pyAwaited
		switch {
		case t.Type.IsZero():
		case sideways:
			t.aside(r, finding.Related, "", "")
		case r.starts("During"):
			t.State = pyHandled
		default:
			t.aside(r, finding.Wrapper, "", "")
		}
		t.quote(r)
	case r.is(pyMember):
		t.State, t.Wordy = pyAwaited, false
		switch {
		case r.starts("+-+") && !t.Settled: // The first member lies under its group.
			t.demote(finding.Wrapper)
			t.quote(r)
		case strings.Contains(r.text, " "):
			t.aside(r, finding.Related, "", "")
		default:
			t.settle()
			t.State = pyRaised
		}
	case t.State == pyRaised:
		return false
	default:
		return t.pythonBody(r)
	}
	return true
}

func (t *trace) awaitsTraceback() bool { return t.State == pyAwaited || t.State == pyHandled }

// nextTraceback takes the heading of a later traceback in a chain.
func (t *trace) nextTraceback(r row) bool {
	if !t.awaitsTraceback() {
		return false
	}
	t.leaveHandled()
	t.State, t.Depth = pyFrames, 0
	t.quote(r)
	return true
}

// leaveHandled makes all that has been read mere context, once the exception that was raised during it begins.
func (t *trace) leaveHandled() {
	if t.State != pyHandled {
		return
	}
	var earlier, wrappers []cause
	for _, c := range t.Others {
		if c.Role == finding.Wrapper {
			c.Role = finding.Handled
			wrappers = append(wrappers, c)
		} else {
			earlier = append(earlier, c)
		}
	}
	t.Others = slices.Concat(earlier, wrappers)
	t.demote(finding.Handled)
	// The old root was printed before its wrappers.
	if last := len(t.Others) - 1; len(wrappers) > 0 && len(earlier) < last {
		t.Others = slices.Insert(t.Others[:last], len(earlier), t.Others[last])
	}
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
	if m := r.match(pyFrame); m != nil && !t.awaitsTraceback() {
		t.pythonFrame(r, m[3], m[1], number(m[2]))
		if r.starts("> ") { // loguru marks the frame that caught it.
			t.Uncaught, t.Fatal = false, false
		}
		return true
	}
	if m := r.match(pyException); m != nil && (r.indent == 0 || t.awaitsTraceback()) && isPythonClass(m[1]) {
		if !t.Sure && !contains(m[1], "SyntaxError", "IndentationError", "TabError") {
			return false
		}
		t.leaveHandled()
		t.pythonRaised(r, m[1], m[2])
		return true
	}
	if r.indent == 0 || !r.own || t.awaitsTraceback() {
		return false
	}
	if t.State == pySource && t.Unplaced {
		t.quote(r)
	}
	t.State, t.Unplaced = pyFrames, false
	return true
}

// pythonRaised takes the line that ends a traceback.
func (t *trace) pythonRaised(r row, kind, message string) {
	t.State, t.Sure = pyRaised, true
	unquoted := !t.Settled && len(t.Frames) > 0 && t.Frames[0].Library
	if c := t.current(); c != nil && c.Type.IsZero() {
		c.Type, c.Message = r.name(strings.TrimPrefix(kind, "__main__.")), r.message(message)
		claimLaunched(r, c)
	}
	if unquoted {
		top := t.Frames[0]
		t.quote(row{in: r.in, indent: 1, text: fmt.Sprintf(`File "%s", line %d, in %s`, top.File, top.Line, top.Function)})
	}
	t.quote(r)
}

// claimLaunched takes the package that an installed command starts for the program, if no other frame is the program's.
func claimLaunched(r row, c *cause) {
	launched, program := false, ""
	for _, f := range slices.Backward(c.Frames) {
		isLauncher := r.matchPart(pyLauncher, f.File.String()) != nil
		if !f.Library && !isLauncher {
			return
		}
		launched = launched || isLauncher
		if m := r.matchPart(pyPackage, f.File.String()); m != nil && launched && program == "" {
			program = m[0]
			if slices.Contains(pyRunners, m[1]) {
				return
			}
		}
	}
	for i, f := range c.Frames {
		if file := f.File.String(); program != "" && strings.HasPrefix(file, program) && !strings.Contains(file, "_vendor") {
			c.Frames[i].Library, c.Frames[i].Claimed = false, true
		}
	}
}

// isPythonClass tells "KeyError" and "socket.timeout" from the "INFO" and "warning" of other writers' lines.
func isPythonClass(name string) bool {
	return strings.Contains(name, ".") || name != strings.ToLower(name) && name != strings.ToUpper(name)
}

func (t *trace) pythonFrame(r row, function, file string, line int) {
	// A traceback starts where the exception was caught. One that starts in the main script was not, unless it was logged.
	t.Depth++
	if t.Depth == 1 && (function == "<module>" || function == "_run_module_as_main") && !t.pythonLogged(r) {
		t.Uncaught, t.Fatal = true, true
	}
	t.State, t.Sure = pySource, true
	t.Unplaced = t.innerFrame(r, function, file, line, pythonInApp(r, file))
	if t.Unplaced {
		t.quote(r)
	}
}

func pythonInApp(r row, file string) bool {
	return !isPseudoFile(file) && r.matchPart(pyLibrary, file) == nil
}

// pythonLogged reports whether a logger wrote the traceback: in a record, or after an error or an apology. One whose
// every line has a header is standard error as a supervisor passed it on.
func (t *trace) pythonLogged(r row) bool {
	switch before := t.Start.Before; {
	case r.in.inner:
		return r.logged()
	case t.Headed:
		return false
	case t.Lead == noError:
		r.in.singular = true
		return len(before) > 0 && pyApology.MatchString(before[len(before)-1].String())
	}
	return true
}

// stepFaulthandler reads the dump of a fatal signal, which lists every thread, top frame first.
func stepFaulthandler(t *trace, r row) bool {
	if r.is(pyThread) { // Current thread 0x00007f2a (most recent call first):
		if t.Settled = r.starts("Thread"); t.Settled {
			t.Dropped++
		} else {
			t.quote(r)
		}
		return true
	}
	m := r.match(pyFrame)
	if m != nil && !strings.Contains(r.text, ", in ") {
		t.frame(r, m[3], m[1], number(m[2]), pythonInApp(r, m[1]))
		return true
	}
	return r.starts("Extension modules:", "Python runtime state:", "<no Python frame>", "Garbage-collecting", "Binary file ", "Current thread's C stack")
}
