package scan

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/database"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/lines"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// task is one source's turn in a round: its pass, and the choice of its reader.
type task struct {
	source.Pass
	round *round
	store *store
}

func (r *round) newTask(src *source.Source) *task {
	s := r.scan
	st := &store{redactor: s.Config.Redactor, sources: s.sources, batches: r.batches}
	return &task{Pass: source.Pass{Source: src, Config: s.Config, Store: st, Observe: s.Observe}, round: r, store: st}
}

// run reads the source. It returns nil for one that there is nothing to say about.
func (t *task) run(ctx context.Context) (reading *source.Reading) {
	err := t.Guard(func() error {
		reading = t.visit(ctx)
		return nil
	})
	if err != nil {
		t.Reading = t.round.scan.failure(t.Source, err)
		return &t.Reading
	}
	return reading
}

func (t *task) visit(ctx context.Context) *source.Reading {
	if t.Config.Policy.Ignores(t.Path()) {
		t.store.Forget(t.Source, redact.Text{})
		return nil
	}
	if t.Damage != nil && t.Covered {
		return t.startOver()
	}
	readWithDatabase := t.Summary.Row != "" && t.round.scan.found[t.Path()]
	if t.Excluded() || !t.Covered || readWithDatabase {
		return nil
	}
	t.Begin()
	err := t.read(ctx)
	if t.File == nil && t.Reader == nil && err == nil || !t.Summary.ExcludedFolder.IsZero() {
		return nil
	}
	if err != nil {
		t.Settled = false
		t.Reading.Error = t.Config.Redactor.Text(err.Error())
	}
	t.Reading.Format = t.Summary.Format
	logfile.Annotate(&t.Pass)
	for _, skip := range t.Summary.RecentSkips(t.Config.Now) {
		t.Skip(skip.Bytes, skip.Reason)
	}
	t.Reading.Unread = t.Unread()
	return &t.Reading
}

// startOver drops a source whose state is damaged. Its counts go with its cursor, so that nothing is counted twice.
func (t *task) startOver() *source.Reading {
	r := t.Config.Redactor
	message := redact.Sprintf("%s; what was recorded from it is dropped, and the next cycle reads it as a new source", r.Text(t.Damage.Error()))
	t.store.Forget(t.Source, redact.Text{})
	return &source.Reading{Path: r.Text(t.Key()), Skipped: []source.Skip{}, Error: message}
}

func (t *task) read(ctx context.Context) error {
	switch {
	case t.Reader != nil:
		return t.Reader.Read(ctx, &t.Pass)
	case t.IsConfigured(): // the settings no longer name it
		return t.MarkGone()
	case t.File == nil, t.File.Info == nil && polypilot.IsSnapshot(t.Key()):
		return t.missing()
	}
	if info := t.File.Info; info != nil && info.ModTime().Before(t.Config.Now) {
		t.Env.Modified = info.ModTime().UTC()
	}
	err := t.fileReader().Read(ctx, &t.Pass)
	if errors.Is(err, fs.ErrNotExist) && !t.File.Named {
		t.File = nil
		return t.missing()
	}
	return err
}

// fileReader returns the reader for the kind of file that the source is.
func (t *task) fileReader() source.Reader {
	s := t.round.scan
	if polypilot.IsSnapshot(t.Key()) {
		return polypilot.SnapshotReader{}
	}
	if format := t.Config.DatabaseFormat(t.Key()); format != nil {
		reader := database.Reader{Format: format, Limit: s.limits.Sources, Sources: t.store.sources, Add: t.store.add}
		if s.partial {
			reader.Since = t.Config.Now.Add(-liveRowsFor)
		}
		return reader
	}
	return lines.Reader{
		Sources:    t.store.sources,
		Neighbours: t.round.neighbours,
		Watched:    func(path string) bool { return s.found[path] || s.rotated[path] || s.cache.Found(path) },
		Progress:   func(left int64) { t.round.progress.update(t.Source, left) },
	}
}

// missing notes that a source has vanished. Agents delete old transcripts, so that is no error. A file that exists but
// was not found lies in a folder that could not be listed, which is reported on its own. So is a path that was asked
// for and is missing: its disk may only be unmounted, so what was read there is not taken for gone.
func (t *task) missing() error {
	if !t.Summary.Gone && t.round.scan.underFailure(t.Path()) || !tail.IsAbsent(t.Path()) {
		return nil
	}
	return t.MarkGone()
}

// underFailure reports whether a path is, or lies below, one that was asked for and gave an error.
func (s *Scan) underFailure(path string) bool {
	for !s.failed[path] && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return s.failed[path]
}

// grace is how long after its deadline a reader may take to notice it.
const grace = 2 * time.Second

// supervise runs the task. It returns false if it abandoned a task that hangs, which then still owns its source.
func (t *task) supervise(ctx context.Context) (reading *source.Reading, finished bool) {
	if t.Key() == source.Stdin || t.IsConfigured() { // a pipe may take its time, and a command has its own limit
		return t.run(ctx), true
	}
	before := *t.Source
	if t.Covered && tail.IsStuck(t.Path()) {
		return new(t.round.scan.failure(&before, tail.ErrStuck)), true
	}
	result, ended := make(chan *source.Reading, 1), make(chan struct{})
	t.round.workers.start(func() {
		defer close(ended)
		result <- t.run(ctx)
	})
	select {
	case reading := <-result:
		return reading, true
	case <-ctx.Done():
	}
	for {
		select {
		case reading := <-result:
			return reading, true
		case <-time.After(grace):
			if t.store.revoke() {
				tail.MarkStuck(before.Key(), ended)
				return new(t.round.scan.failure(&before, tail.ErrStuck)), false
			}
		}
	}
}
