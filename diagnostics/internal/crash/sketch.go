package crash

// A sketch is a trace of which only its progress, its time and the effect of its last move are set. Its lines are on a
// tape, raw, and the machines read them only if it is needed whole. No sketch is ever saved or shown.

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	// maxTapeBytes bounds a sketch's lines. A longer trace is read as it comes.
	maxTapeBytes = 64 << 10
	// maxModels bounds a cache's models. When there are that many, they are all dropped.
	maxModels = 256
)

// tape holds what the machines need to make a sketch's moves.
type tape struct {
	cache *cache
	// place, at, before and app are those of the first line.
	place  tail.Line
	at     time.Time
	before LeadUp
	app    App

	moves []tapedMove
	// text holds each move's line, program and message in turn.
	text []byte
}

// tapedMove is a move with the sizes of its texts, and with its situation.
type tapedMove struct {
	text, program, message int
	gap, prose, lines      int

	move                              move
	level                             record.Level
	recordHeaded, headed, inner       bool
	hushed, followsLead, followsEmpty bool
}

// newSketch returns a trace that starts at the line, with an empty tape.
func (in *input) newSketch() *trace {
	var t *trace
	if last := len(in.cache.spare) - 1; last >= 0 {
		t, in.cache.spare = in.cache.spare[last], in.cache.spare[:last]
		t.progress = progress{}
	} else {
		t = &trace{tape: &tape{cache: in.cache}}
	}
	p, line := t.tape, in.line
	p.place, p.at, p.app = tail.Line{Path: line.Path, Offset: line.Offset, Number: line.Number}, line.At, line.App
	p.moves, p.text = p.moves[:0], p.text[:0]
	if line.Before != nil {
		p.before = line.Before.Copy(p.before)
	}
	t.Stream, t.Start.Time = line.Stream, line.At.UTC()
	return t
}

// recycle keeps a sketch that is no longer needed for the next one.
func (t *trace) recycle() {
	if t.tape != nil {
		t.tape.cache.spare = append(t.tape.cache.spare, t)
	}
}

// add puts a move on the tape, and reports whether there was room. There always is for the first.
func (p *tape) add(m move, in *input, t *trace) bool {
	line, first := in.line, len(p.moves) == 0
	if !first && len(p.text)+len(in.text) > maxTapeBytes {
		return false
	}
	var message []byte
	if first || in.headed {
		message = line.Message
	}
	p.text = append(append(append(p.text, in.text...), line.Program...), message...)
	p.moves = append(p.moves, tapedMove{
		text: len(in.text), program: len(line.Program), message: len(message), gap: t.Gap, prose: t.Prose, lines: t.Lines,
		move: m, level: line.Level, recordHeaded: line.Headed, headed: in.headed, inner: in.inner,
		hushed: t.Hushed, followsLead: in.lead != nil, followsEmpty: in.lead != nil && in.lead.Empty,
	})
	return true
}

// fill makes a whole trace of a sketch. It leaves any other as it is.
func (t *trace) fill(env *fold.Env) {
	p := t.tape
	if p == nil {
		return
	}
	rest := p.text
	next := func(size int) (text []byte) {
		text, rest = rest[:size], rest[size:]
		return text
	}
	var whole *trace
	line := Line{Line: p.place, Record: &record.Record{}, At: p.at, Before: p.before, App: p.app}
	for _, m := range p.moves {
		in := input{env: env, line: &line, cache: p.cache, text: next(m.text), headed: m.headed, inner: m.inner}
		*line.Record = record.Record{Text: in.text, Program: next(m.program), Message: next(m.message), Level: m.level, Headed: m.recordHeaded}
		if m.followsLead {
			in.lead = &lead{Empty: m.followsEmpty}
		}
		if whole == nil {
			whole = in.reopen(m.move)
			continue
		}
		whole.progress = t.progress
		whole.Gap, whole.Prose, whole.Lines, whole.Hushed = m.gap, m.prose, m.lines, m.hushed
		in.perform(m.move, whole)
	}
	whole.progress, whole.path = t.progress, t.path
	*t = *whole
}

// reopen makes a sketch's first move. An opener may still decline a line that has an id where the first of its form had
// another, as one that wants a letter first would. The finder has taken the line by then, so it starts a plain trace.
func (in *input) reopen(m move) *trace {
	t := in.perform(m, nil)
	if t == nil {
		t = &trace{}
		t.thrown(in.row(in.text, true))
		t.start(in)
	}
	return t
}

// keepModel keeps a copy of a whole trace, to stand for the sketches with its path.
func (c *cache) keepModel(t *trace) {
	if c.models == nil || len(c.models) == maxModels {
		c.models = map[uint64]*trace{}
	}
	model := *t
	model.Frames, model.Others, model.Quotes = slices.Clone(t.Frames), slices.Clone(t.Others), slices.Clone(t.Quotes)
	for i := range model.Others {
		model.Others[i].Frames = slices.Clone(model.Others[i].Frames)
	}
	c.models[t.path] = &model
}

// misfits reports whether a sketch has a model, and that does not take the line.
func (in *input) misfits(t *trace) bool {
	model := in.cache.models[t.path]
	if model == nil {
		return false
	}
	model.progress = t.progress
	taken := in.offer(model)
	if taken { // It has changed.
		delete(in.cache.models, t.path)
	}
	return !taken
}
