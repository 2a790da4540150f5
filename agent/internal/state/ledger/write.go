package ledger

import (
	"context"
	"database/sql"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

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
