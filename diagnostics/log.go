package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// logFolder returns what folds the source as an ordinary log. Sample is its start.
func (p *pass) logFolder(sample []byte) folder {
	if p.summary.Log == nil {
		p.summary.Log = &logs.State{}
	}
	return logFolder{p.summary.Log.Reader(&p.env, p.logOptions(p.key()), sample), &p.summary}
}

type logFolder struct {
	reader  *logs.Reader
	summary *summary
}

func (l logFolder) Line(_ *fold.Env, line tail.Line) {
	if !ownLogLine(line.Text) {
		l.reader.Line(line)
	}
}

func (l logFolder) Flush(*fold.Env) error {
	l.reader.Flush()
	l.summary.Format = l.reader.Parser.Format()
	return nil
}

// log raises what is true of a log as a whole.
func (j *judgement) log(src *source) {
	if f, silent := src.summary.Log.Silent(j.logOptions(src.key()), j.settings.Now, j.sleeps); silent {
		j.raise(finding.Condition{Finding: f, Basis: []string{src.key()}})
	}
}
