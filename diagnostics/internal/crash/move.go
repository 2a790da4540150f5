package crash

// A log that has one crash has it thousands of times, with other numbers in it. So each move of a machine is remembered
// by the trace's path so far, the line's situation and the line's form. A trace whose moves are all known is only a
// sketch (sketch.go), and is counted without being read (run.go).

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxPathLines is how many of a trace's lines are followed.
	maxPathLines = 1000
)

// move is one way in which the finder puts a line to the machines.
type move uint8

const (
	// opening tries it as a first line. The next two start a trace with the message of a record that has a Go stack.
	opening move = iota
	openingGoStack
	openingGoFrames
	// offering tries it as a trace's next line, and continuing takes it as more of a message.
	offering
	continuing
)

// effect is what a move did, as far as the finder can see.
type effect struct {
	// taken is false if the line did not fit, and the trace is as it was.
	taken                                   bool
	sure, uncaught, fatal, recovered, wordy bool
	margin                                  int
}

func effectOn(t *trace) effect {
	return effect{true, t.Sure, t.Uncaught, t.Fatal, t.Recovered, t.Wordy, t.Margin}
}

func (e *effect) applyTo(t *trace) {
	t.Sure, t.Uncaught, t.Fatal, t.Recovered, t.Wordy, t.Margin = e.sure, e.uncaught, e.fatal, e.recovered, e.wordy, e.margin
}

// perform makes a move with the machines. It returns the trace that took the line, or nil. T is nil for a first line.
func (in *input) perform(m move, t *trace) *trace {
	switch m {
	case offering:
		if !in.offer(t) {
			return nil
		}
		return t
	case continuing:
		t.prose(in.row(in.text, true))
		return t
	case opening:
		t = open(in, clues.scan(in.text, windowOf(in.line.Record)))
	case openingGoStack, openingGoFrames:
		t = goFieldTrace(in, m == openingGoFrames)
	}
	if t != nil {
		t.start(in)
	}
	return t
}

// play has the result of perform, but spares the machines a move that is known.
func (in *input) play(m move, t *trace) *trace {
	if t != nil && t.Lines >= maxPathLines {
		t.fill(in.env)
		t.path = 0
	}
	if t != nil && t.path == 0 {
		return in.perform(m, t)
	}
	moves, situation := &in.cache.moves, in.situation(m, t)
	form := memo.Mix(situation, memo.Form(in.text))
	known, key := moves.Get(form, in.text)
	if known == nil && in.cache.foldIDs(in.text) {
		form = memo.Mix(situation, memo.Form(in.cache.folded))
		known, key = moves.Get(form, in.text)
	}
	switch {
	case known == nil:
		return in.learn(m, t, form, moves.Again(key))
	case !known.taken:
		return nil
	case t == nil:
		t = in.newSketch()
	}
	if t.tape != nil && t.tape.add(m, in, t) {
		known.applyTo(t)
	} else {
		t.fill(in.env)
		in.perform(m, t)
	}
	t.path = key
	return t
}

// situation returns a hash of all that a machine may read beside the line's text.
func (in *input) situation(m move, t *trace) uint64 {
	line := in.line
	facts := uint64(m) | uint64(line.Level)<<3 | bit(line.Headed)<<6 | bit(in.headed)<<7 | bit(in.inner)<<8 |
		bit(string(line.Program) == "kernel")<<9 | bit(in.lead != nil)<<10 | bit(in.lead != nil && in.lead.Empty)<<11
	if in.headed {
		facts |= uint64(len(line.Message)) << 32
	}
	if t == nil {
		return memo.Mix(0, facts)
	}
	facts |= uint64(t.Lead)<<12 | bit(t.Headed)<<14 | bit(t.Hushed)<<15 | uint64(min(t.Gap, nearLines+1))<<16 | uint64(t.Prose)<<24
	return memo.Mix(t.path, facts)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// learn makes a move that is not known. It remembers the move if it has come before, or if it carries a known trace
// further and brings no message, which may be one of endless many.
func (in *input) learn(m move, t *trace, form uint64, again bool) *trace {
	if t == nil && !again {
		return in.perform(m, nil)
	}
	in.pins, in.learning, in.singular = in.pins[:0], true, false
	taker, message := in.attempt(m, t)
	in.learning = false
	switch {
	case taker == nil:
		if again && !in.singular {
			in.cache.moves.Put(form, in.text, in.pins, effect{})
		}
	case in.singular, !again && taker.Message != message:
		taker.path = 0
	default:
		if taker.Message != message {
			for _, word := range template.Telling(taker.Message) {
				in.pins.AddWord(in.text, word) // One that is not in this line was pinned in an earlier one.
			}
		}
		_, taker.path = in.cache.moves.Put(form, in.text, in.pins, effectOn(taker))
	}
	return taker
}

// attempt is perform for a trace that may be a sketch, and also returns the message that the trace had before. A sketch
// stays one if its model shows that the line does not fit, as the lines after a trace's end do not.
func (in *input) attempt(m move, t *trace) (taker *trace, message redact.Text) {
	if t == nil {
		return in.perform(m, nil), redact.Text{}
	}
	sketched := t.tape != nil
	if sketched && m == offering && in.misfits(t) {
		return nil, redact.Text{}
	}
	t.fill(in.env)
	message = t.Message
	taker = in.perform(m, t)
	if taker == nil && sketched {
		in.cache.keepModel(t)
	}
	return taker, message
}

// pinWords notes that the words with digits in a part of the line count by their values. If the machine has changed
// one, then every digit of the line does.
func (in *input) pinWords(part string) {
	if !in.learning {
		return
	}
	for _, word := range memo.Words([]byte(part)) {
		if !in.pins.AddWord(in.text, word) {
			in.pins.Add(in.text, 0, len(in.text))
		}
	}
}
