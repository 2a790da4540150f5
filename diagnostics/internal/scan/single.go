package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/database"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// ReadTranscript reads one transcript outside a cycle, and adds it to the sources. It saves nothing, and passes the
// faults that it finds to found, which may be nil. Format is nil unless a cycle has told it. It fails unless the source
// holds a session. Gaps says what part of it could not be read.
func (s *Scan) ReadTranscript(
	ctx context.Context, key string, format *transcript.Format, found func([]finding.Occurrence),
) (gaps []redact.Text, err error) {
	path, row := key, ""
	if i := strings.LastIndex(key, source.RowSeparator); i >= 0 && format != nil && format.Database != nil && !tail.IsFile(key) {
		path, row = key[:i], key[i+1:]
	}
	switch info, err := tail.Stat(path); {
	case errors.Is(err, os.ErrNotExist): // %.0w wraps it without printing it
		return nil, fmt.Errorf("the transcript %s is gone: its agent may have deleted it; give the path of a copy if you have one%.0w", path, err)
	case err != nil:
		return nil, fmt.Errorf("read the transcript: %w", err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file: name one transcript", path)
	case s.Config.Policy.Ignores(path):
		return nil, fmt.Errorf("%s is excluded: see sources.exclude in the config", path)
	case row == "" && s.Config.DatabaseFormat(path) != nil:
		return nil, fmt.Errorf("%s holds many sessions: scan it, then name one by its id", path)
	}

	r := &round{scan: s, batches: newQueue(), workers: make(workers)}
	defer close(r.workers)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		r.batches.drain(found)
	}()
	var skips []source.Skip
	if row != "" {
		skips, err = r.readRow(ctx, path, row, format)
	} else {
		skips, err = r.readFile(ctx, path)
	}
	r.batches.close()
	<-drained

	src, name := cmp.Or(s.sources[key], source.New(key)), s.Config.Redactor.Text(path)
	switch t := transcripts.Of(src); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("read %s: %w", path, ctx.Err())
	case !src.Summary.ExcludedFolder.IsZero():
		return nil, fmt.Errorf("the project of %s is excluded: see sources.exclude in the config", key)
	case t == nil && err != nil:
		return nil, fmt.Errorf("read %s: %w", key, err)
	case t == nil || t.Known == 0:
		return nil, fmt.Errorf("%s holds no session of an agent that snagwatch knows: `snagwatch sessions` lists them", key)
	case err != nil:
		gaps = append(gaps, redact.Sprintf("Part of %s: %s", name, s.Config.Redactor.Text(err.Error())))
	}
	for _, skip := range skips {
		gaps = append(gaps, redact.Sprintf("%d bytes of %s: %s", skip.Bytes, name, skip.Reason))
	}
	return gaps, nil
}

// drain empties the queue until it is closed, and passes on only the occurrences, if found is not nil.
func (q *queue) drain(found func([]finding.Occurrence)) {
	for batch := range q.batches {
		if found != nil {
			found(batch.Occurrences)
		}
		q.room.Release(weight(batch))
	}
}

// readRow reads one session of a database. The reader is shown no known sessions, which it would take for deleted.
func (r *round) readRow(ctx context.Context, path, row string, format *transcript.Format) ([]source.Skip, error) {
	t := r.newTask(source.New(path))
	t.Begin()
	reader := database.Reader{Format: format, Limit: r.scan.limits.Sources, Only: row, Add: t.store.add}
	err := t.Guard(func() error { return reader.Read(ctx, &t.Pass) })
	return t.Reading.Skipped, err
}

func (r *round) readFile(ctx context.Context, path string) ([]source.Skip, error) {
	s := r.scan
	if err := s.take(tail.Find([]string{path}, s.Config.Policy.Ignores), true); err != nil {
		return nil, err
	}
	src := s.sources[path]
	if src == nil {
		return nil, errors.New("it is not a file that snagwatch reads as a transcript")
	}
	src.Covered = true
	t := r.newTask(src)
	if _, finished := t.supervise(ctx); !finished {
		delete(s.sources, path) // the abandoned task still owns it
		return nil, tail.ErrStuck
	}
	if !t.Reading.Error.IsZero() {
		return t.Reading.Skipped, errors.New(t.Reading.Error.String())
	}
	return t.Reading.Skipped, nil
}

// MainSession returns the id of the session whose own file is a transcript that [Scan.ReadTranscript] has read.
func (s *Scan) MainSession(key string) string { return transcripts.Of(s.sources[key]).Main().ID }
