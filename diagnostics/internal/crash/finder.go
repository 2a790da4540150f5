// Package crash finds stack traces and fatal signals in a log's lines, and groups them by cause.
//
// crash: key is the root cause's type and its first in-app functions (fingerprint.go). It is a warning if the
// program carried on.
//
// Look-alike: a line that names a panic or an exception, with no trace after it.
//
// A line with a clue in it (clues.go) may open a trace. The trace's runtime (runtimes.go) then has a state machine
// that is offered the later lines of the same stream. A machine takes only lines of its own grammar, so a trace has no
// last line: it ends when the next one begins, or when nothing has fitted for a while. Ending at the first foreign line
// would be simpler, but threads and processes write into each other's traces.
package crash

import (
	"bytes"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxOpen bounds the traces being read at once. One more ends the oldest.
	maxOpen = 16
	// maxGap is how many foreign lines of its own stream may stand in a row inside a trace, and maxDoubtfulGap the same
	// for one that is not yet known to be a crash.
	maxGap         = 32
	maxDoubtfulGap = 8
	// maxIdle is the same for the lines of all streams together.
	maxIdle = 1000
	// maxTraceLines is where a trace that goes on for ever is counted as it stands.
	maxTraceLines = 100_000
	// maxProse is how many lines in a row a message may have.
	maxProse = 40
)

// Claim says what a line is to the finder.
type Claim uint8

// The claims.
const (
	// Free is no part of a crash.
	Free Claim = iota
	// Maybe is part of what may yet turn out to be one.
	Maybe
	// Taken is part of a crash, or an exit line that follows one.
	Taken
)

// Line is one record with its place.
type Line struct {
	tail.Line
	*record.Record
	// At is never zero.
	At time.Time
	// Before may be nil.
	Before LeadUp
	App    App

	signs signs
}

// LeadUp is the last few lines before the current one.
type LeadUp interface {
	// Lines returns them, oldest first. That costs their redaction.
	Lines() []redact.Text
	// Copy returns a LeadUp that stays as this one is now. Spare is nil, or an earlier copy that is no longer needed.
	Copy(spare LeadUp) LeadUp
}

// Finder finds the crashes in one log. It is saved between cycles, and its zero value is ready to use.
type Finder struct {
	// Open is oldest first. A stream has at most one sure trace in it, and one doubtful one after that.
	Open  []*trace `json:"open,omitempty"`
	Leads leads    `json:"leads,omitempty"`
	Known memory   `json:"known,omitempty"`
	// Crashes counts the traces that were confirmed, to tell apart two that one record holds.
	Crashes int64 `json:"crashes,omitempty"`

	// leadless, unless it is 0, is a stream with no lead. It spares a run of that stream's lines a search of Leads.
	leadless uint64
	cache    *cache
	// input is the line being read. It is here so that no line allocates one.
	input input
}

// Line reads the next line. On the line that confirms a crash, introducers says how many of the stream's last error
// records belong to it. On any other it is 0.
func (f *Finder) Line(env *fold.Env, line *Line) (claim Claim, introducers int) {
	line.signs = signsOf(line.Record)
	switch {
	case line.signs&(several|clued) != 0 || f.follows(line.Stream):
		claim, introducers = f.read(env, line)
	case len(f.Open) > 0 && !isBlank(line.Record.Text):
		f.age(env, line.Stream, nil)
	}
	if failed := line.Level >= record.Error; failed || len(f.Leads) > 0 && (line.Stream == 0 || line.Stream != f.leadless) {
		goesOn := f.Leads.note(line, claim)
		if f.leadless = line.Stream; failed || goesOn {
			f.leadless = 0
		}
		if goesOn {
			claim = Maybe
		}
	}
	return claim, introducers
}

// read gives a line that may matter to the machines.
func (f *Finder) read(env *fold.Env, line *Line) (claim Claim, introducers int) {
	in := &f.input
	in.env, in.line, in.cache, in.lead = env, line, f.cacheFor(env), f.Leads.before(line)
	in.text, in.headed = line.Record.Text, line.Headed
	switch {
	case line.signs&(several|escaped|marked) != 0 && f.whole(in):
		return Taken, 0
	case line.signs&several == 0:
		return f.next(in, line.signs&clued != 0)
	}
	f.age(env, line.Stream, nil)
	return Free, 0
}

func (f *Finder) cacheFor(env *fold.Env) *cache {
	if f.cache == nil || f.cache.redactor != env.Redactor {
		f.cache = &cache{redactor: env.Redactor}
	}
	return f.cache
}

// follows reports whether the stream has an open trace.
func (f *Finder) follows(stream uint64) bool {
	return slices.ContainsFunc(f.Open, func(t *trace) bool { return t.Stream == stream })
}

// Flush counts the crashes that more lines may still change, in a way that can be taken back.
func (f *Finder) Flush(env *fold.Env) {
	for i := range f.Known {
		f.Known[i].settle(env)
	}
	f.fillOpen(env)
	known := slices.Clone(f.Known)
	for _, t := range f.Open {
		if !t.Sure || t.Spent {
			continue
		}
		found := known.place(env, t)
		if t.Shown != found.ID {
			t.retract(env)
		}
		t.Shown = found.ID
		env.Put(t.key(), found)
	}
}

// fillOpen makes whole traces of the open ones that are only sketches.
func (f *Finder) fillOpen(env *fold.Env) {
	for _, t := range f.Open {
		t.fill(env)
	}
}

// next offers a line to its stream's traces, then as the start of a new one, and last as more of a message.
func (f *Finder) next(in *input, mayOpen bool) (Claim, int) {
	var newest *trace
	blank := isBlank(in.text)
	for i := len(f.Open) - 1; i >= 0; i-- { //nolint:modernize // The iterator is not inlined, and every line of a trace comes here.
		t := f.Open[i]
		if t.Stream != in.line.Stream {
			continue
		}
		if newest == nil {
			newest = t
		}
		if blank && t.Gap == 0 {
			return t.claim(), 0
		}
		if !blank && (t.passesOver(in) || in.play(offering, t) != nil) {
			t.Prose = 0
			return f.took(in, t)
		}
	}
	if blank {
		return Free, 0
	}
	if mayOpen {
		if t := f.begin(in); t != nil {
			return f.took(in, t)
		}
	}
	if t := newest; t != nil && t.Gap == 0 && t.Wordy && !in.headed && t.Prose < maxProse {
		t.Prose++
		in.play(continuing, t)
		return f.took(in, t)
	}
	f.age(in.env, in.line.Stream, nil)
	return Free, 0
}

// begin returns the trace that a line opens, or the one whose death it reports, or nil.
func (f *Finder) begin(in *input) *trace {
	if clues.scan(in.text, windowOf(in.line.Record))&deathClue != 0 {
		if t := f.death(in); t != nil {
			return t
		}
	}
	t := in.play(opening, nil)
	if t != nil {
		f.add(in, t)
	}
	return t
}

func (f *Finder) add(in *input, t *trace) {
	t.introduce(in)
	f.push(in.env, t)
}

func (f *Finder) push(env *fold.Env, t *trace) {
	if len(f.Open) == maxOpen {
		oldest := f.Open[0]
		f.end(env, func(other *trace) bool { return other == oldest })
	}
	f.Open = append(f.Open, t)
}

// took records that a line belongs to t.
func (f *Finder) took(in *input, t *trace) (claim Claim, introducers int) {
	t.Lines++
	t.Gap, t.Idle, t.Last = 0, 0, in.line.At.UTC()
	t.Hushed = t.Hushed || bytes.IndexByte(in.text, 'V') >= 0 && bytes.Contains(in.text, []byte("PRIVATE KEY"))
	if !t.Sure && in.line.Level >= record.Error {
		t.Errors++
	}
	confirmed := t.Sure && t.Serial == 0
	if confirmed {
		f.Crashes++
		t.Serial = f.Crashes
		introducers = t.introducers()
	}
	if len(f.Open) > 1 && t.Stream == in.line.Stream {
		f.end(in.env, func(other *trace) bool {
			return other != t && other.Stream == t.Stream && (confirmed || !other.Sure)
		})
	}
	if t.Sure && !t.Spent && t.Lines >= maxTraceLines {
		t.retract(in.env)
		in.env.Add(f.Known.place(in.env, t))
		t.Spent, t.Quotes, t.Frames, t.Others = true, nil, nil, nil
	}
	f.age(in.env, in.line.Stream, t)
	return t.claim(), introducers
}

// passesOver reports whether a line is surely one more frame of a spent trace, which spares it the machine's patterns.
func (t *trace) passesOver(in *input) bool {
	return t.Spent && t.Gap == 0 && !in.headed && (in.text[0] == ' ' || in.text[0] == '\t')
}

// age counts a line against every trace but the one that took it, and ends those that are over.
func (f *Finder) age(env *fold.Env, stream uint64, taker *trace) {
	over := false
	for _, t := range f.Open {
		if t != taker {
			t.Idle++
			if t.Stream == stream {
				t.Gap++
				t.Interrupted = true
			}
		}
		over = over || t.over()
	}
	if over {
		f.end(env, (*trace).over)
	}
}

func (t *trace) over() bool {
	return t.Idle > maxIdle || t.Gap > maxGap || !t.Sure && (t.Gap > maxDoubtfulGap || t.Lines >= maxTraceLines)
}

// end closes the traces that are over, and counts for good those that were crashes.
func (f *Finder) end(env *fold.Env, over func(*trace) bool) {
	f.Open = slices.DeleteFunc(f.Open, func(t *trace) bool {
		if !over(t) {
			return false
		}
		if t.Sure && !t.Spent {
			f.count(env, t)
		} else {
			t.recycle()
		}
		return true
	})
}
