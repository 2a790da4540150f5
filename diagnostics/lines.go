package diagnostics

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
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

var crowded = redact.Const("over 64 calls or 64 sub-agents ran at once in a session; all are counted, but only the newest are watched for faults")

// folder takes in the lines of one source.
type folder interface {
	Line(env *fold.Env, line tail.Line)
	// Flush makes the state ready to be saved. More lines may follow.
	Flush(env *fold.Env) error
}

// readLines folds the lines after the cursor.
func (p *pass) readLines(ctx context.Context) error {
	options := p.tailOptions()
	if p.key() != stdin && !p.summary.Gone && p.cursor.Unchanged(*p.file, options) {
		p.settled = true
		p.noteUnfinished(p.cursor)
		return p.understood()
	}
	if ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: size(p.file.Info), Reason: backlog})
		return nil
	}
	reader, err := p.open(options)
	if err != nil {
		return err
	}
	defer reader.Close()
	if reader.Restarted() {
		p.summary = summary{}
	}
	p.summary.Gone = false
	p.noteTarget()
	if err := p.foldLines(ctx, reader); err != nil || p.leftOut() {
		return err
	}
	p.reading.BytesRead = reader.BytesRead()
	p.noteUnfinished(reader.Cursor())
	if err := reader.Err(); err != nil {
		return err
	}
	return p.understood()
}

func (p *pass) open(options tail.Options) (*tail.Reader, error) {
	if p.key() == stdin {
		return tail.Stream(p.settings.Stdin, stdin), nil
	}
	if p.summary.Document {
		options.All = true
		return tail.Open(*p.file, tail.Cursor{}, options)
	}
	return tail.Open(*p.file, p.cursor, options)
}

func (p *pass) tailOptions() tail.Options {
	return tail.Options{
		Now: p.settings.Now, All: p.settings.All,
		Whole:    p.whole,
		Rewrites: p.summary.Transcript != nil || p.summary.Format == "" && agentAt(p.key()) != nil,
		Watched:  func(path string) bool { return p.found[path] || p.dormant.wasFound(path) },
		Neighbours: func() []tail.Cursor {
			var cursors []tail.Cursor
			for _, other := range p.neighbours[filepath.Dir(p.reading.Path.String())] {
				if other.key != p.key() {
					cursors = append(cursors, other.cursor)
				}
			}
			return cursors
		},
	}
}

// whole reports whether a last line with no newline counts at once. A NUL ends only a transcript's: a log's writer may go
// on after one, and the second half of a secret could not be recognised.
func (p *pass) whole(last []byte) bool {
	mayBeTranscript := p.summary.Transcript != nil || agentAt(p.key()) != nil
	return p.summary.Document || transcript.Whole(last) && (mayBeTranscript || !slices.Contains(last, 0))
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
	if into == nil && p.summary.Format == "" {
		// Nothing has ever been read from it, so it is passed over afresh in each cycle and needs no state.
		p.summary.Skipped, p.settled = withSkips(nil, reader.Skipped(), p.settings.Now), len(reader.Skipped()) == 0
		return nil
	}
	return commit()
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

// namedCursor is a log's cursor as it was when the cycle began.
type namedCursor struct {
	key    string
	cursor tail.Cursor
}

// cursorsByFolder lets a log that was renamed take over the cursor of its old name, or of a link that is gone.
// The folders are redacted, as a link's targets are.
func (s *Scan) cursorsByFolder() map[string][]namedCursor {
	folders := map[string][]namedCursor{}
	for key, src := range s.sources {
		if src.summary.Log == nil && src.summary.HostLog == nil {
			continue
		}
		targets := src.summary.Targets
		for _, path := range append([]redact.Text{s.settings.Redactor.Text(key)}, targets[max(len(targets)-1, 0):]...) {
			folder := filepath.Dir(path.String())
			folders[folder] = append(folders[folder], namedCursor{key, src.cursor})
		}
	}
	return folders
}

// ignored folds nothing.
type ignored struct{}

func (ignored) Line(*fold.Env, tail.Line) {}
func (ignored) Flush(*fold.Env) error     { return nil }
