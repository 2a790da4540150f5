package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	codes "modernc.org/sqlite/lib"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// headerSize is the length of the header with which every SQLite file starts.
const headerSize = 100

// Create makes a new database at path, in place of any that is there, and leaves it as [Seal] does. It keeps no
// journal meanwhile, which spares most of the syncs, so a kill leaves a file that is only fit to be created again.
func Create(ctx context.Context, path string, migrations fs.FS) error {
	if err := Remove(path); err != nil {
		return err
	}
	if err := create(path); err != nil {
		return explain(path, err)
	}
	db, err := sql.Open("sqlite", address(path, "mode=rw&_pragma=journal_mode(MEMORY)"))
	if err != nil {
		return explain(path, err)
	}
	db.SetMaxOpenConns(1)
	err = migrate(ctx, db, migrations)
	if err == nil {
		_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	}
	return explain(path, errors.Join(err, db.Close()))
}

// Seal moves all of a database that nobody has open into its own file, which may then be renamed. Closing it does the
// same, but says nothing if a full disk keeps it from finishing.
func Seal(ctx context.Context, path string) error {
	db, err := connect(ctx, path)
	if err != nil {
		return explain(path, err)
	}
	_, err = db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	return explain(path, errors.Join(err, db.Close()))
}

// Files returns the paths that make up the database at path, with its own last.
func Files(path string) []string {
	return []string{path + "-shm", path + "-wal", path + "-journal", path}
}

// Remove deletes a database that nobody has open.
func Remove(path string) error {
	for _, file := range Files(path) {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Salvage makes a new database at to, with the rows that can still be read from the damaged or missing one at from,
// which it leaves as it is. It returns the tables that may have lost rows.
func Salvage(ctx context.Context, from, to string, migrations fs.FS) (incomplete []string, err error) {
	scratch := to + "-salvage"
	defer func() { err = errors.Join(err, Remove(scratch)) }()
	if err := errors.Join(Remove(scratch), Create(ctx, to, migrations)); err != nil {
		return nil, err
	}
	if err := errors.Join(copyFile(from, scratch), copyFile(from+"-wal", scratch+"-wal")); err != nil {
		return nil, err
	}
	version, _, err := Version(ctx, scratch, migrations)
	if Damaged(err) {
		err = lendHeader(to, scratch)
	}
	if err != nil {
		return nil, err
	}
	if version > 0 { // the rows go into the schema that they had, and the next Open migrates them
		if err := Create(ctx, to, firstMigrations{migrations, version}); err != nil {
			return nil, err
		}
	}
	return copyTables(ctx, scratch, to)
}

// firstMigrations hides all but the first n.
type firstMigrations struct {
	fs.FS
	n int
}

// Glob implements fs.GlobFS.
func (f firstMigrations) Glob(pattern string) ([]string, error) {
	names, err := fs.Glob(f.FS, pattern)
	return names[:min(f.n, len(names))], err
}

// copyFile makes an empty copy of a missing file.
func copyFile(from, to string) error {
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	in, err := os.Open(from)
	if err == nil {
		_, err = io.Copy(out, in)
		err = errors.Join(err, in.Close())
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, out.Close())
}

// lendHeader gives a file the header of a sound database, without its count of pages, which SQLite then works out.
func lendHeader(sound, damaged string) error {
	content, err := os.ReadFile(sound)
	if err != nil {
		return err
	}
	clear(content[28:32])
	file, err := os.OpenFile(damaged, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content[:headerSize])
	return errors.Join(err, file.Close())
}

func copyTables(ctx context.Context, from, to string) (incomplete []string, err error) {
	source, err := sql.Open("sqlite", address(from, "mode=rw")+"&_pragma=writable_schema(1)")
	if err != nil {
		return nil, err
	}
	defer source.Close()
	target, err := sql.Open("sqlite", address(to, "mode=rw"))
	if err != nil {
		return nil, err
	}
	err = sqldb.Write(ctx, target, func(tx *sql.Tx) error {
		all, err := tables(ctx, tx)
		if err != nil {
			return err
		}
		for _, t := range all {
			whole, err := t.copyRows(ctx, source, tx, "NOT INDEXED")
			if err == nil && !whole { // what lies behind a bad page can be reached from the other end
				incomplete = append(incomplete, t.name)
				_, err = t.copyRows(ctx, source, tx, "ORDER BY rowid DESC")
			}
			if err != nil {
				return fmt.Errorf("salvage %s: %w", t.name, err)
			}
		}
		return nil
	})
	return incomplete, errors.Join(err, target.Close())
}

// copyRows copies sound rows until it meets damage, and reports whether that was all of them.
func (t table) copyRows(ctx context.Context, source *sql.DB, target *sql.Tx, order string) (whole bool, err error) {
	whole = true
	names, values, fields := make([]string, len(t.columns)), make([]any, len(t.columns)), make([]any, len(t.columns))
	for i, column := range t.columns {
		names[i], fields[i] = quoted(column), &values[i]
	}
	insert, err := target.PrepareContext(ctx, fmt.Sprintf(`INSERT OR IGNORE INTO %s VALUES (?%s)`, quoted(t.name), strings.Repeat(", ?", len(names)-1)))
	if err != nil {
		return false, err
	}
	defer insert.Close()
	query := fmt.Sprintf(`SELECT %s, %s FROM %s %s`, strings.Join(names, ", "), t.soundRow(), quoted(t.name), order)
	err = sqldb.Each(ctx, source, query, nil, func(row *sql.Rows) error {
		var sound bool
		if err := row.Scan(append(fields, &sound)...); err != nil || !sound {
			whole = false
			return err
		}
		result, err := insert.ExecContext(ctx, values...)
		if err != nil {
			return err
		}
		added, err := result.RowsAffected()
		whole = whole && added == 1
		return err
	})
	// A plain SQL error here is a table or a column that the damaged schema no longer names.
	if Damaged(err) || code(err) == codes.SQLITE_ERROR || code(err) == codes.SQLITE_MISMATCH {
		return false, nil
	}
	return whole, err
}
