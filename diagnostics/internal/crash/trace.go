package crash

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFrames bounds the in-app frames that are kept: enough to see a recursion repeat.
	maxFrames = 16
	// Evidence holds the first firstQuotes telling lines and the last ones, maxQuotes in all, each cut to quoteBytes.
	maxQuotes   = 20
	firstQuotes = 6
	quoteBytes  = 200
	// Of each cause it quotes the top frame, quotedFrames in-app ones, and quotedProse more lines of the message.
	quotedFrames = 5
	quotedProse  = 3
)

// state is a machine's place in its grammar. Each runtime names its own.
type state string

// machines holds each runtime's step, which reports whether a line fits the trace, and changes it only if so.
var machines = map[string]func(*trace, row) bool{
	"go": stepGo, "go-race": stepGoRace, "python": stepPython, "faulthandler": stepFaulthandler, "thrown": stepThrown,
	"jvm": stepJVM, "hotspot": stepHotspot, "node": stepNode, "v8": stepV8, "dotnet": stepDotnet, "rust": stepRust,
	"sanitizer": stepSanitizer, "libc": stepLibc, "oom": stepOOM, "death": stepDeath,
}

// cause is what a crash is grouped by.
type cause struct {
	Type    redact.Text `json:"type,omitzero"`
	Message redact.Text `json:"message,omitzero"`
	// Top is the innermost function, in-app or not.
	Top redact.Text `json:"top,omitzero"`
	// Frames are the in-app ones, innermost first. Outer stands in if there are none: those of the nearest wrapper
	// that has some, or a place that the runtime names.
	Frames []finding.Location `json:"frames,omitempty"`
	Outer  []finding.Location `json:"outer,omitempty"`
	// Racing says that Frames holds one frame for each side of a race, in no fixed order.
	Racing bool `json:"racing,omitempty"`
}

// trace is a crash being read, or what may turn out to be one.
type trace struct {
	cause
	Runtime string `json:"runtime"`
	State   state  `json:"state,omitempty"`
	// Sure says that it is a crash, Uncaught that the runtime printed it, not a logger, and Fatal that the program ended.
	Sure     bool `json:"sure,omitempty"`
	Uncaught bool `json:"uncaught,omitempty"`
	Fatal    bool `json:"fatal,omitempty"`
	// Settled says that the cause is complete, and that later frames are not its own.
	Settled bool `json:"settled,omitempty"`
	// Spent says that it came to maxTraceLines and was counted. It still takes its lines, or each later cause in it would
	// be a crash of its own.
	Spent bool `json:"spent,omitempty"`
	// Wordy says that a message may go on in the next line, and Prose counts such lines.
	Wordy bool `json:"wordy,omitempty"`
	Prose int  `json:"prose,omitempty"`
	// Unplaced says that the last of Frames waits for the line that names its file.
	Unplaced bool `json:"unplaced,omitempty"`
	// Depth is the indent or count by which a machine tells nested parts apart.
	Depth int `json:"depth,omitempty"`

	Stream uint64 `json:"stream,omitempty"`
	// Margin is the width of what stood before the trace on its first line, which later lines may repeat.
	Margin      int    `json:"margin,omitempty"`
	MarginShape uint32 `json:"margin_shape,omitempty"`
	// Lines counts the lines taken. Gap and Idle count those since the last one, in its own stream and in all.
	Lines       int       `json:"lines,omitempty"`
	Gap         int       `json:"gap,omitempty"`
	Idle        int       `json:"idle,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Last        time.Time `json:"last,omitzero"`
	// Lead is the tone of the error record before it, or with Headed of the one that holds its first line.
	Lead   tone `json:"lead,omitempty"`
	Headed bool `json:"headed,omitempty"`
	// Errors counts its own lines that were error records before it was known to be a crash.
	Errors  int     `json:"errors,omitempty"`
	Process process `json:"process,omitzero"`

	Start  finding.Evidence `json:"start"`
	Quotes []redact.Text    `json:"quotes,omitempty"`
	// Hushed says that a private key has begun, so that no more of any message is quoted.
	Hushed bool  `json:"hushed,omitempty"`
	Serial int64 `json:"serial,omitempty"`
	// Shown is the finding under which the unfinished trace has been counted for now.
	Shown string `json:"shown,omitempty"`
}

// start records where the trace begins. An opener may have dated it already.
func (t *trace) start(in *input) {
	at := t.Start.Time
	if at.IsZero() {
		at = in.line.At
	}
	if in.inner {
		message, _, _ := bytes.Cut(in.line.Message, []byte("\n"))
		if !bytes.Equal(message, in.text) && len(message) > 0 {
			t.Quotes = append(t.Quotes, in.env.Redactor.Head(message, quoteBytes))
		}
	}
	t.Quotes = append(t.Quotes, in.env.Redactor.Head(in.text, fold.EvidenceBytes))
	t.Start, t.Stream = in.env.Evidence(in.line.Line, at, redact.Text{}), in.line.Stream
	if in.line.Before != nil {
		t.Start.Before = in.line.Before()
	}
	if t.Process.Name.IsZero() && t.Runtime != "death" && t.Runtime != "oom" {
		t.Process.Name = in.env.Redactor.Head(in.line.Program, nameBytes)
	}
}

func (t *trace) claim() Claim {
	if t.Sure {
		return Taken
	}
	return Maybe
}

func (t *trace) key() string { return fmt.Sprintf("%s@%d#%d", t.Start.Path, t.Start.Offset, t.Serial) }

func (t *trace) retract(env *fold.Env) {
	if t.Shown != "" {
		env.Retract(t.Shown, t.key())
	}
}

// dies marks a trace that a runtime prints as it ends the program.
func (t *trace) dies() { t.Sure, t.Uncaught, t.Fatal = true, true, true }

// enter moves to a state in which no message goes on.
func (t *trace) enter(s state) { t.State, t.Wordy = s, false }

// quote adds a telling line to the evidence. The first line is quoted by start.
func (t *trace) quote(r row) {
	if len(t.Quotes) == 0 {
		return
	}
	text := r.redactor.Head([]byte(r.text), quoteBytes)
	if r.indent > 0 {
		text = redact.Sprintf("  %s", text)
	}
	if len(t.Quotes) == maxQuotes {
		t.Quotes = slices.Replace(t.Quotes, firstQuotes, firstQuotes+2, redact.Const("…"))
	}
	t.Quotes = append(t.Quotes, text)
}

// prose takes one more line of a message. It is redacted together with the line before, which may name a secret.
func (t *trace) prose(r row) {
	if t.Prose++; t.Prose > quotedProse || t.Hushed || len(t.Quotes) == 0 {
		return
	}
	last := &t.Quotes[len(t.Quotes)-1]
	*last = r.redactor.Head([]byte(last.String()+"\n  "+r.text), min(len(last.String())+quoteBytes, 2*fold.EvidenceBytes))
}

// because starts a cause that lies under the one read so far.
func (t *trace) because(r row, kind, message string) {
	if len(t.Frames) > 0 {
		t.Outer = t.Frames
	}
	t.cause = cause{Type: r.name(kind), Message: r.message(message), Outer: t.Outer}
	t.Settled, t.Wordy = false, true
	t.quote(r)
}

// frame takes the cause's next frame outwards, and reports whether it was kept.
func (t *trace) frame(r row, function, file string, line int, inApp bool) bool {
	t.Wordy, t.Unplaced = false, false
	if t.Settled {
		return false
	}
	if t.Top.IsZero() || inApp && len(t.Frames) < quotedFrames {
		t.quote(r)
	}
	if t.Top.IsZero() {
		t.Top = r.name(function)
	}
	if !inApp || len(t.Frames) == maxFrames {
		return false
	}
	t.Frames = append(t.Frames, r.location(function, file, line))
	return true
}

// place completes a frame whose file is on a line of its own, or drops it if the file is a library's.
func (t *trace) place(r row, file string, line int, inApp bool) {
	if !t.Unplaced || len(t.Frames) == 0 {
		return
	}
	t.Unplaced = false
	last := len(t.Frames) - 1
	if !inApp {
		t.Frames = t.Frames[:last]
		return
	}
	t.Frames[last].File, t.Frames[last].Line = r.name(file), line
	if last < quotedFrames {
		t.quote(r)
	}
}

// nextRacer ends one side of a race, of which only the top in-app frame counts.
func (t *trace) nextRacer() {
	t.Frames = t.Frames[:min(len(t.Frames), t.Depth)]
	t.Depth = len(t.Frames) + 1
}

func (r row) location(function, file string, line int) finding.Location {
	return finding.Location{Function: r.name(function), File: r.name(file), Line: line}
}
