package diagnostics

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// A batch ends after this many bytes or distinct findings, which bounds both memory and what a kill can undo.
	batchBytes    = 32 << 20
	batchFindings = 1000
	// linesPerCheck is how often the deadline is looked at.
	linesPerCheck = 256
	// A transcript of at least minLinesToDoubt lines, of which under one in knownShare is understood, is an error.
	minLinesToDoubt = 5
	knownShare      = 10
)

// ownFormat is the format of a report that snagwatch wrote.
const ownFormat = "snagwatch"

var backlog = redact.Const("not reached before the cycle's deadline; the next cycle goes on from there (cycle_timeout)")

var unfinishedRecord = redact.Const("the JSON ends in the middle of a record; it counts once that is whole, or as plain text after 10 minutes")

var crowded = redact.Const("over 64 calls or 64 sub-agents ran at once in a session; all are counted, but only the newest are watched for faults")

// folder takes in the lines of one source.
type folder interface {
	Line(env *fold.Env, line tail.Line)
	// Flush makes the state ready to be saved. More lines may follow.
	Flush(env *fold.Env) error
}

// readLines folds the lines after the cursor.
func (p *pass) readLines(ctx context.Context) error {
	p.upgradeSkippedHead()
	if p.unchanged() {
		p.settled = true
		p.noteWaiting(p.cursor)
		return p.understood()
	}
	if ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: size(p.file.Info), Reason: backlog})
		return nil
	}
	reader, err := p.open()
	if err != nil {
		return p.whenMissing(err)
	}
	defer reader.Close()
	if reader.Restarted() {
		p.summary = summary{Lost: p.summary.Lost}
	}
	if log := p.summary.Log; log != nil && reader.Overwritten() {
		// A job that fails may write quite unlike one that works, and its lines are not of the last run's time.
		log.Parser, log.Clock = record.Parser{}, time.Time{}
	}
	p.summary.Gone, p.skippedHead = false, reader.Partial()
	p.noteTarget()
	if err := p.foldLines(ctx, reader); err != nil || p.leftOut() {
		return err
	}
	p.reading.BytesRead = reader.BytesRead()
	p.noteWaiting(reader.Cursor())
	if err := reader.Err(); err != nil {
		return err
	}
	if p.file.Named && p.cursor.Deleted() {
		return &fs.PathError{Op: "open", Path: p.key(), Err: fs.ErrNotExist}
	}
	return p.understood()
}

// unchanged reports whether the file need not be opened. A gate looks at a last line that is waiting for its end.
func (p *pass) unchanged() bool {
	if p.key() == stdin || p.summary.Gone || p.settings.Gate && p.cursor.Held {
		return false
	}
	return p.cursor.Unchanged(*p.file, tail.Options{Now: p.settings.Now, All: p.settings.All})
}

// noteWaiting counts what a later read may take in: a skipped head, and a last line with no end.
func (p *pass) noteWaiting(cursor tail.Cursor) {
	if head := cursor.SkippedHead(); head.Bytes > 0 {
		p.reading.Skipped = append(p.reading.Skipped, Skip(head))
	}
	if cursor.HeldRecord {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: cursor.HeldBytes(size(p.file.Info)), Reason: unfinishedRecord})
		return
	}
	p.noteUnfinished(cursor)
}

func (p *pass) open() (*tail.Reader, error) {
	if p.key() == stdin {
		return tail.StreamRecords(p.settings.Stdin, stdin, p.splittable), nil
	}
	options := tail.Options{
		Now: p.settings.Now, All: p.settings.All || p.summary.Document,
		AnyAge:   p.file.Named && p.file.Asked || p.onlyLooksOld(),
		Rewrites: p.summary.Transcript != nil || p.summary.Format == "" && agentAt(p.key()) != nil,
		Whole:    p.whole, Dated: p.dated, Split: p.splittable,
		Watched:  func(path string) bool { return p.found[path] || p.rotated[path] || p.dormant.wasFound(path) },
		Excluded: p.offLimits,
		Known:    p.neighbours.known, Related: p.related,
	}
	if p.summary.Document {
		return tail.Open(*p.file, tail.Cursor{}, options)
	}
	return tail.Open(*p.file, p.cursor, options)
}

func (p *pass) foldLines(ctx context.Context, reader *tail.Reader) (err error) {
	sample, earlier := slices.Clone(reader.Sample()), p.summary.recentSkips(p.settings.Now)
	var into folder
	var committed, next int64
	placed := false // whether the transcript's project has been held against the exclusions
	commit := func() error {
		p.measure(reader)
		if into != nil {
			if err := into.Flush(&p.env); err != nil {
				return err
			}
		}
		p.cursor, committed = reader.Cursor(), reader.BytesRead()
		p.summary.Skipped = withSkips(earlier, append(reader.Skipped(), p.crowding()...), p.settings.Now)
		return p.commit()
	}
	p.settled = true
	for lines := 1; p.settled && reader.Next(); lines++ {
		line := reader.Line()
		if into == nil {
			if into, err = p.folderFor(sample, line, reader.Partial()); err != nil {
				return err
			}
			into = p.mindingHead(into, reader)
		}
		into.Line(&p.env, line)
		next = line.Offset + int64(len(line.Text))
		if t := p.summary.Transcript; t != nil && !placed && !t.Main().Folder.IsZero() {
			if placed = true; p.leftOut() {
				return nil
			}
		}
		if lines%linesPerCheck == 0 {
			p.settled = ctx.Err() == nil
			p.progress.leave(p.source, size(p.file.Info)-next)
		}
		if reader.BytesRead()-committed >= batchBytes || p.env.Len() >= batchFindings {
			if err := commit(); err != nil {
				return err
			}
		}
	}
	if !p.settled {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: max(size(p.file.Info)-next, 0), Reason: backlog})
	}
	p.reading.Skipped = append(p.reading.Skipped, recurring(reader.Skipped())...)
	if into == nil && p.summary.Format == "" && !p.worthKeeping(reader) {
		// Nothing has ever been read from it, so it is passed over afresh in each cycle and needs no state.
		p.summary.Skipped, p.settled = withSkips(nil, reader.Skipped(), p.settings.Now), len(reader.Skipped()) == 0
		return nil
	}
	return commit()
}

// worthKeeping reports whether a file that gave no lines needs state: it took over another's cursor, or the user named
// it and is to be told if it goes.
func (p *pass) worthKeeping(reader *tail.Reader) bool {
	cursor := reader.Cursor()
	empty := cursor.Seen && size(p.file.Info) == 0 && agentAt(p.key()) == nil
	return cursor.Started() && !reader.Partial() || p.saved.Summary != nil && cursor.Seen && len(reader.Skipped()) == 0 ||
		empty && p.file.Named && p.file.Asked
}

// crowding counts the lines at which a transcript had more going on than is followed.
func (s *source) crowding() []tail.Skip {
	if t := s.summary.Transcript; t != nil && t.Crowded > 0 {
		return []tail.Skip{{Bytes: t.Crowded, Reason: crowded}}
	}
	return nil
}

// measure tells a transcript what only its file can show.
func (p *pass) measure(reader *tail.Reader) {
	t := p.summary.Transcript
	if t == nil {
		return
	}
	t.Size.Skipped(p.reading.Path, reader.LongestLine(), p.env.Modified)
	if t.Clock.IsZero() { // no record can tell when the session was last active
		t.Touched = p.env.Modified
	}
}

// folderFor returns what folds this source's lines, and recognises its format if that is not known yet. The first line
// may be longer than the sample.
func (p *pass) folderFor(sample []byte, first tail.Line, partial bool) (folder, error) {
	if len(first.Text) >= len(sample) {
		sample = first.Text
	}
	if ownReport.Match(sample) {
		p.summary.Format = ownFormat
		return ignored{}, nil
	}
	s := &p.summary
	if format := recogniseDocument(sample); s.Document || format != nil && first.Offset <= 3 { // 3 is a byte-order mark
		if format != nil {
			s.Format, s.Document = format.Agent, true
		}
		return &documentFolder{pass: p, format: formatNamed(s.Format)}, nil
	}
	if s.Format == "" || s.Format == ownFormat {
		if format := recogniseAgent(p.key(), sample); format != nil {
			s.Format, s.Transcript = format.Agent, detect.NewTranscript(format, p.key(), partial)
		} else if filepath.Base(p.key()) == hostLog || polypilot.IsLog(sample) {
			s.Format, s.HostLog = hostLogFormat, &polypilot.Log{}
		} else {
			return p.logFolder(sample), nil
		}
	}
	switch {
	case s.Transcript != nil:
		return s.Transcript, p.begin(s.Transcript, formatNamed(s.Format), p.key())
	case s.HostLog != nil:
		return hostLogFolder{s.HostLog, p.rosterBeside(p.key())}, nil
	}
	return p.logFolder(sample), nil
}

func (p *pass) begin(t *detect.Transcript, format *transcript.Format, path string) error {
	t.Observe = p.observe
	return t.Begin(format, path)
}

// understood fails for a transcript that says nothing about its session, because almost none of it was understood.
func (p *pass) understood() error {
	if t := p.summary.Transcript; t != nil && t.Lines >= minLinesToDoubt && t.Known*knownShare < t.Lines {
		return fmt.Errorf("only %d of its %d lines are %s records that snagwatch knows: the format may have changed, so upgrade snagwatch or exclude the file",
			t.Known, t.Lines, p.summary.Format)
	}
	return nil
}

// neighbours holds the logs as they were when the cycle began, so that one which was moved keeps its cursor.
type neighbours struct {
	known *tail.Known
	// outside holds, for each log that the cycle does not cover, its folder and that of its link's target. They are
	// redacted, as targets are.
	outside map[string][]string
}

func (s *Scan) neighbours() neighbours {
	cursors, outside := map[string]tail.Cursor{}, map[string][]string{}
	for key, src := range s.sources {
		if !src.isLog() && src.summary.HostLog == nil {
			continue
		}
		cursors[key] = src.cursor
		if src.covered {
			continue
		}
		targets := src.summary.Targets
		for _, path := range append([]redact.Text{s.settings.Redactor.Text(key)}, targets[max(len(targets)-1, 0):]...) {
			outside[key] = append(outside[key], filepath.Dir(path.String()))
		}
	}
	return neighbours{tail.NewKnown(cursors), outside}
}

// offLimits reports whether a path must not be read as a part of this source: it is excluded, or more private.
func (p *pass) offLimits(path string) bool {
	return p.policy.unread(path) || p.policy.private.hasPath(path) && !p.policy.private.hasPath(p.key())
}

// related reports whether the source may take over another's cursor. A report leaves out the findings of a log that the
// cycle does not cover, so such a log must at least be of the same folder, and a gate reads its lines again.
func (p *pass) related(other string) bool {
	folders, outside := p.neighbours.outside[other]
	return !outside || !p.settings.Gate && slices.Contains(folders, filepath.Dir(p.reading.Path.String()))
}

// ignored folds nothing.
type ignored struct{}

func (ignored) Line(*fold.Env, tail.Line) {}
func (ignored) Flush(*fold.Env) error     { return nil }
