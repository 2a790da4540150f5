// Package logfile is the kind of source for an ordinary program's log. Package logs holds its rules.
package logfile

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Content is what has been learned from a log. Log is nil for a command that has printed nothing yet.
type Content struct{ Log *logs.State }

// Judge implements [source.Content]. It reports a log that has been silent for too long.
func (c *Content) Judge(key string, config *source.Config, sleeps []fold.Span) []finding.Finding {
	if c.Log == nil {
		return nil
	}
	if f, ok := c.Log.Silent(config.LogOptions(key), config.Now, sleeps); ok {
		return []finding.Finding{f}
	}
	return nil
}

// Project implements [source.Content]. A log has none.
func (*Content) Project() redact.Text { return redact.Text{} }

func (c *Content) logState() *logs.State { return c.Log }

// Of returns the state of a source whose content is or embeds a [Content], or nil.
func Of(src *source.Source) *logs.State {
	if c, ok := src.Summary.Content.(interface{ logState() *logs.State }); ok {
		return c.logState()
	}
	return nil
}

// Is reports whether a source is a log file, or a file that has had no lines yet and is no transcript.
func Is(src *source.Source) bool {
	if src.IsConfigured() {
		return false
	}
	return Of(src) != nil || src.Summary.Format == "" && src.Cursor.Seen && agents.At(src.Key()) == nil
}

// Sink returns what takes the pass's lines into this content. Sample is the start of those lines.
func (c *Content) Sink(p *source.Pass, sample []byte) source.Sink {
	if c.Log == nil {
		c.Log = &logs.State{}
	}
	options := p.Config.LogOptions(p.Key())
	options.Skip = IsOwnLine
	return &sink{c.Log.Reader(&p.Env, options, sample), &p.Summary}
}

type sink struct {
	reader  *logs.Reader
	summary *source.Summary
}

func (s *sink) Line(_ *fold.Env, line *tail.Line) { s.reader.Line(line) }

func (s *sink) Flush(*fold.Env) error {
	s.reader.Flush()
	s.summary.Format = s.reader.Parser.Format()
	return nil
}

// IsOwnLine reports whether snagwatch logged a line, which may stand among other programs' in a system log.
func IsOwnLine(text []byte) bool {
	// A search for one byte is much the quickest, and most lines lack one of these two.
	return bytes.IndexByte(text, '=') >= 0 && bytes.IndexByte(text, 'w') >= 0 && bytes.Contains(text, []byte("app=snagwatch"))
}

// Annotate adds to the reading of a log what was assumed about it, and what of it was not read as records.
func Annotate(p *source.Pass) {
	log := Of(p.Source)
	if log == nil {
		return
	}
	p.Reading.Notes = append(p.Reading.Notes, log.Notes...)
	if log.Parser.Spread {
		p.Skip(p.Reading.BytesRead, source.SpreadRecords)
	}
}

// ShowsFault reports whether a line of the pass's log, taken by itself, would raise a finding.
func ShowsFault(p *source.Pass, text []byte) bool {
	if bytes.ContainsAny(text, "\x00\n") {
		return false
	}
	env := fold.Env{Redactor: p.Config.Redactor, Now: p.Env.Now, Modified: p.Env.Modified}
	reader := new(logs.State).Reader(&env, p.Config.LogOptions(p.Key()), text)
	reader.Line(&tail.Line{Text: text, Path: p.Key()})
	reader.Flush()
	return env.Len() > 0
}

// IsDated reports whether any line in a sample of the pass's log carries a date.
func IsDated(p *source.Pass, sample []byte) bool {
	var parser record.Parser
	parser.Begin(p.Config.LogOptions(p.Key()).Options, sample, p.Env.Modified)
	for line := range bytes.Lines(sample) {
		rec, whole := parser.Parse(bytes.TrimRight(line, "\r\n"))
		if whole && !rec.Time.IsZero() {
			return true
		}
	}
	return false
}
