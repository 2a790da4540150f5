// Package store keeps what only this machine needs: cursors, summaries, each source's counts, and the last verdict.
//
// A cursor moves in the same transaction as the counts learned from its bytes, and that transaction flags the totals
// that it changed. [Store.Publish] later hands them to the ledger, so a crash between the two loses nothing. Whoever
// commits, judges or publishes must hold the state folder's lock.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

//go:embed migrations/*.sql schema.sql
var migrations embed.FS

// Store is one state database.
type Store struct {
	db       *sql.DB
	redactor *redact.Redactor
	// CountResolved says how many of some findings are resolved, since those take up none of a source's room.
	CountResolved func(ctx context.Context, ids []string) (int, error)
}

// Open opens the store at path, creating it if need be. An empty path is a new one in memory. Stored text passes
// through r whenever it is read.
func Open(ctx context.Context, path string, r *redact.Redactor) (*Store, error) {
	db, err := sqlite.Open(ctx, path, migrations)
	if err != nil {
		return nil, err
	}
	return &Store{db: db, redactor: r, CountResolved: func(context.Context, []string) (int, error) { return 0, nil }}, nil
}

// Migrations returns the files that make up the schema.
func Migrations() fs.FS { return migrations }

// Version returns how many migrations the database has had.
func (s *Store) Version(ctx context.Context) (version int, err error) {
	err = s.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	return version, wrap("read the store's version", err)
}

// EmptyLog is [sqlite.EmptyLog] for the store.
func (s *Store) EmptyLog(ctx context.Context) error { return sqlite.EmptyLog(ctx, s.db) }

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Saved returns the state of every source.
func (s *Store) Saved(ctx context.Context) ([]diagnostics.Saved, error) {
	var all []diagnostics.Saved
	err := s.Archive(ctx).Each(false, func(saved diagnostics.Saved) error {
		all = append(all, saved)
		return nil
	})
	return all, err
}

// Sources returns the key of every source that has a cursor or a condition.
func (s *Store) Sources(ctx context.Context) ([]string, error) {
	sources, err := column(ctx, s.db, `SELECT source FROM sources UNION SELECT source FROM conditions`)
	return sources, wrap("list the sources", err)
}

// Private returns the sources that were private when a cycle last covered them.
func (s *Store) Private(ctx context.Context) ([]string, error) {
	return column(ctx, s.db, `SELECT source FROM private`)
}

// column returns the values of a query for one column of text.
func column(ctx context.Context, db sqldb.Querier, query string, args ...any) (values []string, err error) {
	err = sqldb.Each(ctx, db, query, args, func(row *sql.Rows) error {
		var value string
		err := row.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

// writer is one transaction. After its first error it does nothing, so a run of statements is checked once.
type writer struct {
	ctx      context.Context
	tx       sqldb.Executor
	redactor *redact.Redactor
	resolved func(context.Context, []string) (int, error)
	err      error
	// room holds, for some sources, a number of findings that each has at most.
	room map[string]int
	// counted is how many findings the source of the batch at hand had when they were last counted, or 0.
	counted int
}

func (s *Store) write(ctx context.Context, what string, change func(*writer)) error {
	return wrap(what, sqlite.Write(ctx, s.db, func(tx sqldb.Executor) error {
		w := &writer{ctx: ctx, tx: tx, redactor: s.redactor, resolved: s.CountResolved}
		change(w)
		return w.err
	}))
}

func (w *writer) exec(query string, args ...any) {
	if w.err == nil {
		_, w.err = w.tx.ExecContext(w.ctx, query, args...)
	}
}

func (w *writer) each(query string, args []any, row func(*sql.Rows) error) {
	if w.err == nil {
		w.err = sqldb.Each(w.ctx, w.tx, query, args, row)
	}
}

func (w *writer) column(query string, args ...any) (values []string) {
	if w.err == nil {
		values, w.err = column(w.ctx, w.tx, query, args...)
	}
	return values
}

func (w *writer) encode(value any) string {
	body, err := json.Marshal(value)
	if w.err == nil {
		w.err = err
	}
	return string(body)
}

// flag notes that the ledger has yet to hear of a change.
func (w *writer) flag(id, source string) {
	w.exec(`INSERT OR IGNORE INTO dirty VALUES ($1, $2)`, id, source)
}

func wrap(what string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// decoded scans a JSON column into a value, through the redactor.
type decoded struct {
	redactor *redact.Redactor
	value    any
}

// Scan implements sql.Scanner.
func (d decoded) Scan(column any) error {
	body, _ := column.(string)
	return d.redactor.Unmarshal([]byte(body), d.value)
}
