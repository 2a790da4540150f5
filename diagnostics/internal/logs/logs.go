// Package logs finds the faults in an ordinary log: crashes, error lines by template, the user's own rules, and rates.
package logs

import (
	"regexp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Options are the user's settings for one log.
type Options struct {
	record.Options
	// Name is what the log is called in findings about it as a whole. It has no folder in it.
	Name redact.Text
	// Source is the log's path, or a command's key.
	Source string
	Rules  []Rule
	Ignore []*regexp.Regexp
	// SilentAfter, if set, is how long the log may say nothing.
	SilentAfter time.Duration
	App         crash.App
}

// State is what is kept about a log between cycles.
type State struct {
	Parser    record.Parser  `json:"parser"`
	Crashes   crash.Finder   `json:"crashes"`
	Templates template.Miner `json:"templates"`
	Rates     rates          `json:"rates,omitzero"`
	Warnings  Warnings       `json:"warnings,omitzero"`
	// Clock is the time of the newest line that had one.
	Clock time.Time `json:"clock,omitzero"`
	// Held are the error lines that may yet turn out to introduce a crash, oldest first.
	Held []*heldLine `json:"held,omitempty"`
	// Secrecy is what earlier lines say of secrets in the next.
	Secrecy secrecy `json:"secrecy,omitzero"`
	// Notes are what the user should know about how the log was read.
	Notes []redact.Text `json:"notes,omitempty"`
}

// Reader folds one cycle's lines into a State.
type Reader struct {
	*State
	options Options
	env     *fold.Env
	lead    leadUp
	errors  errorCounts
	values  values
	// line is the newest line. It is filled in place and passed by address, since copies of it showed in profiles.
	line crash.Line
}

// Reader returns a reader for the next lines. Sample is the start of the file.
func (s *State) Reader(env *fold.Env, options Options, sample []byte) *Reader {
	s.Parser.Begin(options.Options, sample, env.Modified)
	s.Templates.Begin()
	s.Rates.begin(env)
	s.Warnings.begin(env)
	r := &Reader{State: s, options: options, env: env, lead: leadUp{env: env, options: options.Options}}
	r.line.Before, r.line.App = &r.lead, options.App
	r.values.redactor = env.Redactor
	return r
}

// Line folds the next line.
func (r *Reader) Line(line *tail.Line) {
	if !r.lead.begun {
		r.lead.begin(line)
	}
	for rec, ok := r.Parser.Parse(line.Text); ok; rec, ok = r.Parser.Next() {
		r.record(r.Secrecy.mask(line, rec))
	}
}

// record folds one of a line's records.
func (r *Reader) record(line *tail.Line, rec *record.Record) {
	if !rec.Time.IsZero() {
		r.Clock = rec.Time.UTC()
	}
	r.line.Path, r.line.Offset, r.line.Number, r.line.Line.Text = line.Path, line.Offset, line.Number, line.Text
	r.line.Record, r.line.At = rec, r.Clock
	timed := !r.Clock.IsZero()
	if !timed {
		r.line.At, r.env.Untimed = r.env.Modified, true
	}
	failed := false
	if len(r.options.Ignore) == 0 || !r.ignores(rec.Text) {
		failed = r.examine(&r.line)
	}
	if timed {
		r.Rates.count(r, line, failed)
	}
	r.lead.add(rec.Text)
}

func (r *Reader) ignores(text []byte) bool {
	return slices.ContainsFunc(r.options.Ignore, func(ignore *regexp.Regexp) bool { return ignore.Match(text) })
}

// examine gives a line to the most specific rule that wants it, and reports whether it is an error line.
func (r *Reader) examine(line *crash.Line) bool {
	claim, introducers := r.Crashes.Line(r.env, line)
	ruled := claim != crash.Taken && len(r.options.Rules) > 0 && r.applyRules(line)
	var completes, waits bool
	if last := r.lastHeld(line.Stream); last >= 0 {
		if claim != crash.Taken && !ruled {
			completes, waits = r.complete(last, line)
		}
		if (claim != crash.Maybe || ruled) && !waits {
			r.release(line.Stream, introducers)
		}
	}
	failed := line.Level >= record.Error && claim != crash.Taken && !ruled && !completes
	if failed {
		r.hold(line)
	} else if line.Level == record.Warning && claim != crash.Taken && !ruled {
		r.Warnings.learn(r.env, line)
	}
	return failed
}

// Flush counts what later lines may still change, and makes the state ready to be saved.
func (r *Reader) Flush() {
	r.Crashes.Flush(r.env)
	r.flushErrors()
	r.addSource()
	r.Rates.judgeWindow(r)
	r.Rates.noteLast(r)
	r.Parser.Save(r.env.Redactor)
	r.Notes = r.Parser.Notes()
	r.DropBystanders(r.options)
}

// DropBystanders removes the text of lines that are evidence of nothing. They may hold a secret that no rule can know,
// as a file with only a password in it does.
func (s *State) DropBystanders(options Options) {
	s.Warnings.Templates.DropTexts()
	if options.SilentAfter == 0 && s.Rates.allowedSilence() == 0 {
		s.Rates.Last.Text = redact.Text{}
	}
	if !s.Rates.Flood.Latest.Equal(s.Rates.Window.Start) {
		s.Rates.Window.Bulk = nil
	}
}
