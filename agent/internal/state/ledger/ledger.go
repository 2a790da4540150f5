// Package ledger keeps findings, their lifecycle, proposals and decisions: a machine's own in SQLite, and a fleet's in
// PostgreSQL. A [Backend] holds all that differs between the two. Packages answers, outbox and fleet/shared keep
// further tables in the same database, and the tests here cover them too, on both backends.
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
	"embed"
	"io/fs"
	"sync/atomic"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

//go:embed migrations/*.sql schema.sql
var migrations embed.FS

// Ledger is safe for concurrent use, also by several processes.
type Ledger struct {
	DB Backend
	// Redactor is the one that stored text passes through whenever it is read.
	Redactor *redact.Redactor
	// host is the key of the host that reads. Its own sources keep the ids that they have on it.
	host    string
	decoded atomic.Int64
	// repository is nil unless [Ledger.In] has narrowed the fix lane's rows to those of one.
	repository *string
}

// New returns the ledger in a database that has had the [Migrations]. host is this host's key in a fleet, if it has one.
func New(db Backend, host string, r *redact.Redactor) *Ledger {
	return &Ledger{DB: db, Redactor: r, host: host}
}

// Open opens a machine's own ledger at path, creating it if need be. An empty path is a new one in memory.
func Open(ctx context.Context, path string, r *redact.Redactor) (*Ledger, error) {
	db, err := sqlite.Open(ctx, path, migrations)
	if err != nil {
		return nil, err
	}
	return New(local{db}, "", r), nil
}

// Migrations returns the files that make up the schema.
func Migrations() fs.FS { return migrations }

// Decides reports whether decisions may be recorded here. It is false only for a reporter's login to a fleet.
func (l *Ledger) Decides() bool { return l.DB.Role().NoDecisions == nil }

// Record runs write even if ctx has ended, and again while a fleet's server is away, because what it records has
// been paid for or sent. Running it twice must do no harm.
func (l *Ledger) Record(ctx context.Context, write func(context.Context) error) error {
	return l.DB.Retry(context.WithoutCancel(ctx), write)
}

// Close closes the database.
func (l *Ledger) Close() error { return l.DB.Close() }
