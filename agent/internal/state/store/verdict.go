package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Judged stores a verdict, writing only what differs from the last. A source that it does not cover stays as private as
// it was last judged. A condition that no cycle has covered for the quiet period ends.
func (s *Store) Judged(ctx context.Context, verdict diagnostics.Verdict, now time.Time, quiet time.Duration) error {
	return s.write(ctx, "save the verdict", func(w *writer) { w.putVerdict(verdict, now, quiet) })
}

// Advance is [Store.Commit] and [Store.Judged] in one transaction, for a verdict that is partial.
func (s *Store) Advance(ctx context.Context, batches []diagnostics.Batch, verdict diagnostics.Verdict, now time.Time) error {
	return s.write(ctx, "save what has changed", func(w *writer) {
		w.putBatches(batches)
		w.putVerdict(verdict, now, 0)
	})
}

func (w *writer) putVerdict(verdict diagnostics.Verdict, now time.Time, quiet time.Duration) {
	w.putDormant(verdict) // first, since a condition that ends wakes its source
	w.putConditions(verdict, now, quiet)
	w.putSessions(verdict)
	w.putPrivate(verdict)
}

// putSessions looks only at the rows of the sources that were judged, and writes only those that have changed.
func (w *writer) putSessions(verdict diagnostics.Verdict) {
	stale := map[pair]uint64{}
	note := func(row *sql.Rows) error {
		var at pair
		var body string
		err := row.Scan(&at.id, &at.source, &body)
		stale[at] = xxhash.Sum64String(body)
		return err
	}
	if verdict.Dormant == nil && !verdict.Partial {
		w.each(`SELECT id, source, body FROM sessions`, nil, note)
	}
	for list, args := range lists(verdict.Judged) {
		w.each(`SELECT id, source, body FROM sessions WHERE source IN `+list, args, note)
	}
	for _, session := range verdict.Sessions {
		at := pair{session.ID, session.Source}
		if body := w.encode(session); xxhash.Sum64String(body) != stale[at] {
			w.exec(`INSERT OR REPLACE INTO sessions VALUES ($1, $2, $3)`, at.source, at.id, body)
			w.retractMended(session)
		}
		delete(stale, at)
	}
	for at := range stale {
		w.exec(`DELETE FROM sessions WHERE source = $1 AND id = $2`, at.source, at.id)
	}
}

// retractMended takes back the faults of a session's files, once a repaired copy has replaced them.
func (w *writer) retractMended(session finding.Session) {
	if session.RepairedAs == "" {
		return
	}
	const mended = `tallies WHERE body ->> 'kind' IN ($1, $2) AND body ->> '$.sessions[0]' = $3`
	args := []any{string(finding.TranscriptDamaged), string(finding.TranscriptBrokenChain), session.ID}
	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM `+mended, args...)
	w.exec(`DELETE FROM `+mended, args...)
}

func (w *writer) putPrivate(verdict diagnostics.Verdict) {
	private := map[string]bool{}
	var stored []string
	if verdict.Partial {
		for list, args := range lists(verdict.Judged) {
			stored = append(stored, w.column(`SELECT source FROM private WHERE source IN `+list, args...)...)
		}
	} else {
		stored = w.column(`SELECT source FROM private`)
	}
	for _, source := range stored {
		private[source] = true
		if verdict.Covered[source] && !verdict.Private[source] {
			w.exec(`DELETE FROM private WHERE source = $1`, source)
		}
	}
	for source, is := range verdict.Private {
		if is && !private[source] {
			w.exec(`INSERT INTO private VALUES ($1)`, source)
		}
	}
}

// Sessions returns the sessions as they were last judged.
func (s *Store) Sessions(ctx context.Context) ([]finding.Session, error) {
	return s.appendSessions(ctx, nil, `SELECT body, source FROM sessions`, nil)
}

// SessionsSince returns those that have moved since a time, or that a usage limit has held since. It decodes no others.
func (s *Store) SessionsSince(ctx context.Context, since time.Time) ([]finding.Session, error) {
	return s.appendSessions(ctx, nil, `SELECT body, source FROM sessions
		WHERE unixepoch(CAST(body AS TEXT) ->> '$.last_active') >= $1 OR unixepoch(CAST(body AS TEXT) ->> '$.limit.ends') >= $1`, []any{since.Unix()})
}

// AwakeSessions returns those of the sources that are not dormant.
func (s *Store) AwakeSessions(ctx context.Context) ([]finding.Session, error) {
	return s.appendSessions(ctx, nil, `SELECT body, source FROM awake CROSS JOIN sessions USING (source)`, nil)
}

// SessionsOf returns those of some sources.
func (s *Store) SessionsOf(ctx context.Context, sources []string) (sessions []finding.Session, err error) {
	sessions = make([]finding.Session, 0, len(sources))
	for list, args := range lists(sources) {
		if sessions, err = s.appendSessions(ctx, sessions, `SELECT body, source FROM sessions WHERE source IN `+list, args); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

func (s *Store) appendSessions(ctx context.Context, sessions []finding.Session, query string, args []any) ([]finding.Session, error) {
	err := sqldb.Each(ctx, s.db, query, args, func(row *sql.Rows) error {
		var session finding.Session
		err := row.Scan(decoded{s.redactor, &session}, &session.Source)
		sessions = append(sessions, session)
		return err
	})
	return sessions, wrap("read the sessions", err)
}
