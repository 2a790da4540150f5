// Package sqlite opens snagwatch's own databases: private to the user, in WAL mode, and migrated to this release.
//
// A database's version is its user_version, which counts the migrations applied to it. A migration is never edited
// once released; a change is a new file in the owner's migrations folder, which runs in the order of the names.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// busyWait is how long a statement waits for another process's transaction.
const busyWait = 10 * time.Second

// settings make a writing transaction take its lock at the start, where waiting for it cannot deadlock, and have
// deleted text overwritten, so that a source that was excluded leaves none in the file.
var settings = fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)",
	busyWait.Milliseconds())

// Open opens the database at path, creating it if need be, and applies the files in migrations/ that it lacks. An
// empty path is a new database in memory. The pool has one connection: finish reading rows before the next statement.
// Call [Check] first, since only that leaves a database which is refused as it was.
func Open(ctx context.Context, path string, migrations fs.FS) (*sql.DB, error) {
	db, err := connect(ctx, path)
	if err != nil {
		return nil, explain(path, err)
	}
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db, migrations); err != nil {
		return nil, errors.Join(explain(path, err), db.Close())
	}
	return db, nil
}

// Check says why this release cannot use the database at path, without changing it. A missing one passes.
func Check(ctx context.Context, path string, migrations fs.FS) error {
	return Peek(path, func(db *sql.DB) error {
		_, _, err := pending(ctx, db, migrations)
		return err
	})
}

// Copy writes a consistent copy of a database to a new file, even while it is in use. A missing one copies nothing.
func Copy(ctx context.Context, from, to string) error {
	return Peek(from, func(db *sql.DB) error {
		if err := create(to); err != nil {
			return err
		}
		_, err := db.ExecContext(ctx, `VACUUM INTO $1`, address(to, "mode=rw"))
		return err
	})
}

// Peek runs read on the database at path, if there is one, and leaves it as it was.
func Peek(path string, read func(*sql.DB) error) error {
	if _, err := os.Stat(path); path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// On closing, a writable connection folds a leftover log into the database, while a read-only one leaves behind
	// the side files that it made. Each is used where it does neither.
	mode := "mode=rw"
	if _, err := os.Stat(path + "-wal"); err == nil {
		mode = "mode=ro"
	}
	db, err := sql.Open("sqlite", address(path, mode))
	if err == nil {
		db.SetMaxOpenConns(1)
		err = errors.Join(read(db), db.Close())
	}
	return explain(path, err)
}

func connect(ctx context.Context, path string) (*sql.DB, error) {
	if path == "" {
		return inMemory()
	}
	if err := create(path); err != nil {
		return nil, err
	}
	freeSideFiles(path)
	db, err := sql.Open("sqlite", address(path, "mode=rw"))
	if err != nil {
		return nil, err
	}
	// SQLite does not wait its turn to change the journal mode, so two first runs can collide here.
	for deadline := time.Now().Add(busyWait); ; time.Sleep(10 * time.Millisecond) {
		if _, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil {
			return db, nil
		}
		if code(err) != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return nil, errors.Join(err, db.Close())
		}
	}
}

// freeSideFiles mends what a spell as a read-only database leaves: side files of that mode, which would keep it so.
func freeSideFiles(path string) {
	db, err := os.Stat(path)
	if err != nil || db.Mode()&0o200 == 0 {
		return
	}
	for _, file := range []string{path + "-shm", path + "-wal"} {
		if side, err := os.Lstat(file); err == nil && side.Mode().IsRegular() && side.Mode()&0o200 == 0 {
			_ = os.Chmod(file, db.Mode()) // if it stays read-only, the first write says so
		}
	}
}

// creating keeps a new file from being opened as a database until its creator has closed it, because closing any
// descriptor drops all of this process's POSIX locks on the file.
var creating sync.Mutex

// create makes an empty private file unless there is one. SQLite gives its side files the same mode.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// address returns path as a URI, in which "?", "#" and "%" are part of the name.
func address(path, mode string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: mode + "&" + settings}).String()
}

// explain names the file in an error.
func explain(path string, err error) error {
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}

// code returns an error's primary SQLite result code, or 0.
func code(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
