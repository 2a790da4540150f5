package crash

import (
	"bytes"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	rubyThread   state = "thread"   // #<Thread:0x00007f run> terminated with exception (report_on_exception is true):
	rubyUncaught state = "uncaught" // app.rb:3:in 'Cart#total': undefined method 'price' for nil (NoMethodError)
	rubyRails    state = "rails"    // NoMethodError (undefined method 'price' for nil):
	rubyCauses   state = "causes"   // Causes:
	rubyBug      state = "bug"      // app.rb:3: [BUG] Segmentation fault at 0x0000000000000000
	rubyBugCalls state = "calls"    // -- Ruby level backtrace information ---
	rubyBugDump  state = "dump"     // -- Machine register context ---

	rubyClass = `[A-Z]\w*(?:::[A-Z]\w*)*`
	// rubyErrorClass is one that is surely an exception's.
	rubyErrorClass = `(?:[A-Z]\w*(?:::[A-Z]\w*)+|(?:[A-Z]\w*)?(?:Error|Exception|Timeout))`
	// Ruby 3.4 opens the method's name with a quote, and earlier ones with a backtick. Rails names a gem in place of its folder.
	rubyPlace = `(?:([\w-]+) \(\d[\w.]*\) )?([^\s:]+(?::[^\s:]+)?):(\d+):in [\x60'](.+?)'`
	// A template's frame may have no method.
	rubyTemplate = `(\S+\.(?:erb|haml|slim|jbuilder)):(\d+)`
)

var (
	rubyFrame  = lazy.MustCompile(`^(?:\[[^\]]*\] +)*(?:from )?(?:` + rubyPlace + `|` + rubyTemplate + `)$`)
	rubyHead   = lazy.MustCompile(`^` + rubyPlace + `: (?:(.*) )?\((` + rubyClass + `)\)$`)
	railsHead  = lazy.MustCompile(`^(?:\[[^\]]*\] +)*(` + rubyErrorClass + `) \((.*?)(?:\):?)?$`)
	rubyColon  = lazy.MustCompile(`^(?:#<)?(` + rubyErrorClass + `)(?::| -) (.*?)[:>]?$`)
	rubyLogged = lazy.MustCompile(`^(.*) \((` + rubyErrorClass + `)\):?$`)
	rubyBlock  = lazy.MustCompile(`^(?:(?:block(?: \(\d+ levels\))?|rescue|ensure) in )*(.*)`)
	// railsSource matches a line of the template that raised an error.
	railsSource = lazy.MustCompile(`^\d+:(?: |$)`)
	// rubyLibrary matches gems, the standard library, and the scripts that start other programs.
	rubyLibrary = lazy.MustCompile(`/gems/|/lib(?:64)?/(?:j|truffle)?ruby/|/vendor/bundle/|/vendor_ruby/|^<internal:|^(?:-e|-|\(eval\b.*|\(irb\))$|(?:^|/)bin/(?:bundle|rails|rake|puma|sidekiq|rspec|unicorn)$`)
)

var ruby = runtime{
	machines: map[string]step{"ruby": stepRuby}, name: "ruby",
	afterThrown: rubyFrame, thrownClues: []string{":in ", ".erb:", ".haml:", ".slim:", ".jbuilder:"},
	openers: []opener{
		{hint: endsInRubyClass, pattern: rubyHead, begin: func(t *trace, r row, m []string) {
			t.rubyHead(r, m)
			t.Uncaught, t.Fatal = true, true
		}},
		{clues: []string{"terminated with exception"}, pattern: lazy.MustCompile(`#<Thread:.*> terminated with exception.*:$`),
			begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State, t.Uncaught = "ruby", rubyThread, true }},
		{clues: []string{": [BUG] "}, pattern: lazy.MustCompile(`\S+: \[BUG\] (.+?)(?: at 0x\w+)?$`), alone: true, begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State, t.Type = "ruby", rubyBug, r.name(signalName(shape(m[1])))
			t.dies()
		}},
		{hint: startsWithRubyClass, pattern: railsHead, begin: func(t *trace, r row, m []string) {
			t.rubyNamed(r, rubyRails, m[1], m[2])
			t.Recovered = true
			// Rails shows no frame that is not the program's, so it may show none.
			t.Sure = r.in.lead != nil && r.in.lead.Empty && strings.HasSuffix(r.text, "):")
		}},
		// Sidekiq and Rake, then Sinatra.
		{hint: startsWithRubyClass, pattern: rubyColon, begin: func(t *trace, r row, m []string) {
			if strings.Contains(m[1], "::") || !r.starts(m[1]+": ") { // Any other could be of any runtime.
				t.rubyNamed(r, thrownHead, m[1], m[2])
			}
		}},
		{hint: endsInRubyClass, pattern: rubyLogged, begin: func(t *trace, r row, m []string) { t.rubyNamed(r, thrownHead, m[2], m[1]) }},
		{hint: isRubyFrame, pattern: rubyFrame, begin: func(t *trace, r row, _ []string) {
			if t.headless(r, "ruby") {
				stepRuby(t, r)
			}
		}},
	},
}

func isRubyFrame(text []byte) bool {
	return text[len(text)-1] == '\'' && bytes.Contains(text, []byte(":in "))
}

func endsInRubyClass(text []byte) bool {
	if text[len(text)-1] != ')' {
		return false
	}
	class := text[bytes.LastIndexByte(text, '(')+1 : len(text)-1]
	return len(class) > 0 && constantLength(class) == len(class)
}

func startsWithRubyClass(text []byte) bool {
	text = bytes.TrimPrefix(withoutTags(text), []byte("#<"))
	n := constantLength(text)
	if n < len("Error") || n+2 > len(text) {
		return false
	}
	switch string(text[n : n+2]) {
	case " (", " -", ": ":
		return bytes.Contains(text[:n], []byte("::")) || hasSuffix(string(text[:n]), "Error", "Exception", "Timeout")
	}
	return false
}

// constantLength returns the length of the name, such as "PG::ConnectionBad", that a text starts with.
func constantLength(text []byte) (n int) {
	if len(text) == 0 || !isUpper(text[0]) {
		return 0
	}
	for n < len(text) {
		switch c := text[n]; {
		case isUpper(c), isDigit(c), 'a' <= c && c <= 'z', c == '_':
			n++
		case c == ':' && n+2 < len(text) && text[n+1] == ':':
			n += 2
		default:
			return n
		}
	}
	return n
}

func (t *trace) rubyNamed(r row, next state, kind, message string) {
	t.Runtime, t.State = "ruby", next
	t.because(r, kind, message)
}

// rubyHead takes the line that holds an uncaught exception's top frame, message and class.
func (t *trace) rubyHead(r row, m []string) {
	t.demote(finding.Wrapper)
	t.rubyFrame(r, m[1:5])
	t.Runtime, t.State, t.Sure, t.Wordy = "ruby", rubyUncaught, true, true
	t.Type, t.Message = r.name(m[6]), r.message(m[5])
	// Depth says whether what raised it may have been rescuing another, which is then printed after it. Ruby 3.4 no longer
	// tells, but a fault in the code is seldom raised so.
	t.Depth = 0
	if !strings.Contains(r.text, ":in `") && !isCodeFault(m[6]) {
		t.Depth = 1
	}
	t.noteRescue(m[4])
}

func (t *trace) noteRescue(function string) {
	if contains(function, "rescue in ", "ensure in ") {
		t.Depth = 1
	}
}

// rubyFrame takes the groups of rubyPlace.
func (t *trace) rubyFrame(r row, m []string) {
	gem, file, line := m[0], m[1], number(m[2])
	if gem != "" {
		file = "gems/" + gem + "/" + file
	}
	function := r.matchPart(rubyBlock, m[3])[1]
	if contains(function, "__") && hasSuffix(file, ".erb", ".haml", ".slim", ".jbuilder") { // Its name differs from run to run.
		function = ""
	}
	// A method that is written in C has the place of its caller. Only Ruby 3.4 names its class.
	inApp := gem == "" && r.matchPart(rubyLibrary, file) == nil && !hasPrefix(function, rubyCoreClasses...) && !slices.Contains(rubyCoreMethods, function)
	if t.State == rubyBugCalls {
		if t.innerFrame(r, function, file, line, inApp) {
			t.quote(r)
		}
		return
	}
	t.frame(r, function, file, line, inApp)
}

var (
	rubyCoreClasses = strings.Fields(`Array# Hash# String# Integer# Float# Range# Kernel# Kernel. Enumerable# Enumerator# Class#
		Comparable# Symbol# Proc# IO# IO. File# File. Dir. Process. Thread# Thread:: Monitor# BasicObject# TCPSocket# TCPSocket.`)
	rubyCoreMethods = strings.Fields(`each each_with_index each_with_object each_slice map flat_map select times upto loop fetch
		sum inject reduce tap then catch new require require_relative synchronize kill Integer Float + - * / %`)
)

func stepRuby(t *trace, r row) bool {
	if t.State == rubyBug || t.State == rubyBugCalls || t.State == rubyBugDump {
		return t.rubyBug(r)
	}
	if m := r.match(rubyFrame); m != nil && t.State != rubyThread {
		t.Sure = true
		t.rubyFrame(r, []string{m[1], m[2] + m[5], m[3] + m[6], m[4]})
		t.noteRescue(m[4])
		return true
	}
	if m := r.match(rubyHead); m != nil {
		isCause := t.State == rubyUncaught && t.Gap == 0 && t.Depth > 0 && !t.hasType(r, m[6])
		if !isCause && t.State != rubyThread {
			return false
		}
		t.rubyHead(r, m)
		return true
	}
	return t.rubyBetween(r)
}

// hasType reports whether the chain has a cause of this type already.
func (t *trace) hasType(r row, kind string) bool {
	name := r.name(kind)
	return t.Type == name || slices.ContainsFunc(t.Others, func(c cause) bool { return c.Type == name })
}

// rubyBetween takes the lines that stand between frames. Rails names all causes before it gives any frame, and may then
// repeat each with its own.
func (t *trace) rubyBetween(r row) bool {
	text := string(withoutTags([]byte(r.text)))
	label, named, _ := strings.Cut(text, ": ")
	if label != "Caused by" && label != "Information for" && label != "Information for cause" {
		label, named = "", text
	}
	switch {
	case text == "", hasPrefix(text, "... ") && strings.HasSuffix(text, " levels..."), hasPrefix(text, "Tasks: TOP", "(See full trace"):
		return t.Gap == 0
	case t.State == rubyRails && len(t.Frames) == 0 && t.Gap == 0 && r.matchPart(railsSource, text) != nil:
		t.Wordy = false
		t.quote(r)
		return true
	case text == "Causes:", text == "Caused by:":
		t.enter(rubyCauses)
		return true
	case label == "" && (t.State != rubyCauses || t.Gap > 0):
		return false
	}
	m := r.matchPart(railsHead, named)
	if m == nil {
		m = r.matchPart(rubyColon, named)
	}
	switch {
	case m == nil:
		return false
	case label != "Information for cause" && len(t.Frames) == 0: // The frames that come next are the outer exception's.
		t.quote(r)
	default:
		t.because(r, m[1], m[2])
		t.State = rubyRails
	}
	return true
}

// rubyBug reads the report of a crash of the interpreter, whose sections run to hundreds of lines.
func (t *trace) rubyBug(r row) bool {
	switch m := r.match(rubyFrame); {
	case !r.own || t.Gap > 0 || contains(r.text, ": [BUG] "):
		return false
	case r.starts("-- Ruby level backtrace"):
		t.State = rubyBugCalls
	case r.starts("-- ") && t.State == rubyBugCalls:
		t.State = rubyBugDump
	case m != nil && t.State == rubyBugCalls:
		t.rubyFrame(r, m[1:5])
	default:
		return r.indent > 0 || r.is(rubyBugLine)
	}
	return true
}

var rubyBugLine = lazy.MustCompile(`^(?:-- |\* |ruby \d|c:\d{4} |[0-9a-f]+-[0-9a-f]+ |\S+\[0x[0-9a-f]+\]|\S+\(.*\) (?:\[0x|\S+:\d+$)|Total ractor|Ruby thread count|\[(?:NOTE|IMPORTANT)\]|\d+ \S+$)`)
