package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// An owner's files are its migrations, and perhaps a schema file that a test generates from them. A new database is made
// from that, in half the time that the migrations take to alter their own tables.
const migrationFiles, schemaFile = "migrations/*.sql", "schema.sql"

// pending returns the database's version and the migrations that it lacks.
func pending(ctx context.Context, db sqldb.Querier, migrations fs.FS) (version int, names []string, err error) {
	names, err = fs.Glob(migrations, migrationFiles)
	if err != nil {
		return 0, nil, err
	}
	first, err := fs.ReadFile(migrations, names[0])
	if err != nil {
		return 0, nil, err
	}
	// A database that has any table of the first migration is taken for the owner's.
	var tables, own int
	const query = `SELECT user_version, (SELECT count(*) FROM sqlite_schema),
		(SELECT count(*) FROM sqlite_schema WHERE instr($1, 'CREATE TABLE ' || name || ' (')) FROM pragma_user_version`
	err = db.QueryRowContext(ctx, query, string(first)).Scan(&version, &tables, &own)
	if whole, ok := db.(*sql.DB); ok && Damaged(err) { // a newer release's database is refused even if it is damaged
		version, _ = headerVersion(ctx, whole)
		if version > len(names) {
			err = nil
		}
	}
	if err != nil {
		return 0, nil, err
	}
	switch {
	case version > len(names):
		return 0, nil, fmt.Errorf("it was written by a newer snagwatch (version %d, and this one knows %d) and is left as it is: "+
			"upgrade, or name another folder with --state", version, len(names))
	case version < 0 || tables > 0 && (version == 0 || own == 0):
		return 0, nil, errors.New("it is another program's database and is left as it is: name another folder with --state")
	}
	return version, names[version:], nil
}

// migrate applies all the pending migrations or none.
func migrate(ctx context.Context, db *sql.DB, migrations fs.FS) error {
	if _, names, err := pending(ctx, db, migrations); err != nil || len(names) == 0 {
		return err
	}
	return sqldb.Write(ctx, db, func(tx *sql.Tx) error {
		version, names, err := pending(ctx, tx, migrations) // another process may have got there first
		if err != nil {
			return err
		}
		latest := version + len(names)
		if _, err := fs.Stat(migrations, schemaFile); version == 0 && err == nil {
			names = []string{schemaFile}
		}
		for _, name := range names {
			script, err := fs.ReadFile(migrations, name)
			if err == nil {
				_, err = tx.ExecContext(ctx, string(script))
			}
			if err != nil {
				return fmt.Errorf("apply %s: %w", name, err)
			}
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d`, latest))
		return err
	})
}
