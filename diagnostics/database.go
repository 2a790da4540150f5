package diagnostics

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// rowSeparator joins a database's path and a session's id into the key of that session's source. Each session is a
// source of its own, so that its state stays small and a change to one rewrites no other.
const rowSeparator = "#"

var (
	oldSession      = redact.Const("sessions in a database that have not changed in the last 7 days; --all reads them")
	crowdedDatabase = redact.Const("the database is too full")
	cutRows         = redact.Const("rows of a database that are over 1 MiB, are not JSON or are of an unknown type are read in part or not at all")
	unknownTables   = redact.Const("tables that snagwatch does not know are not read, and may hold sessions; upgrade snagwatch")
)

// databaseFormat returns the agent that keeps its sessions in a file of this name, or whose variable names it, or nil.
func (s *Scan) databaseFormat(path string) *transcript.Format {
	for _, format := range formats {
		if format.Database == nil {
			continue
		}
		named := s.settings.Getenv != nil && slices.Contains(format.Relocated(s.settings.Home, s.settings.Getenv), path)
		if named || matchesAny([]string{format.Database.Name}, filepath.Base(path)) {
			return format
		}
	}
	return nil
}

// path returns the path of the file that holds the source.
func (s *source) path() string {
	if s.summary.Row != "" {
		return strings.TrimSuffix(s.key(), rowSeparator+s.summary.Row)
	}
	return s.key()
}

// readDatabase folds the sessions that have changed. No other source is read meanwhile, since it adds to the sources.
func (p *pass) readDatabase(ctx context.Context, format *transcript.Format) error {
	known := map[string]*source{}
	for _, src := range p.sources {
		if src.summary.Row != "" && src.path() == p.key() {
			known[src.summary.Row] = src
		}
	}
	// Settings and the build are part of the stamp, because they decide which sessions are read.
	stamp := fmt.Sprint(program(), stampOf(p.key()), stampOf(p.key()+"-wal"), p.settings.All, xxhash.Sum64String(strings.Join(p.settings.Exclude, "\x00")))
	if stamp == p.summary.Stamp && !p.summary.Gone {
		for _, src := range known {
			src.settled = true
		}
		p.settled = true
		return nil
	}
	db, err := foreigndb.Open(p.key())
	if err != nil {
		return err
	}
	defer db.Close()
	earlier := slices.DeleteFunc(p.summary.recentSkips(p.settings.Now), func(skip datedSkip) bool {
		return skip.Reason == oldSession || transcript.Starts(skip.Reason.String(), crowdedDatabase.String(), unknownTables.String())
	})
	p.summary = summary{Format: format.Agent, Skipped: earlier}
	err = errors.Join(p.noteUnknownTables(ctx, db, format), p.readSessions(ctx, db, format, known))
	if ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Reason: backlog})
		return nil
	}
	if err != nil {
		return err
	}
	p.summary.Stamp, p.settled = stamp, true
	return p.commit()
}

// noteUnknownTables names the tables that are not understood. Their size is not known, so the file's stands for it.
func (p *pass) noteUnknownTables(ctx context.Context, db *sql.DB, format *transcript.Format) error {
	names, err := format.Database.Unread(ctx, db)
	if len(names) > 0 && p.file != nil {
		listed := p.settings.Redactor.Text(strings.Join(names, ", ")).OneLine().Clip(200)
		p.skipRows(redact.Sprintf("%s (%s)", unknownTables, listed), size(p.file.Info))
	}
	return err
}

func (p *pass) readSessions(ctx context.Context, db *sql.DB, format *transcript.Format, known map[string]*source) error {
	sessions, err := p.newestSessions(ctx, db, format, known)
	if err != nil {
		return err
	}
	var failures error
	for _, stored := range sessions {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		id := transcript.SafeID(stored.ID)
		src := known[id]
		if delete(known, id); src == nil {
			if !p.settings.All && p.settings.Now.Sub(stored.Updated) > tail.FirstSightAge {
				p.skipRows(oldSession, 0)
				continue
			}
			src = &source{saved: Saved{Source: p.key() + rowSeparator + id}, summary: summary{Row: id}, covered: true}
			release := p.lease.hold()
			p.sources[src.key()] = src
			release()
		}
		row := &pass{Scan: p.Scan, source: src, batches: p.batches, lease: p.lease, env: p.env}
		err := row.guarded(func() error { return row.readSession(ctx, db, format, stored, p.skipCut) })
		if err != nil && failures == nil {
			failures = fmt.Errorf("session %s: %w", id, err)
		}
		p.reading.BytesRead += row.reading.BytesRead
		p.summary.Skipped = withSkips(p.summary.Skipped, src.crowding(), p.settings.Now)
	}
	for _, src := range known {
		failures = errors.Join(failures, (&pass{Scan: p.Scan, source: src, batches: p.batches, lease: p.lease}).vanish())
	}
	return failures
}

// newestSessions lists no more sessions than the limit, and counts the others. Those leave known, as they are not gone.
func (p *pass) newestSessions(ctx context.Context, db *sql.DB, format *transcript.Format, known map[string]*source) (sessions []transcript.Stored, err error) {
	overflow := 0
	cut := func() {
		slices.SortStableFunc(sessions, func(a, b transcript.Stored) int { return b.Updated.Compare(a.Updated) })
		for _, stored := range sessions[p.limit:] {
			delete(known, transcript.SafeID(stored.ID))
		}
		overflow, sessions = overflow+len(sessions)-p.limit, sessions[:p.limit]
	}
	err = format.Database.Sessions(ctx, db, func(stored transcript.Stored) {
		if sessions = append(sessions, stored); len(sessions) > 2*p.limit {
			cut()
		}
	})
	if len(sessions) > p.limit {
		cut()
	}
	if overflow > 0 {
		p.skipRows(redact.Sprintf("%s: %d sessions beyond the newest %d are not read", crowdedDatabase, overflow, p.limit), 0)
	}
	return sessions, err
}

// skipRows counts what was left out under the database itself, since its sessions are not listed as sources.
func (p *pass) skipRows(reason redact.Text, bytes int64) {
	p.summary.Skipped = withSkips(p.summary.Skipped, []tail.Skip{{Bytes: bytes, Reason: reason}}, p.settings.Now)
}

func (p *pass) skipCut(bytes int64) {
	if bytes > 0 {
		p.skipRows(cutRows, bytes)
	}
}

func (p *pass) readSession(ctx context.Context, db *sql.DB, format *transcript.Format, stored transcript.Stored, skip func(bytes int64)) error {
	if p.leftOut() {
		return nil
	}
	s := &p.summary
	if p.settled = stored.Stamp == s.Stamp && !s.Gone; p.settled {
		return nil
	}
	if s.Transcript == nil {
		s.Format, s.Transcript = format.Agent, detect.NewTranscript(format, s.Row, false)
	}
	if err := p.begin(s.Transcript, format, p.path()); err != nil {
		return err
	}
	defer s.Transcript.End()
	for {
		full, err := p.readRows(ctx, db, format, stored.ID, skip)
		if s.Gone = false; err == nil && !full {
			s.Stamp, p.settled = stored.Stamp, true
		}
		if p.leftOut() {
			return nil
		}
		if err = errors.Join(err, s.Transcript.Flush(&p.env), p.commit()); err != nil || !full {
			return err
		}
	}
}

// readRows folds one batch of a session, and reports whether it ended because that was full.
func (p *pass) readRows(ctx context.Context, db *sql.DB, format *transcript.Format, id string, skip func(bytes int64)) (full bool, err error) {
	batch, end := context.WithCancel(ctx)
	defer end()
	s, before := &p.summary, p.reading.BytesRead
	s.RowCursor, err = format.Database.Records(batch, db, id, s.RowCursor, func(record string) {
		p.reading.BytesRead += int64(len(record))
		s.Transcript.Line(&p.env, tail.Line{Text: []byte(record), Path: p.key(), Offset: s.Transcript.Size.File + 1})
		if p.reading.BytesRead-before >= batchBytes || p.env.Len() >= batchFindings {
			end()
		}
	}, skip)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return true, nil
	}
	return false, err
}

// stampOf changes when a file does. An empty file is the same as none, since opening a database may make an empty log.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return ""
	}
	return fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
}
