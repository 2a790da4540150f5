package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	eyreReasons  state = "reasons"  // Error:, and then "0: cannot load the prices"
	eyreLocation state = "location" // Location:
	eyreSpans    state = "spans"    // ━━━ SPANTRACE ━━━
)

var (
	eyrePlace  = lazy.MustCompile(`^(?:Location: +)?(\S+\.rs):(\d+)(?::\d+)?$`)
	eyreReason = lazy.MustCompile(`^\d+: (.+)`)
	eyreExtra  = lazy.MustCompile(`^(?:⋮ \d+ frames? hidden|\d+ [│>]|Backtrace omitted\.|Run with (?:RUST_BACKTRACE|COLORBT_)|(?:Warning|Note|Suggestion): |This is a bug\.|Consider reporting)`)
)

// eyre reads what color-eyre prints for a Rust panic, and for an error that main returns.
var eyre = runtime{
	machines: map[string]step{"eyre": stepEyre},
	openers: []opener{
		{clues: []string{"application panicked"}, pattern: lazy.MustCompile(`The application panicked \(crashed\)\.$`), begin: func(t *trace, r row, _ []string) {
			t.Runtime, t.State, t.Type = "eyre", rustPanicked, r.name("panic")
			t.dies()
		}},
		{hint: func(text []byte) bool { return string(text) == "Error:" }, bare: true, pattern: anyLine, begin: func(t *trace, r row, _ []string) {
			t.Runtime, t.State, t.Type, t.Uncaught = "eyre", eyreReasons, r.name("Error"), true
		}},
	},
}

func stepEyre(t *trace, r row) bool {
	place, reason := r.match(eyrePlace), r.match(eyreReason)
	switch {
	case t.State == rustPanicked && r.starts("Message: "):
		t.rustSays(r, strings.TrimSpace(strings.TrimPrefix(r.text, "Message: ")))
		t.quote(r)
	case t.State == eyreReasons && reason != nil:
		if t.Message.IsZero() {
			t.Message = r.message(reason[1])
		}
		t.quote(r)
	case t.Message.IsZero() && !t.Sure: // "Error:" alone may as well be a JavaScript error with no message.
		if !r.is(nodeFrame) {
			return false
		}
		t.Runtime, t.State, t.Uncaught = "node", thrownHead, false
		return stepNode(t, r)
	case r.text == "Location:":
		t.enter(eyreLocation)
	case place != nil && (t.State == eyreLocation || r.starts("Location: ")):
		t.enter(rustNoted)
		t.dies()
		t.rustPlace(r, place[1], place[2])
		t.quote(r)
	case contains(r.text, "━ BACKTRACE ━"):
		t.enter(rustFrames)
		t.dies()
	case contains(r.text, "━ SPANTRACE ━"):
		t.enter(eyreSpans)
	case r.is(eyreExtra) && t.Gap == 0:
		t.Wordy = false
		t.dies()
	case t.State == eyreSpans:
		return reason != nil || r.is(rustFile)
	default:
		return t.State == rustFrames && t.rustFrame(r)
	}
	return true
}
