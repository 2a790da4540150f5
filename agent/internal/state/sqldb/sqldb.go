// Package sqldb runs transactions and queries through database/sql, for SQLite and PostgreSQL alike.
package sqldb

import (
	"context"
	"database/sql"
	"fmt"
)

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Executor is a transaction.
type Executor interface {
	Querier
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Database is one that several processes may write at once.
type Database interface {
	Executor
	// Write runs change in a transaction that no other overlaps.
	Write(ctx context.Context, change func(Executor) error) error
	// WriteBeside is for what every host does in every cycle. Such transactions may overlap, unless they lock the same
	// key. None overlaps one of Write.
	WriteBeside(ctx context.Context, change func(Executor, Locker) error) error
}

// Locker waits for the sole right to some keys. A transaction may call it once.
type Locker func(keys ...string) error

// Write runs change in one transaction, which is rolled back if it fails or panics.
func Write(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Each calls row for every row of a query. row must not run a statement itself.
func Each(ctx context.Context, db Querier, query string, args []any, row func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Held is the error for a lease that another has.
type Held struct{ By string }

func (h *Held) Error() string { return "host " + h.By + " is at it" }

// Wrap puts the operation that failed before an error. It returns nil if err is nil.
func Wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
