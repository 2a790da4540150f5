package store

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/scrub"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// redactNote is put by a migration when the rules have come to mask more.
const redactNote = "redact-again"

// redactedColumns hold text from watched sources. So do the sources' summaries, which only diagnostics can read.
var redactedColumns = []scrub.Column{
	{Table: "tallies", Name: "body"},
	{Table: "conditions", Name: "body"},
	{Table: "sessions", Name: "body"},
	{Table: "aliases", Name: "title"},
	{Table: "notes", Name: "body"},
}

// RedactionDue reports whether a migration has asked for [Store.RedactAgain].
func (s *Store) RedactionDue(ctx context.Context) (due bool, err error) {
	err = s.note(ctx, redactNote, &due)
	return due, wrap("read whether redaction is due", err)
}

// RedactAgain passes the stored text through the redactor, and leaves no old copy in the database's files. After a
// failure it is still due.
func (s *Store) RedactAgain(ctx context.Context) error {
	write := func(ctx context.Context, change func(sqldb.Executor) error) error {
		return sqlite.Write(ctx, s.db, change)
	}
	// The columns go first. Moving a tally to a new id would redact its lines one by one, and lose what they say together.
	if err := (scrub.Database{Querier: s.db, RowID: "rowid", Write: write}).Columns(ctx, s.redactor, redactedColumns); err != nil {
		return err
	}
	if err := s.redactSummaries(ctx); err != nil {
		return err
	}
	if err := sqlite.Compact(ctx, s.db); err != nil {
		return wrap("clear the store's files of old text", err)
	}
	return s.write(ctx, "note that the store is redacted", func(w *writer) { w.exec(`DELETE FROM notes WHERE name = $1`, redactNote) })
}

// redactSummaries also drops the index of dormant sources, which the cycle then builds from the summaries.
func (s *Store) redactSummaries(ctx context.Context) error {
	return s.write(ctx, "redact the sources' state again", func(w *writer) {
		w.exec(`DELETE FROM dormant`)
		for _, source := range w.column(`SELECT source FROM sources WHERE summary IS NOT NULL`) {
			saved := diagnostics.Saved{Source: source}
			w.each(`SELECT summary FROM sources WHERE source = $1`, []any{source}, func(row *sql.Rows) error { return row.Scan(&saved.Summary) })
			// One that cannot be decoded is reported and dropped by the scan, and SQLite overwrites what is deleted.
			if batch, err := diagnostics.RedactAgain(s.redactor, saved); err == nil {
				w.exec(`UPDATE sources SET summary = $2 WHERE source = $1 AND summary <> $2`, source, batch.Summary)
				w.record(batch)
			}
		}
	})
}
