// Package lines reads a file of lines from its cursor on. It tells from the first lines whether they are an agent's
// transcript, PolyPilot's log or an ordinary log, and passes them to that kind's sink.
package lines

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// linesPerCheck is how often the deadline is looked at.
	linesPerCheck = 256
	// maxTargets is how many of the files that a link has led to are remembered.
	maxTargets = 64
)

var unfinishedRecord = redact.Const("the JSON ends in the middle of a record; it counts once that is whole, or as plain text after 10 minutes")

// samples holds room for the starts of files, which would otherwise be a fifth of a first scan's garbage.
var samples = sync.Pool{New: func() any { return new([]byte) }}

// Reader reads one file of lines, or standard input.
type Reader struct {
	// Sources holds the cycle's sources, in which PolyPilot's log looks up its roster.
	Sources    source.Set
	Neighbours Neighbours
	// Watched reports whether some source takes in a file in this cycle.
	Watched func(path string) bool
	// Progress is told how many bytes are still to be read.
	Progress func(left int64)
}

// Read implements [source.Reader].
func (r Reader) Read(ctx context.Context, p *source.Pass) error {
	if Unchanged(p.Source, p.Config) {
		p.Settled = true
		noteWaiting(p, p.Cursor)
		return transcripts.CheckUnderstood(p.Source)
	}
	if ctx.Err() != nil {
		p.Skip(p.File.Size(), source.Backlog)
		return nil
	}
	in, err := r.open(p)
	if err != nil {
		return openFailed(p, err)
	}
	defer in.Close()
	if in.Restarted() {
		p.Summary = source.Summary{Lost: p.Summary.Lost}
	}
	if log := logfile.Of(p.Source); log != nil && in.Overwritten() {
		// A job that fails may write quite unlike one that works, and its lines are not of the last run's time.
		log.Parser = record.Parser{}
		log.Clock = time.Time{}
	}
	p.Summary.Gone = false
	p.SkippedHead = in.Partial()
	noteTarget(p)
	if err := r.fold(ctx, p, in); err != nil || p.Excluded() {
		return err
	}
	p.Reading.BytesRead = in.BytesRead()
	noteWaiting(p, in.Cursor())
	if err := in.Err(); err != nil {
		return err
	}
	if p.File.Named && p.Cursor.Deleted() {
		return &fs.PathError{Op: "open", Path: p.Key(), Err: fs.ErrNotExist}
	}
	return transcripts.CheckUnderstood(p.Source)
}

// Unchanged reports whether a source's file need not be opened. A gate looks at a last line that awaits its end.
func Unchanged(src *source.Source, config *source.Config) bool {
	if src.Key() == source.Stdin || src.Summary.Gone || config.Gate && src.Cursor.Held {
		return false
	}
	return src.Cursor.Unchanged(*src.File, tail.Options{Now: config.Now, All: config.All})
}

// fold passes the new lines to the source's sink, and commits them in batches.
func (r Reader) fold(ctx context.Context, p *source.Pass, in *tail.Reader) (err error) {
	now := p.Config.Now
	sample := samples.Get().(*[]byte)
	defer samples.Put(sample)
	*sample = in.SampleInto(*sample)
	earlierSkips := p.Summary.RecentSkips(now)
	var sink source.Sink
	var committed, next int64
	commit := func() error {
		transcripts.Measure(p, in)
		if sink != nil {
			if err := sink.Flush(&p.Env); err != nil {
				return err
			}
		}
		p.Cursor = in.Cursor()
		committed = in.BytesRead()
		p.Summary.Skipped = source.AddSkips(earlierSkips, append(in.Skipped(), transcripts.Crowding(p.Source)...), now)
		return p.Commit()
	}
	checkProject := !p.Config.Policy.Exclude.IsEmpty() // until a line has told the project
	p.Settled = true
	for count := 1; p.Settled && in.Next(); count++ {
		line := in.Line()
		if sink == nil {
			sink, err = r.sinkFor(p, *sample, *line, in.Partial())
			if err != nil {
				return err
			}
			sink = logfile.WithHead(p, sink, in)
		}
		sink.Line(&p.Env, line)
		next = line.Offset + int64(len(line.Text))
		if checkProject && !p.Project().IsZero() {
			checkProject = false
			if p.Excluded() {
				return nil
			}
		}
		if count%linesPerCheck == 0 {
			p.Settled = ctx.Err() == nil
			r.Progress(p.File.Size() - next)
		}
		if p.BatchIsFull(in.BytesRead() - committed) {
			if err := commit(); err != nil {
				return err
			}
		}
	}
	if !p.Settled {
		p.Skip(max(p.File.Size()-next, 0), source.Backlog)
	}
	p.Reading.Skipped = append(p.Reading.Skipped, source.Recurring(in.Skipped())...)
	if sink == nil && p.Summary.Format == "" && !needsState(p, in) {
		// Nothing has ever been read from it, so it is passed over afresh in each cycle.
		p.Summary.Skipped = source.AddSkips(nil, in.Skipped(), now)
		p.Settled = len(in.Skipped()) == 0
		return nil
	}
	return commit()
}

// needsState reports whether a file that gave no lines must be saved: it took over another's cursor, or the user named
// it and is to be told if it goes.
func needsState(p *source.Pass, in *tail.Reader) bool {
	cursor := in.Cursor()
	empty := cursor.Seen && p.File.Size() == 0 && agents.At(p.Key()) == nil
	return cursor.Started() && !in.Partial() ||
		p.Saved.Summary != nil && cursor.Seen && len(in.Skipped()) == 0 ||
		empty && p.File.Named && p.File.Asked
}

// noteWaiting counts what a later read may take in: a skipped head, and a last line with no end. In a transcript, such
// a line only means that a write is in progress.
func noteWaiting(p *source.Pass, cursor tail.Cursor) {
	if head := cursor.SkippedHead(); head.Bytes > 0 {
		p.Skip(head.Bytes, head.Reason)
	}
	held := cursor.HeldBytes(p.File.Size())
	switch {
	case cursor.HeldRecord:
		p.Skip(held, unfinishedRecord)
	case held > 0 && !mayBeTranscript(p):
		p.Skip(held, source.UnfinishedLine)
	}
}

// noteTarget remembers where the source's path really leads, which can no longer be told once a link is gone.
func noteTarget(p *source.Pass) {
	target, err := filepath.EvalSymlinks(p.Key())
	if err != nil || target == p.Key() {
		return
	}
	text, known := p.Config.Redactor.Text(target), p.Summary.Targets
	if !slices.Contains(known, text) {
		p.Summary.Targets = append(known[max(len(known)+1-maxTargets, 0):], text)
	}
}
