// Package foreigndb opens another program's SQLite file for reading.
//
// The file is read in place. A copy could be torn by a commit, and SQLite's immutable mode would miss whatever is
// still in the write-ahead log.
package foreigndb

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers the driver
)

// busyTimeout is how many milliseconds a read waits for the owner's commit. It holds no lock while it waits.
const busyTimeout = 2000

// Open opens the database read-only, with its write-ahead log applied. Nothing is written or checkpointed; beside a
// database in WAL mode, SQLite may create a -shm file and an empty -wal file.
//
// Under a rollback journal the owner cannot commit while a query's rows are open. Callers therefore read in pages
// that take far less than a second, close each before the next, and begin no transaction.
func Open(path string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", path, err)
	}
	info, err := os.Stat(absolute)
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("open database %s: not a regular file", path)
	}
	query := url.Values{
		"mode":    {"ro"},
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", busyTimeout), "query_only(1)", "trusted_schema(0)"},
	}
	if info.Size() == 0 {
		// Even a read-only connection deletes the -wal file of an empty database.
		query.Set("immutable", "1")
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", path, err)
	}
	// Overlapping readers could hold the shared lock without a break.
	db.SetMaxOpenConns(1)
	return db, nil
}
