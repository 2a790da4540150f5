// Package ledger keeps findings, their lifecycle, the model's answers, proposals and decisions: a machine's own in SQLite, and
// a fleet's in PostgreSQL.
//
// A finding is one row of findings, and one row of sightings for each source that has shown it:
//
//	findings   id=69d1…  mark=new  revision=1  total=8
//	sightings  finding=69d1…  source=4be0…  state=occurred  total=6  body={JSON of a SourceTotal}
//	sightings  finding=69d1…  source=a71c…  state=occurred  total=2  body={…}
//
// [Ledger.Publish] replaces a source's total and never adds to it, so publishing twice changes nothing. The ledger holds
// only redacted text, and names a source by a hash. Its SQL keeps to what SQLite and PostgreSQL share.
package ledger

import (
	"context"
	"database/sql"
	"embed"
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
	return &Ledger{db: db, redactor: r}, nil
}

// Migrations returns the files that make up the schema.
func Migrations() fs.FS { return migrations }

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }
