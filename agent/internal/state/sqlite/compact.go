package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Compact writes a database anew and empties its log, so that its files hold nothing that was changed or deleted.
func Compact(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	return EmptyLog(ctx, db)
}

// EmptyLog moves a database's log into the database, and cuts the log to nothing.
func EmptyLog(ctx context.Context, db sqldb.Querier) error {
	var busy bool
	var frames, moved int
	if err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return err
	}
	if busy {
		return errors.New("another process is reading the database's old pages")
	}
	return nil
}
