package crash

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	rustPanicked state = "panicked" // thread 'main' panicked at src/main.rs:7:16:
	rustMessage  state = "message"  // called `Option::unwrap()` on a `None` value
	rustFrames   state = "frames"   // stack backtrace:
	rustNoted    state = "noted"    // note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
)

var (
	// Before Rust 1.73 the message came first, in quotes.
	rustPanic = lazy.MustCompile(`thread '(.*?)'(?: \(\d+\))? panicked at (?:'(.*?)(?:', (\S+):(\d+):\d+)?|(.+?):(\d+):\d+:(?: (.*))?)$`)
	rustQuote = lazy.MustCompile(`', (\S+\.rs):(\d+):\d+$`)
	rustFrame = lazy.MustCompile(`^\d+: +(?:0x[0-9a-f]+ - )?(.+)$`)
	rustFile  = lazy.MustCompile(`^at (.+?):(\d+)(?::\d+)?$`)
	rustHash  = lazy.MustCompile(`::h[0-9a-f]{16}$|\b<unknown>$|\[[0-9a-f]{8,16}\]`)
	rustCrate = lazy.MustCompile(`^[<&]*(?:mut |dyn )?(\w+)::`)

	rustLibraries = strings.Fields(`std core alloc test __rustc backtrace tokio futures futures_util futures_executor hyper axum
		tower actix_rt actix_web rayon rayon_core anyhow serde serde_json tracing hashbrown`)
	// rustFaults maps words of the standard library's messages to types.
	rustFaults = [][2]string{
		{"`Option::unwrap()`", "unwrap of None"}, {"`Result::unwrap()`", "unwrap of Err"}, {"index out of bounds", "index out of bounds"},
		{"out of range for slice", "slice out of range"}, {"attempt to divide by zero", "division by zero"},
		{" with overflow", "arithmetic overflow"}, {"not a char boundary", "slice inside a character"},
		{"assertion failed", assertion}, {"assertion `", assertion},
	}
)

var rust = runtime{openers: rustOpeners, machines: map[string]step{"rust": stepRust}}

var rustOpeners = []opener{
	{clues: []string{"panicked at "}, pattern: rustPanic, begin: func(t *trace, r row, m []string) {
		t.Runtime, t.State, t.Type = "rust", rustPanicked, r.name("panic")
		t.Sure, t.Uncaught, t.Fatal = true, true, m[1] == "main"
		t.rustPlace(r, m[3]+m[5], m[4]+m[6])
		if message := m[2] + m[7]; message != "" {
			t.rustSays(r, message)
		}
	}},
	{clues: []string{"overflowed its stack"}, pattern: lazy.MustCompile(`thread '.*'(?: \(\d+\))? has overflowed its stack$`), begin: func(t *trace, r row, _ []string) {
		t.Runtime, t.State, t.Type = "rust", rustNoted, r.name("stack overflow")
		t.dies()
	}},
	{clues: []string{"memory allocation of "}, alone: true, pattern: lazy.MustCompile(`memory allocation of \d+ bytes failed$`), begin: func(t *trace, r row, _ []string) {
		t.Runtime, t.State, t.Type = "rust", rustMessage, r.name("out of memory")
		t.dies()
	}},
}

func rustInApp(file string) bool {
	return !hasPrefix(file, "/rustc/", "/rust/deps/", "library/") &&
		!contains(strings.ReplaceAll(file, `\`, "/"), "/registry/src/", "/git/checkouts/", "/rustlib/src/", "/vendor/")
}

func (t *trace) rustPlace(r row, file, line string) {
	if place := r.frame("", file, number(line), rustInApp(file)); file != "" && !place.Library {
		t.Outer = []finding.Location{place.Location}
	}
}

func (t *trace) rustSays(r row, message string) {
	t.State, t.Wordy, t.Message = rustMessage, true, r.message(message)
	for _, fault := range rustFaults {
		if strings.Contains(message, fault[0]) {
			t.Type = r.name(fault[1])
			return
		}
	}
}

func stepRust(t *trace, r row) bool {
	switch m := r.match(rustPanic); {
	case m != nil:
		// A panic that cannot unwind raises a second one inside the standard library.
		if t.Gap > 0 || !strings.HasSuffix(m[3]+m[5], "core/src/panicking.rs") {
			return false
		}
		t.aside(r, finding.Related, "panic", "")
		t.State, t.Wordy = rustMessage, true
	case r.starts("fatal runtime error: ", "thread caused non-unwinding panic", "thread panicked while "):
		t.enter(rustNoted)
		t.Fatal = true
		t.quote(r)
	case r.starts("note: run with `RUST_BACKTRACE", "note: Some details are omitted"):
		t.enter(rustNoted)
	case r.text == "stack backtrace:" && t.State != rustFrames && t.State != rustNoted:
		t.enter(rustFrames)
	case t.State == rustPanicked && r.own:
		t.rustSays(r, r.text)
		t.quote(r)
	case t.State == rustMessage && r.is(rustQuote):
		m = r.match(rustQuote)
		t.rustPlace(r, m[1], m[2])
		t.prose(r)
	default:
		return t.State == rustFrames && t.rustFrame(r)
	}
	return true
}

// rustFrame takes either of a frame's two lines: "5: shop::total", then "at ./src/main.rs:7:16" if it has debug info.
func (t *trace) rustFrame(r row) bool {
	if m := r.match(rustFile); m != nil {
		t.place(r, m[1], number(m[2]), rustInApp(m[1]))
		return true
	}
	m := r.match(rustFrame)
	if m == nil {
		return false
	}
	function := m[1]
	if r.matchPart(rustHash, function) != nil {
		function = rustHash.ReplaceAllString(function, "")
	}
	crate := r.matchPart(rustCrate, function)
	t.frame(r, function, "", 0, crate != nil && !slices.Contains(rustLibraries, crate[1]))
	t.Unplaced = true
	if last := t.lastFrame(); !t.Settled && !last.Library && t.appFrames() == 1 && len(t.Outer) > 0 {
		last.File, last.Line = t.Outer[0].File, t.Outer[0].Line
	}
	return true
}
