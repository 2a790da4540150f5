package crash

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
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

// trace is a crash being read, or what may turn out to be one.
type trace struct {
	// cause is the root, and Others are the rest of the chain. Dropped counts those that there was no room for.
	cause
	Others  []cause `json:"others,omitempty"`
	Dropped int     `json:"dropped,omitempty"`
	// Top is the root's innermost function, in-app or not.
	Top redact.Text `json:"top,omitzero"`
	// Outer is a place that the runtime names apart from any frame.
	Outer []finding.Location `json:"outer,omitempty"`
	// Racing says that the root and the first of Others are the two sides of a race.
	Racing bool `json:"racing,omitempty"`

	Runtime string `json:"runtime"`
	State   state  `json:"state,omitempty"`
	// Sure says that it is a crash, Uncaught that the runtime printed it, not a logger, and Fatal that the program ended.
	Sure     bool `json:"sure,omitempty"`
	Uncaught bool `json:"uncaught,omitempty"`
	Fatal    bool `json:"fatal,omitempty"`
	// Recovered says that only one request failed, even if the record is fatal, as those of Rails are.
	Recovered bool `json:"recovered,omitempty"`
	// Settled says that the root is complete. Later frames go to the one of Others that Aside counts to, from 1.
	Settled bool `json:"settled,omitempty"`
	Aside   int  `json:"aside,omitempty"`
	// Wordy says that a message may go on in the next line.
	Wordy bool `json:"wordy,omitempty"`
	// Unplaced says that the last frame waits for the line that completes it.
	Unplaced bool `json:"unplaced,omitempty"`
	// Depth is the indent or count by which a machine tells nested parts apart.
	Depth int `json:"depth,omitempty"`
	// Pending is the start of a frame that is wrapped over several lines.
	Pending redact.Text `json:"pending,omitzero"`

	// Margin is the width of what stood before the trace on its first line, which later lines may repeat.
	Margin      int     `json:"margin,omitempty"`
	MarginShape uint32  `json:"margin_shape,omitempty"`
	Process     process `json:"process,omitzero"`

	Start  finding.Evidence `json:"start"`
	Quotes []redact.Text    `json:"quotes,omitempty"`
	// Quoted counts the lines that Quotes holds.
	Quoted int `json:"quoted,omitempty"`

	progress
	// path is a hash of the moves that have made it, or 0 if they are not followed. Tape is nil unless it is a sketch.
	path uint64
	tape *tape
}

// progress is the part of a trace that the finder keeps. The machines only read it.
type progress struct {
	Stream uint64 `json:"stream,omitempty"`
	// Lines counts the lines taken. Gap and Idle count those since the last one, in its own stream and in all.
	Lines       int       `json:"lines,omitempty"`
	Gap         int       `json:"gap,omitempty"`
	Idle        int       `json:"idle,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Last        time.Time `json:"last,omitzero"`
	// Prose counts the last lines that were more of a message.
	Prose int `json:"prose,omitempty"`
	// Lead is the tone of the error record before it, or with Headed of the one that holds its first line.
	Lead   tone `json:"lead,omitempty"`
	Headed bool `json:"headed,omitempty"`
	// Intro counts the error records in the lead.
	Intro int `json:"intro,omitempty"`
	// Errors counts its own lines that were error records before it was known to be a crash.
	Errors int `json:"errors,omitempty"`
	// Hushed says that a private key has begun, so that no more of any message is quoted.
	Hushed bool `json:"hushed,omitempty"`
	// Spent says that it came to maxTraceLines and was counted. It still takes its lines, or each later cause in it would
	// be a crash of its own.
	Spent  bool  `json:"spent,omitempty"`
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
	t.Quoted++
	t.Start, t.Stream = in.env.Evidence(in.line.Line, at, redact.Text{}), in.line.Stream
	if in.line.Before != nil {
		t.Start.Before = in.line.Before.Lines()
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
	text := r.head(r.text, quoteBytes)
	if r.indent > 0 {
		text = redact.Sprintf("  %s", text)
	}
	if len(t.Quotes) == maxQuotes {
		gap := redact.Const("…")
		if t.Quotes[firstQuotes] != gap {
			t.Quoted--
		}
		t.Quotes = slices.Replace(t.Quotes, firstQuotes, firstQuotes+2, gap)
		t.Quoted--
	}
	t.Quotes = append(t.Quotes, text)
	t.Quoted++
}

// prose takes one more line of a message. It is redacted together with the line before, which may name a secret.
func (t *trace) prose(r row) {
	if t.Prose > quotedProse || t.Hushed || len(t.Quotes) == 0 {
		t.extendMessage(redact.Const("…"))
		return
	}
	last := &t.Quotes[len(t.Quotes)-1]
	*last = r.head(last.String()+"\n  "+r.text, min(len(last.String())+quoteBytes, 2*fold.EvidenceBytes))
	t.Quoted++
	if line := r.head(r.text, nameBytes); strings.Contains(last.String(), line.String()) {
		t.extendMessage(line)
	} else {
		t.extendMessage(redact.Const("…"))
	}
}

// extendMessage adds a line to the current cause's message, unless that has been cut already.
func (t *trace) extendMessage(line redact.Text) {
	c := t.current()
	if c == nil || strings.HasSuffix(c.Message.String(), "…") {
		return
	}
	c.Message = redact.Sprintf("%s\n%s", c.Message, line).Clip((1 + quotedProse) * nameBytes)
}

// evidence returns the trace's place and its telling lines, and says so if they are not all of its lines.
func (t *trace) evidence() finding.Evidence {
	evidence := t.Start
	evidence.Text = redact.Join(t.Quotes, "\n")
	if rest := t.Lines - max(t.Quoted, len(t.Quotes)); rest > 0 {
		evidence.Text = redact.Sprintf("%s\n… %d of its %d lines not shown", evidence.Text, rest, t.Lines)
	}
	return evidence
}

// dataFrame takes a frame that a record holds as data, and so has no line of its own to quote.
func (t *trace) dataFrame(r row, function, file string, line int, inApp bool) {
	r.text, r.indent = strings.TrimSpace(function+" "+file), 1
	if line > 0 {
		r.text += ":" + strconv.Itoa(line)
	}
	t.frame(r, function, file, line, inApp)
}
