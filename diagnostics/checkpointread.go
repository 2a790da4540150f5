package diagnostics

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxOccurrences bounds the faults that are followed for one note. The oldest makes room.
const maxOccurrences = 200

// handover is a private Scan over one session's sources. It reads them in turn, so that a builder needs no lock.
type handover struct {
	*Scan
	builder     *checkpoint.Builder
	occurrences []finding.Occurrence
	unfollowed  int
	gaps        []redact.Text
}

// read folds the session's own source, which must be readable, and then its sub-agents'.
func (h *handover) read(ctx context.Context, of finding.Session, known []finding.Session) error {
	h.readBases(ctx, of.Source)
	members := descendants(of, known)
	// A sub-agent that shares its parent's file is one thread of it. Any other session is all of its file.
	thread := slices.ContainsFunc(known, func(s finding.Session) bool { return s.ID == of.Parent && s.Source == of.Source })
	h.observe = func(id string, step *session.Step, change session.Change) {
		if !thread || slices.ContainsFunc(members, func(s finding.Session) bool { return s.ID == id }) {
			h.builder.Observe(id, thread && id == of.ID || !thread && step.Thread == "", step, change)
		}
	}
	if err := h.fold(ctx, of.Source, formatNamed(of.Agent)); err != nil {
		return err
	}
	h.observe = func(id string, step *session.Step, change session.Change) { h.builder.Observe(id, false, step, change) }
	keys := subAgentFiles(of.Source)
	for _, member := range members {
		keys = append(keys, member.Source)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if key == of.Source {
			continue
		}
		if err := h.fold(ctx, key, formatNamed(of.Agent)); ctx.Err() != nil {
			return err
		} else if err != nil {
			h.gap(redact.Sprintf("A sub-agent's work: %s", h.settings.Redactor.Text(err.Error())))
		}
	}
	return nil
}

// subAgentFiles finds the transcripts in the folder that is named after a session's own, which no cycle need have seen.
func subAgentFiles(path string) []string {
	folder := filepath.Join(strings.TrimSuffix(path, filepath.Ext(path)), "subagents")
	var files []string
	for _, file := range tail.Find([]string{filepath.Join(globEscaper.Replace(folder), "**", "agent-*.jsonl")}, func(string) bool { return false }).Sources {
		files = append(files, file.Path)
	}
	return files
}

func (h *handover) gap(what redact.Text) { h.gaps = append(h.gaps, what.OneLine().Clip(faultBytes)) }

// fold reads one source, and fails unless that yields a session. Format is nil unless a cycle has told it.
func (h *handover) fold(ctx context.Context, key string, format *transcript.Format) error {
	path, row := key, ""
	if i := strings.LastIndex(key, rowSeparator); i >= 0 && format != nil && format.Database != nil && !isFile(key) {
		path, row = key[:i], key[i+1:]
	}
	switch info, err := tail.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("the transcript %s is gone: its agent may have deleted it; give the path of a copy if you have one", path)
	case err != nil:
		return fmt.Errorf("read the transcript: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file: name one transcript", path)
	case h.policy.unread(path):
		return fmt.Errorf("%s is excluded: see sources.exclude in the config", path)
	case row == "" && h.databaseFormat(path) != nil:
		return fmt.Errorf("%s holds many sessions: scan it, then name one by its id", path)
	}
	reading, err := h.pass(ctx, path, row, format)
	switch src := h.sources[key]; {
	case ctx.Err() != nil:
		return fmt.Errorf("read %s: %w", path, ctx.Err())
	case src != nil && !src.summary.ExcludedFolder.IsZero():
		return fmt.Errorf("the project of %s is excluded: see sources.exclude in the config", key)
	case (src == nil || src.summary.Transcript == nil) && err != nil:
		return fmt.Errorf("read %s: %w", key, err)
	case src == nil || src.summary.Transcript == nil || src.summary.Transcript.Known == 0:
		return fmt.Errorf("%s holds no session of an agent that snagwatch knows: `snagwatch sessions` lists them", key)
	case err != nil:
		h.gap(redact.Sprintf("Part of %s: %s", reading.Path, h.settings.Redactor.Text(err.Error())))
	}
	for _, skip := range reading.Skipped {
		h.gap(redact.Sprintf("%d bytes of %s: %s", skip.Bytes, reading.Path, skip.Reason))
	}
	return nil
}

// pass folds a file, or one session of a database, and keeps the faults that it finds instead of committing them.
func (h *handover) pass(ctx context.Context, path, row string, format *transcript.Format) (Reading, error) {
	batches, drained := newQueue(), make(chan struct{})
	go func() {
		defer close(drained)
		_ = batches.write(func(ready []Batch) error { // this never fails
			for _, batch := range ready {
				h.follow(batch.Occurrences)
			}
			return nil
		}, nil)
	}()
	defer func() { batches.close(); <-drained }()

	p := &pass{Scan: h.Scan, batches: batches, reading: Reading{Path: h.settings.Redactor.Text(path)}}
	if row != "" {
		p.source = &source{saved: Saved{Source: path}}
		p.env = fold.Env{Redactor: h.settings.Redactor, Now: h.settings.Now, Modified: h.settings.Now.UTC()}
		// A pass takes the sessions that it knows and does not find for deleted, so it is shown none.
		earlier := h.sources
		h.sources = map[string]*source{}
		err := p.guarded(func() error { return p.readDatabase(ctx, onlyRow(format, row)) })
		maps.Copy(h.sources, earlier)
		return p.reading, err
	}
	if err := h.take(tail.Find([]string{path}, h.policy.unread), true); err != nil {
		return p.reading, err
	}
	if p.source = h.sources[path]; p.source == nil {
		return p.reading, errors.New("it is not a file that snagwatch reads as a transcript")
	}
	p.covered = true
	if stuck, finished := p.supervise(ctx); !finished {
		return *stuck, tail.ErrStuck
	}
	if !p.reading.Error.IsZero() {
		return p.reading, errors.New(p.reading.Error.String())
	}
	return p.reading, nil
}

// onlyRow returns the format as if its database held one session.
func onlyRow(format *transcript.Format, row string) *transcript.Format {
	narrow, database := *format, *format.Database
	database.Sessions = func(ctx context.Context, db *sql.DB, show func(transcript.Stored)) error {
		return format.Database.Sessions(ctx, db, func(s transcript.Stored) {
			if transcript.SafeID(s.ID) == row {
				show(s)
			}
		})
	}
	narrow.Database = &database
	return &narrow
}

// follow keeps the newest word on each fault, which may take it back.
func (h *handover) follow(occurrences []finding.Occurrence) {
	for _, o := range occurrences {
		h.occurrences = slices.DeleteFunc(h.occurrences, func(earlier finding.Occurrence) bool { return earlier.ID == o.ID && earlier.Key == o.Key })
		if o.Count == 0 || !o.Kind.Is(finding.HandedOver) {
			continue
		}
		if h.occurrences = append(h.occurrences, o); len(h.occurrences) > maxOccurrences {
			h.occurrences, h.unfollowed = slices.Delete(h.occurrences, 0, 1), h.unfollowed+1
		}
	}
}

// thread returns the summary of a session that this scan has judged.
func (h *handover) thread(s finding.Session) *detect.Thread {
	threads := h.sources[s.Source].summary.Transcript.Threads
	return threads[slices.IndexFunc(threads, func(t *detect.Thread) bool { return t.ID == s.ID })]
}
