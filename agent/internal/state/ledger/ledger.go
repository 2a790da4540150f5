// Package ledger keeps findings, their lifecycle, the model's answers, proposals and decisions: a machine's own in SQLite, and
// a fleet's in PostgreSQL.
//
// It is told absolute totals and never increments, so telling it twice changes nothing. It holds only redacted text,
// and names a source by a hash. Its SQL keeps to what SQLite and PostgreSQL share.
package ledger

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Ledger is safe for concurrent use, also by several processes.
type Ledger struct {
	db *sql.DB
	// server and identity are set in a fleet's ledger.
	server   *postgres.DB
	identity Identity
	redactor *redact.Redactor
	decoded  atomic.Int64
}

// Open opens the ledger at path, creating it if need be. An empty path is a new one in memory. Stored text passes
// through r whenever it is read.
func Open(ctx context.Context, path string, r *redact.Redactor) (*Ledger, error) {
	db, err := sqlite.Open(ctx, path, migrations)
	if err != nil {
		return nil, err
	}
	l := &Ledger{db: db, redactor: r}
	if err := l.backfill(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return l, nil
}

// Migrations returns the files that make up the schema.
func Migrations() fs.FS { return migrations }

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }
