package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// logFolder returns what folds the source as an ordinary log. Sample is its start.
func (p *pass) logFolder(sample []byte) folder {
	if p.summary.Log == nil {
		p.summary.Log = &logs.State{}
	}
	return &logFolder{p.summary.Log.Reader(&p.env, p.logOptions(p.key()), sample), &p.summary}
}

type logFolder struct {
	reader  *logs.Reader
	summary *summary
}

func (l *logFolder) Line(_ *fold.Env, line tail.Line) {
	if !ownLogLine(line.Text) {
		l.reader.Line(&line)
	}
}

func (l *logFolder) Flush(*fold.Env) error {
	l.reader.Flush()
	l.summary.Format = l.reader.Parser.Format()
	return nil
}

var (
	unfinishedLine = redact.Const("the last line has no line end yet; it counts once it has one, or after 10 minutes")
	spreadRecords  = redact.Const("JSON in a list or over several lines is not read as records; " +
		"put one on each line, with `jq -c '.[]'` for a list or else `jq -c .`")
)

// qualifyLog says what was assumed about a log, and what of it was not taken in.
func (p *pass) qualifyLog() {
	p.reading.Notes = append(p.reading.Notes, p.summary.Log.Notes...)
	if p.summary.Log.Parser.Spread {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: p.reading.BytesRead, Reason: spreadRecords})
	}
}

// shedLog swaps a log's state for what was saved of it. That frees the indexes and buffers of reading, which are
// several times as large, and would otherwise add up over a first scan of many logs.
func (s *source) shedLog(r *redact.Redactor) {
	if stored := (source{saved: s.saved}); s.summary.Log != nil && stored.restore(r) == nil && stored.summary.Log != nil {
		s.summary.Log = stored.summary.Log
	}
}

// noteUnfinished counts a last line that is waiting for its end. In a transcript that only means a write in progress.
func (p *pass) noteUnfinished(cursor tail.Cursor) {
	if held := cursor.HeldBytes(size(p.file.Info)); held > 0 && p.summary.Transcript == nil && agentAt(p.key()) == nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: held, Reason: unfinishedLine})
	}
}

// log raises what is true of a log as a whole.
func (j *judgement) log(src *source) {
	if f, silent := src.summary.Log.Silent(j.logOptions(src.key()), j.settings.Now, j.sleeps); silent {
		j.raise(finding.Condition{Finding: f, Basis: []string{src.key()}})
	}
}
