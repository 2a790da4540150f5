package ledger

import (
	"context"
	"database/sql"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/scrub"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Backend is a ledger's database, with all that differs between a machine's SQLite and a fleet's PostgreSQL.
type Backend interface {
	sqldb.Database
	Role() Role
	// Now is the time by the clock that all the writers share.
	Now() time.Time
	// Retry runs write, and again for a while if the database is away.
	Retry(ctx context.Context, write func(context.Context) error) error
	// WithLease runs work unless another host has the job, which is a [*sqldb.Held]. Work's context ends if the lease is lost.
	WithLease(ctx context.Context, job Job, work func(context.Context) error) error
	// Fence renews the lease on [Branch] if ctx is that of work under it, and fails if that has gone to another host.
	Fence(ctx context.Context, q sqldb.Querier) error
	// StoredPath returns a path that a person typed as it may be stored.
	StoredPath(path string) string
	// Scrub redacts columns again, and leaves no old copy in the database's files.
	Scrub(ctx context.Context, r *redact.Redactor, columns []scrub.Column) error
	Close() error
}

// Role is what this process may do in a ledger.
type Role struct {
	// Worker says that it may write everything.
	Worker bool
	// NoDecisions is why it may not mute or resolve, or nil if it may.
	NoDecisions error
	// Exclusive says that no other host writes there.
	Exclusive bool
}

// local is a machine's own SQLite file. Its writers take turns, and it is never away, so it needs no locks or leases.
type local struct{ *sql.DB }

func (local) Role() Role                                 { return Role{Worker: true, Exclusive: true} }
func (local) Now() time.Time                             { return time.Now().UTC() }
func (local) StoredPath(path string) string              { return path }
func (local) Fence(context.Context, sqldb.Querier) error { return nil }

func (local) Retry(ctx context.Context, write func(context.Context) error) error { return write(ctx) }

func (local) WithLease(ctx context.Context, _ Job, work func(context.Context) error) error {
	return work(ctx)
}

func (db local) Write(ctx context.Context, change func(sqldb.Executor) error) error {
	return sqlite.Write(ctx, db.DB, change)
}

func (db local) WriteBeside(ctx context.Context, change func(sqldb.Executor, sqldb.Locker) error) error {
	return db.Write(ctx, func(tx sqldb.Executor) error { return change(tx, func(...string) error { return nil }) })
}

func (db local) Scrub(ctx context.Context, r *redact.Redactor, columns []scrub.Column) error {
	rows := scrub.Database{Querier: db, RowID: "rowid", Write: db.Write}
	if err := rows.Columns(ctx, r, columns); err != nil {
		return err
	}
	err := sqlite.Compact(ctx, db.DB)
	return sqldb.Wrap(err, "clear the ledger's files of old text")
}
