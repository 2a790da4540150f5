// Package database is the kind of source for a SQLite file in which an agent keeps its sessions. Each session becomes a
// source of its own, so that its state stays small and a change to one rewrites no other.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	tooFull       = redact.Const("the database is too full")
	cutRows       = redact.Const("rows of a database that are over 1 MiB, are not JSON or are of an unknown type are read in part or not at all")
	unknownTables = redact.Const("tables that snagwatch does not know are not read, and may hold sessions; upgrade snagwatch")
)

// Reader reads the sessions of one database. It adds to the cycle's sources, so no other may be read meanwhile.
type Reader struct {
	Format *transcript.Format
	// Limit is how many of the newest sessions are read.
	Limit int
	// Only, if set, is the id of the one session to read.
	Only string
	// Since, unless it is zero, leaves the sessions that were last updated before it as they are. Telling whether one has
	// changed takes a look at all its rows.
	Since time.Time
	// Sources holds the sessions that were read before. One that the database no longer has is marked as gone.
	Sources source.Set
	// Add makes a new session one of the cycle's sources.
	Add func(*source.Source)
}

// Read implements [source.Reader].
func (r Reader) Read(ctx context.Context, p *source.Pass) error {
	known := map[string]*source.Source{} // by session id
	for _, src := range r.Sources {
		if src.Summary.Row != "" && src.Path() == p.Key() {
			known[src.Summary.Row] = src
		}
	}
	// Settings and the build are part of the stamp, because they decide which sessions are read.
	excluded := xxhash.Sum64String(strings.Join(p.Config.Exclude, "\x00"))
	stamp := fmt.Sprint(source.Build(), tail.FileStamp(p.Key()), tail.FileStamp(p.Key()+"-wal"), p.Config.All, excluded)
	if stamp == p.Summary.Stamp && !p.Summary.Gone {
		for _, src := range known {
			src.Settled = true
		}
		p.Settled = true
		return nil
	}
	db, err := foreigndb.Open(p.Key())
	if err != nil {
		return err
	}
	defer db.Close()
	earlier := slices.DeleteFunc(p.Summary.RecentSkips(p.Config.Now), func(skip source.DatedSkip) bool {
		return skip.Reason == source.OldSessions || transcript.Starts(skip.Reason.String(), tooFull.String(), unknownTables.String())
	})
	p.Summary = source.Summary{Format: r.Format.Agent, Skipped: earlier}
	d := &openDB{Reader: r, db: db, pass: p, known: known}
	err = errors.Join(d.noteUnknownTables(ctx), d.readSessions(ctx))
	if ctx.Err() != nil {
		p.Skip(0, source.Backlog)
		return nil
	}
	if err != nil {
		return err
	}
	if r.Since.IsZero() {
		p.Summary.Stamp = stamp
	}
	p.Settled = true
	return p.Commit()
}

// openDB is a database while it is read.
type openDB struct {
	Reader
	db   *sql.DB
	pass *source.Pass
	// known holds, by id, the sessions that were read before and have not been met again yet.
	known map[string]*source.Source
}

// skip counts what was left out under the database itself, since reports do not list its sessions as sources.
func (d *openDB) skip(skips ...source.Skip) {
	d.pass.Summary.Skipped = source.AddSkips(d.pass.Summary.Skipped, skips, d.pass.Config.Now)
}

// noteUnknownTables names the tables that are not understood. Their size is not known, so the file's stands for it.
func (d *openDB) noteUnknownTables(ctx context.Context) error {
	names, err := d.Format.Database.Unread(ctx, d.db)
	if len(names) > 0 && d.pass.File != nil {
		listed := d.pass.Config.Redactor.Text(strings.Join(names, ", ")).OneLine().Clip(200)
		d.skip(source.Skip{Bytes: d.pass.File.Size(), Reason: redact.Sprintf("%s (%s)", unknownTables, listed)})
	}
	return err
}

func (d *openDB) readSessions(ctx context.Context) error {
	sessions, err := d.newestSessions(ctx)
	if err != nil {
		return err
	}
	p := d.pass
	var failures error
	for _, listed := range sessions {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		id := transcript.SafeID(listed.ID)
		src := d.known[id]
		delete(d.known, id)
		if src == nil {
			if !p.Config.All && p.Config.Now.Sub(listed.Updated) > tail.FirstSightAge {
				d.skip(source.Skip{Reason: source.OldSessions})
				continue
			}
			src = source.New(p.Key() + source.RowSeparator + id)
			src.Summary.Row = id
			src.Covered = true
			d.Add(src)
		}
		row := p.For(src)
		err := row.Guard(func() error { return d.readSession(ctx, row, listed) })
		if err != nil && failures == nil {
			failures = fmt.Errorf("session %s: %w", id, err)
		}
		p.Reading.BytesRead += row.Reading.BytesRead
		d.skip(transcripts.Crowding(src)...)
	}
	for _, src := range d.known {
		src.Settled = true
		if d.Since.IsZero() {
			failures = errors.Join(failures, p.For(src).MarkGone())
		}
	}
	return failures
}

// newestSessions lists no more sessions than the limit, and counts the others. Those leave known, as they are not gone.
func (d *openDB) newestSessions(ctx context.Context) ([]transcript.Stored, error) {
	var sessions []transcript.Stored
	overflow := 0
	cut := func() {
		slices.SortStableFunc(sessions, func(a, b transcript.Stored) int { return b.Updated.Compare(a.Updated) })
		for _, listed := range sessions[d.Limit:] {
			delete(d.known, transcript.SafeID(listed.ID))
		}
		overflow += len(sessions) - d.Limit
		sessions = sessions[:d.Limit]
	}
	err := d.Format.Database.Sessions(ctx, d.db, d.Since, func(listed transcript.Stored) {
		if d.Only == "" || d.Only == transcript.SafeID(listed.ID) {
			sessions = append(sessions, listed)
		}
		if len(sessions) > 2*d.Limit {
			cut()
		}
	})
	if len(sessions) > d.Limit {
		cut()
	}
	if overflow > 0 {
		d.skip(source.Skip{Reason: redact.Sprintf("%s: %d sessions beyond the newest %d are not read", tooFull, overflow, d.Limit)})
	}
	return sessions, err
}

// readSession reads what is new in one session, whose pass is row.
func (d *openDB) readSession(ctx context.Context, row *source.Pass, listed transcript.Stored) error {
	if row.Excluded() {
		return nil
	}
	s := &row.Summary
	row.Settled = listed.Stamp == s.Stamp && !s.Gone
	if row.Settled {
		return nil
	}
	if transcripts.Of(row.Source) == nil {
		transcripts.Start(row.Source, d.Format, s.Row, false)
	}
	sink, err := transcripts.Sink(row, d.Format)
	if err != nil {
		return err
	}
	defer transcripts.Of(row.Source).End()
	for {
		full, err := d.readBatch(ctx, row, listed.ID)
		s.Gone = false
		if err == nil && !full {
			s.Stamp = listed.Stamp
			row.Settled = true
		}
		if row.Excluded() {
			return nil
		}
		if err := errors.Join(err, sink.Flush(&row.Env), row.Commit()); err != nil || !full {
			return err
		}
	}
}

// readBatch reads one batch of a session's records, and reports whether it ended because the batch was full.
func (d *openDB) readBatch(ctx context.Context, row *source.Pass, id string) (full bool, err error) {
	batch, end := context.WithCancel(ctx)
	defer end()
	t, before := transcripts.Of(row.Source), row.Reading.BytesRead
	take := func(text string) {
		row.Reading.BytesRead += int64(len(text))
		t.Line(&row.Env, tail.Line{Text: []byte(text), Path: row.Key(), Offset: t.Size.File + 1})
		if row.BatchIsFull(row.Reading.BytesRead - before) {
			end()
		}
	}
	skip := func(bytes int64) {
		if bytes > 0 {
			d.skip(source.Skip{Bytes: bytes, Reason: cutRows})
		}
	}
	row.Summary.RowCursor, err = d.Format.Database.Records(batch, d.db, id, row.Summary.RowCursor, take, skip)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return true, nil
	}
	return false, err
}
