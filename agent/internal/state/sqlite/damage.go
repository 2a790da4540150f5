package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	codes "modernc.org/sqlite/lib"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// ErrDamaged marks damage that SQLite itself gives no error for.
var ErrDamaged = errors.New("the database is damaged")

// jsonColumns are the names under which tables keep JSON. SQLite has no checksums, so this is how a page of wrong
// bytes inside a long value is found.
var jsonColumns = []string{"body", "analysis", "answer", "exchanges"}

// FromDatabase reports whether an error is SQLite's own.
func FromDatabase(err error) bool { return code(err) != 0 }

// Damaged reports whether an error says that a database's bytes are wrong.
func Damaged(err error) bool {
	return errors.Is(err, ErrDamaged) || code(err) == codes.SQLITE_NOTADB || code(err) == codes.SQLITE_CORRUPT
}

// NoRoom reports whether a write failed as it does on a full disk. SQLite calls most such failures I/O errors.
func NoRoom(err error) bool {
	return code(err) == codes.SQLITE_FULL || code(err) == codes.SQLITE_IOERR ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// Denied reports whether a file could not be opened for writing.
func Denied(err error) bool {
	return code(err) == codes.SQLITE_CANTOPEN || code(err) == codes.SQLITE_READONLY ||
		errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Verify is like [Check], but reads every page of the database.
func Verify(ctx context.Context, path string, migrations fs.FS) error {
	if err := Check(ctx, path, migrations); err != nil {
		return err
	}
	return Peek(path, func(db *sql.DB) error {
		var verdict string
		if err := db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("%w (%s)", ErrDamaged, strings.ReplaceAll(strings.TrimPrefix(verdict, "*** in database main ***\n"), "\n", "; "))
		}
		all, err := tables(ctx, db)
		for _, t := range all {
			var unsound int
			if err := db.QueryRowContext(ctx, `SELECT count(*) FROM `+quoted(t.name)+` WHERE NOT `+t.soundRow()).Scan(&unsound); err != nil {
				return err
			}
			if unsound > 0 {
				return fmt.Errorf("%w (%d of the rows in %s cannot be decoded)", ErrDamaged, unsound, t.name)
			}
		}
		return err
	})
}

// Version returns the schema version of the database at path, which is 0 if it is missing, and this release's.
func Version(ctx context.Context, path string, migrations fs.FS) (has, latest int, err error) {
	names, err := fs.Glob(migrations, migrationFiles)
	if err != nil {
		return 0, 0, err
	}
	err = Peek(path, func(db *sql.DB) (err error) {
		has, err = headerVersion(ctx, db)
		return err
	})
	return has, len(names), err
}

// headerVersion also works on a file that has been cut short, which SQLite reads only with writable_schema.
func headerVersion(ctx context.Context, db *sql.DB) (version int, err error) {
	if _, err = db.ExecContext(ctx, `PRAGMA writable_schema = ON`); err == nil {
		err = db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	}
	return version, err
}

type table struct {
	name    string
	columns []string
}

func tables(ctx context.Context, db sqldb.Querier) (all []table, err error) {
	err = sqldb.Each(ctx, db, `SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%' ORDER BY t.rowid, c.cid`, nil, func(row *sql.Rows) error {
		var name, column string
		if err := row.Scan(&name, &column); err != nil {
			return err
		}
		if len(all) == 0 || all[len(all)-1].name != name {
			all = append(all, table{name: name})
		}
		all[len(all)-1].columns = append(all[len(all)-1].columns, column)
		return nil
	})
	return all, err
}

// soundRow is the SQL that is true of a row whose JSON is whole.
func (t table) soundRow() string {
	tests := []string{"true"}
	for _, column := range t.columns {
		if slices.Contains(jsonColumns, column) {
			tests = append(tests, fmt.Sprintf("(typeof(%[1]s) <> 'text' OR %[1]s = '' OR json_valid(%[1]s))", quoted(column)))
		}
	}
	return "(" + strings.Join(tests, " AND ") + ")"
}

// quoted uses backticks, since SQLite takes an unknown name in double quotes for a string.
func quoted(name string) string { return "`" + name + "`" }
