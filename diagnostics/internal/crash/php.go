package crash

import (
	"encoding/json"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	phpMessage state = "message" // PHP Fatal error:  Uncaught RuntimeException: a message that goes on
	phpFrames  state = "frames"  // ... in /srv/Cart.php:48
	phpEcho    state = "echo"    // Fatal error: Uncaught RuntimeException: the same again, for the screen

	phpClass = `([\w\\]+(?:@anonymous)?)`
	phpFatal = `(?:PHP )?(?:Fatal|Parse|Recoverable fatal|Catchable fatal) error: +`
	// What wraps a line may go on after it: a quote, Monolog's braces, nginx's or Apache's words.
	phpEnd = `(?:\)?["',; ].*|\)|\\n.*)?$`
)

var (
	phpUncaught = lazy.MustCompile(phpFatal + `Uncaught (?:exception '` + phpClass + `'(?: with message)?|` + phpClass + `:?) (.*)`)
	phpError    = lazy.MustCompile(phpFatal + `(.+ in \S+ on line \d+.*)`)
	// Monolog, which Laravel and Symfony log with.
	phpObject = lazy.MustCompile(`\[object\] \(` + phpClass + `\(code: [^)]*\): (.*)`)
	phpString = lazy.MustCompile(`(?:([\w\\]*(?:Exception|Error)):|exception '` + phpClass + `' with message) (.* in \S+\.php(?:\(\d+\) : eval\(\)'d code)?:\d+)$`)
	phpNext   = lazy.MustCompile(`^Next ` + phpClass + `: (.*)`)
	phpPlace  = lazy.MustCompile(`^(.*?) ?\b(?:in|at) (\S+\.(?:php|phtml|inc|module|install|theme)|/\S+?|Command line code)(?:\(\d+\) : eval\(\)'d code)?(?::| on line )(\d+)` + phpEnd)
	phpFrame  = lazy.MustCompile(`^#\d+ (?:(?:(.+?)\((\d+)\)(?: : eval\(\)'d code\(\d+\))?|\[internal function\]): ([^(]+)|(\{main\}))`)
	// Xdebug lists the calls from the outside in.
	xdebugLine = lazy.MustCompile(`^(?:\[[^\]]*\] )?PHP +(?:Stack trace:|\d+\. )`)
)

var php = runtime{
	machines: map[string]step{"php": stepPHP}, name: "php", marker: `"exception":{"class":"`, fromFields: readMonolog,
	openers: []opener{
		{clues: []string{"Uncaught "}, pattern: phpUncaught, begin: func(t *trace, r row, m []string) {
			t.phpDies(r)
			t.phpThrown(r, m[1]+m[2], m[3])
		}},
		{clues: []string{"atal error: ", "Parse error: "}, pattern: phpError, begin: func(t *trace, r row, m []string) {
			t.phpDies(r)
			t.phpThrown(r, phpErrorType(r.text), m[1])
		}},
		{clues: []string{"[object] ("}, pattern: phpObject, begin: func(t *trace, r row, m []string) {
			t.Runtime, t.Sure = "php", r.in.line.Level >= record.Error
			t.phpThrown(r, m[1], m[2])
		}},
		// An exception that was turned into a string.
		{clues: []string{"Exception: ", "Error: ", "' with message '"}, pattern: phpString, needs: ".php", begin: func(t *trace, r row, m []string) {
			t.Runtime = "php"
			t.phpThrown(r, m[1]+m[2], m[3])
		}},
	},
}

func phpErrorType(line string) string {
	switch {
	case contains(line, "Allowed memory size", "Out of memory"):
		return outOfMemory
	case contains(line, "Maximum execution time"):
		return "time limit exceeded"
	case contains(line, "Parse error: "):
		return "ParseError"
	}
	return "fatal error"
}

// phpDies notes in Depth whether the error went to the log, after which it may also be shown.
func (t *trace) phpDies(r row) {
	t.Runtime = "php"
	t.dies()
	if r.starts("PHP ") {
		t.Depth = 1
	}
}

// phpThrown names the current cause from a text that ends, on this line or a later one, in the place of the throw.
func (t *trace) phpThrown(r row, kind, text string) {
	t.State, t.Wordy = phpMessage, true
	text = strings.ReplaceAll(text, `\"`, `"`)
	r.text = strings.ReplaceAll(r.text, `\"`, `"`)
	message := text
	if m := r.matchPart(phpPlace, text); m != nil {
		message = m[1]
		t.phpPlace(r, m[2], m[3])
	}
	if c := t.current(); c != nil {
		c.Type, c.Message = r.name(unescapeClass(kind)), r.message(message)
	}
}

// phpPlace starts a frame. PHP names a frame's function only in the next line, as what that line's place called.
func (t *trace) phpPlace(r row, file, line string) {
	file = strings.ReplaceAll(file, `\/`, "/")
	r.in.pinWords(line) // phpCall compares the lines of two frames.
	t.frame(r, "", file, number(line), phpInApp(file))
	t.State, t.Unplaced = phpFrames, true
}

func phpInApp(file string) bool {
	return file != "" && file != "Command line code" && !hasPrefix(file, "phar://", "/usr/share/php/") &&
		!contains(strings.ReplaceAll(file, `\`, "/"), "/vendor/", "/3rdparty/", "/wp-includes/", "/var/cache/")
}

func unescapeClass(name string) string { return strings.ReplaceAll(name, `\\`, `\`) }

func stepPHP(t *trace, r row) bool {
	if _, said, found := strings.Cut(r.text, ` said into stderr: "`); found { // PHP-FPM wraps each line.
		r = r.in.row([]byte(strings.TrimSuffix(said, `"`)), true)
	}
	again := r.starts("Fatal error: ", "Parse error: ")
	switch {
	case again && t.Depth == 1 && t.Gap == 0:
		t.enter(phpEcho)
		t.Depth = 0
		return true
	case again, contains(r.text, "PHP Fatal error", "PHP Parse error"):
		return false
	case r.text == "", r.starts("Stack trace:", "[stacktrace]", "thrown in ", `"}`), r.is(xdebugLine):
		return true
	case t.State == phpEcho:
		return r.is(phpFrame) || r.is(phpNext) || r.own && t.Gap == 0 && r.is(phpPlace) && !contains(r.text, "error: ", "Warning: ")
	}
	if m := r.match(phpFrame); m != nil {
		t.phpCall(r, m[3]+m[4], m[1], m[2])
	} else if m := r.match(phpNext); m != nil {
		t.aside(r, finding.Wrapper, "", "")
		t.quote(r)
		t.phpThrown(r, m[1], m[2])
	} else if m := r.match(phpObject); m != nil && r.starts("[previous exception]") {
		t.demote(finding.Wrapper)
		t.phpThrown(r, m[1], m[2])
	} else if m := r.match(phpPlace); m != nil && t.State == phpMessage && r.own {
		t.phpPlace(r, m[2], m[3])
	} else {
		return false
	}
	return true
}

// phpCall takes "#0 /srv/card.php(12): Cart->total()". Its arguments are dropped, since they may be secrets.
func (t *trace) phpCall(r row, function, file, line string) {
	t.Sure = true
	function = strings.ReplaceAll(unescapeClass(function), "->", "::")
	if strings.Contains(function, "{closure") { // Since PHP 8.4 its name holds its line.
		function = "{closure}"
	}
	if last := t.lastFrame(); last != nil && t.Unplaced {
		*last = r.frame(function, last.File.String(), last.Line, !last.Library && !last.Claimed)
		if !t.Settled && t.Top.IsZero() {
			t.Top = last.Function
		}
	}
	t.Unplaced = false
	if function != "{main}" {
		t.phpPlace(r, file, line)
	}
	// One of PHP's own functions has the place of its caller, and so has a handler that turns a warning into an exception.
	if c := t.current(); c != nil && len(c.Frames) > 1 && len(c.Frames) <= 3 && t.Unplaced {
		top, caller := &c.Frames[0], t.lastFrame()
		if top.File == caller.File && top.Line == caller.Line && !anonymous(top.Location) {
			top.Library, top.Claimed = true, false
		}
	}
}

// monologException is an exception as Monolog's JSON formatter writes it. A place is "file:line".
type monologException struct {
	Class, Message, File string
	Trace                []string
	Previous             *monologException
}

func readMonolog(t *trace, r row, text []byte) {
	var fields struct {
		Context struct{ Exception *monologException }
	}
	_ = json.Unmarshal(text, &fields) // What has the expected types is still filled in.
	for e := fields.Context.Exception; e != nil && e.File != ""; e = e.Previous {
		r.text, t.Sure = e.Class+": "+e.Message, true
		t.because(r, e.Class, firstLine(e.Message))
		for _, place := range append([]string{e.File}, e.Trace...) {
			colon := max(strings.LastIndexByte(place, ':'), 0)
			t.dataFrame(r, "", place[:colon], number(strings.TrimPrefix(place[colon:], ":")), phpInApp(place[:colon]))
		}
	}
	t.enter(phpEcho)
}
