package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Every writing transaction takes the fleet's advisory lock first: alone, as SQLite's writers do, or beside others.
// The server ends one that stands idle, so a laptop that falls asleep in it holds up nobody for long. At a stricter
// isolation level, which may be the server's default, it would not see what was written while it waited for a lock.
const (
	fleetLock   = "1936613735, 0" // "snag"
	keyLocks    = "1936613736"
	begin       = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'; `
	beginAlone  = begin + `SELECT pg_advisory_xact_lock(` + fleetLock + `)`
	beginBeside = begin + `SELECT pg_advisory_xact_lock_shared(` + fleetLock + `)`
)

// Write runs change in a transaction that no other write overlaps.
func (db *DB) Write(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, beginAlone, change)
}

// WriteBeside runs change beside others of its sort, and no [DB.Write]. It must [Lock] what it reads in order to change.
func (db *DB) WriteBeside(ctx context.Context, change func(*sql.Tx) error) error {
	return db.write(ctx, beginBeside, change)
}

func (db *DB) write(ctx context.Context, begin string, change func(*sql.Tx) error) error {
	err := sqldb.Write(ctx, db.DB, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, begin); err != nil {
			return err
		}
		var version int // another host may have migrated since this one connected
		if err := tx.QueryRowContext(ctx, `SELECT version FROM snagwatch`).Scan(&version); err != nil {
			return err
		}
		if version != db.version {
			return db.mismatch(version)
		}
		return change(tx)
	})
	if code(err) == codeDenied {
		return &Refusal{fmt.Errorf("%w (%w)", ErrOnlyReports, err)}
	}
	return err
}

// Lock waits for these keys, and holds them to the end of the transaction. One call a transaction cannot deadlock.
func Lock(ctx context.Context, tx *sql.Tx, keys ...string) error {
	hashes := make([]int32, len(keys))
	for i, key := range keys {
		hashes[i] = int32(crc32.ChecksumIEEE([]byte(key)) >> 1)
	}
	slices.Sort(hashes)
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(`+keyLocks+`, key) FROM unnest($1::int[]) key`, hashes)
	return err
}

// retryPause is the time between tries at a server that is restarting.
const retryPause = 250 * time.Millisecond

// Insist runs try until the server could be reached or ctx ends. Running it twice must do no harm.
func Insist(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !Unreachable(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPause):
		}
	}
}
