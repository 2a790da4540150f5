package lines

import (
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// ownFormat is the format of a report that snagwatch wrote.
const ownFormat = "snagwatch"

// ownReport matches the start of a report that snagwatch wrote, in any format.
var ownReport = lazy.MustCompile(`^(?:(?:# )?snagwatch: |\{\s*"schema":\s*\d+,\s*"now":|<!doctype html><html lang="en" data-app="snagwatch">)`)

// sinkFor returns what takes in the source's lines, and recognises its format if that is not known yet. The first line
// may be longer than the sample.
func (r Reader) sinkFor(p *source.Pass, sample []byte, first tail.Line, partial bool) (source.Sink, error) {
	if len(first.Text) >= len(sample) {
		sample = first.Text
	}
	s := &p.Summary
	if ownReport.Match(sample) {
		s.Format = ownFormat
		return discard{}, nil
	}
	document := agents.RecogniseDocument(sample)
	if s.Document || document != nil && first.Offset <= int64(len("\ufeff")) {
		if document != nil {
			s.Format = document.Agent
			s.Document = true
		}
		return transcripts.DocumentSink(p, agents.Named(s.Format)), nil
	}
	if s.Format == "" || s.Format == ownFormat {
		switch format := agents.Recognise(p.Key(), sample); {
		case format != nil:
			transcripts.Start(p.Source, format, p.Key(), partial)
		case filepath.Base(p.Key()) == polypilot.LogFile || polypilot.IsLog(sample):
			polypilot.StartLog(p.Source)
		case logfile.Of(p.Source) == nil:
			s.Content = nil
		}
	}
	switch {
	case transcripts.Of(p.Source) != nil:
		return transcripts.Sink(p, agents.Named(s.Format))
	case polypilot.Of(p.Source).Log != nil:
		return polypilot.LogSink(p, r.Sources), nil
	}
	content := &logfile.Content{Log: logfile.Of(p.Source)}
	s.Content = content
	return content.Sink(p, sample), nil
}

func mayBeTranscript(p *source.Pass) bool {
	return transcripts.Of(p.Source) != nil || agents.At(p.Key()) != nil
}

// holdsLogRecords reports whether a JSON file that starts with sample is a log, and no transcript or report.
func holdsLogRecords(p *source.Pass, sample []byte) bool {
	return !p.Summary.Document && transcripts.Of(p.Source) == nil && !ownReport.Match(sample) &&
		agents.RecogniseDocument(sample) == nil && agents.Recognise(p.Key(), sample) == nil
}

// discard is a sink that drops every line.
type discard struct{}

func (discard) Line(*fold.Env, *tail.Line) {}
func (discard) Flush(*fold.Env) error      { return nil }
