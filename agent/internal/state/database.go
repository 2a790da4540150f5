package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// database is one of the folder's two. It is built as a draft, renamed to ready when it is whole, and put in place once
// the other is there or ready too. So one that is empty, or missing beside the other, is never a new one: it was lost.
type database struct {
	name, other string
	migrations  fs.FS
}

var (
	storeDB   = database{storeFile, ledgerFile, store.Migrations()}
	ledgerDB  = database{ledgerFile, storeFile, ledger.Migrations()}
	databases = []database{storeDB, ledgerDB}
)

func (d database) path(dir string) string  { return filepath.Join(dir, d.name) }
func (d database) draft(dir string) string { return d.path(dir) + ".draft" }
func (d database) ready(dir string) string { return d.path(dir) + ".ready" }

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// check needs no lock, because it looks at the files in the order in which another process would move them.
func (d database) check(ctx context.Context, dir string, read func(context.Context, string, fs.FS) error) error {
	path := d.path(dir)
	if !missing(filepath.Join(dir, d.other)) && missing(d.ready(dir)) && missing(path) {
		return fmt.Errorf("open %s: %w (it is missing, while %s is there)", path, sqlite.ErrDamaged, d.other)
	}
	// SQLite would take a file of 0 or 1 bytes for a new database, and delete its log.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= 1 {
		return fmt.Errorf("open %s: %w (it is empty)", path, sqlite.ErrDamaged)
	}
	return read(ctx, path, d.migrations)
}

// create makes the folder and its databases unless they are there, or finishes what a killed process began.
func create(ctx context.Context, dir string) error {
	if !missing(storeDB.path(dir)) && !missing(ledgerDB.path(dir)) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the state folder: %w", err)
	}
	unlock, err := lockFolder(ctx, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer unlock()
	for _, d := range databases {
		if !missing(d.path(dir)) || !missing(d.ready(dir)) {
			continue
		}
		if err := sqlite.Create(ctx, d.draft(dir), d.migrations); err != nil {
			return err
		}
		if err := os.Rename(d.draft(dir), d.ready(dir)); err != nil {
			return err
		}
	}
	return install(dir)
}

// install puts each database that is ready in place, if its place is free. The caller holds the lock.
func install(dir string) error {
	for _, d := range databases {
		if !missing(d.path(dir)) || missing(d.ready(dir)) {
			continue
		}
		// A log that its database left behind would be played into the new one.
		if err := sqlite.Remove(d.path(dir)); err != nil {
			return err
		}
		if err := os.Rename(d.ready(dir), d.path(dir)); err != nil {
			return err
		}
	}
	return nil
}
