package ledger

import (
	"context"
	"database/sql"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// reporterWrites is all that a reporting host may change. It can move an answer to a finding that has absorbed another,
// and cannot word one.
var reporterWrites = []string{
	"INSERT, UPDATE, DELETE ON findings, sightings, aliases, mutes, hosts, sessions",
	"UPDATE (finding_id, revision), DELETE ON answers",
	"UPDATE (finding_id) ON model_setbacks",
}

// Seat is a host's place in a fleet.
type Seat struct {
	// Host is the key of the host that looks. Its own sources keep the ids that they have on it.
	Host string
	// Name is what other hosts are told while it holds a lease.
	Name string
	// Term is how long a lease outlasts its holder.
	Term time.Duration
	// Visiting is set for all but a cycle. A visitor never migrates, as that locks every older host out.
	Visiting bool
}

// OpenShared opens a fleet's ledger. Its errors are those of [postgres.Open].
func OpenShared(ctx context.Context, server postgres.Server, seat Seat, r *redact.Redactor) (*Ledger, error) {
	db, err := postgres.Open(ctx, server, postgres.Schema{Migrations: migrations, ReporterWrites: reporterWrites, KeepVersion: seat.Visiting})
	if err != nil {
		return nil, err
	}
	return &Ledger{db: db.DB, server: db, seat: seat, redactor: r}, nil
}

// Server is nil unless the ledger is a fleet's.
func (l *Ledger) Server() *postgres.DB { return l.server }

// write runs change in a transaction that no other overlaps.
func (l *Ledger) write(ctx context.Context, change func(sqldb.Executor) error) error {
	if l.server == nil {
		return sqldb.Write(ctx, l.db, func(tx *sql.Tx) error { return change(sqlite.Prepare(tx)) })
	}
	return l.server.Write(ctx, func(tx *sql.Tx) error { return change(tx) })
}

// locker waits for the sole right to some keys. A transaction may call it once.
type locker func(keys ...string) error

// writeBeside is for what every host does in every cycle. In a fleet such transactions overlap, unless they lock the
// same key. None overlaps one of write, so aliases stand still.
func (l *Ledger) writeBeside(ctx context.Context, change func(sqldb.Executor, locker) error) error {
	if l.server == nil {
		return l.write(ctx, func(tx sqldb.Executor) error { return change(tx, func(...string) error { return nil }) })
	}
	return l.server.WriteBeside(ctx, func(tx *sql.Tx) error {
		return change(tx, func(keys ...string) error { return postgres.Lock(ctx, tx, keys...) })
	})
}

// recordWait allows for a restart of a fleet's server.
const recordWait = 30 * time.Second

// Record runs write even if ctx has ended, and again while a fleet's server is away, because what it records has
// been paid for or sent. Running it twice must do no harm.
func (l *Ledger) Record(ctx context.Context, write func(context.Context) error) error {
	ctx = context.WithoutCancel(ctx)
	if l.server == nil {
		return write(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, recordWait)
	defer cancel()
	return postgres.Insist(ctx, func() error { return write(ctx) })
}
