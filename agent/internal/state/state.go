// Package state is the state folder: its two databases, and the lock that lets one cycle run at a time.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	storeFile  = "state.db"
	ledgerFile = "ledger.db"
)

// State is an open state folder.
type State struct {
	Store *store.Store
	// Own is the machine's ledger, and Ledger the one in use: the same, or after [State.Connect] a fleet's.
	Own, Ledger *ledger.Ledger
	Fleet       Fleet
	// Redactor is the one that stored text passes through.
	Redactor *redact.Redactor
	// Lasting is false if the ledger in use is only in memory.
	Lasting bool
	// dir is empty for a state that no other process can see.
	dir string
	// scratch is a folder to delete on closing, if any.
	scratch string
}

// Check says why this release cannot use the folder, without changing or creating anything. It reads only the start
// of each database; [Inspect] can read the rest.
func Check(ctx context.Context, dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("state folder %s is a file: name a folder with --state", dir)
	}
	var damage error
	for _, db := range databases {
		if err := db.check(ctx, dir, sqlite.Check); sqlite.Damaged(err) {
			damage = cmp.Or(damage, err) // a refusal of the other outranks it
		} else if err != nil {
			return Explain(dir, err)
		}
	}
	return Explain(dir, damage)
}

// Open opens the folder, creating it if need be. It refuses a damaged one, which is for [Repair].
func Open(ctx context.Context, dir string, r *redact.Redactor) (*State, error) {
	if err := Check(ctx, dir); err != nil { // both first, so that neither is migrated if the other is refused
		return nil, err
	}
	if err := create(ctx, dir); err != nil {
		return nil, Explain(dir, err)
	}
	s, err := open(ctx, dir, storeDB.path(dir), ledgerDB.path(dir), r)
	return s, Explain(dir, err)
}

// OpenExisting is like [Open] but creates nothing: a database that is missing reads as empty.
func OpenExisting(ctx context.Context, dir string, r *redact.Redactor) (*State, error) {
	if err := Check(ctx, dir); err != nil {
		return nil, err
	}
	existing := func(name string) string {
		if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		return filepath.Join(dir, name)
	}
	s, err := open(ctx, dir, existing(storeFile), existing(ledgerFile), r)
	return s, Explain(dir, err)
}

// OpenEmpty returns a new state in memory.
func OpenEmpty(ctx context.Context, r *redact.Redactor) (*State, error) {
	return open(ctx, "", "", "", r)
}

// OpenCopy returns a temporary copy of the folder, which Close deletes. The folder itself is only read.
func OpenCopy(ctx context.Context, dir string, r *redact.Redactor) (s *State, err error) {
	if err := Check(ctx, dir); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, storeFile)); errors.Is(err, fs.ErrNotExist) {
		return OpenEmpty(ctx, r)
	}
	scratch, err := os.MkdirTemp("", "snagwatch-dry-run-")
	if err != nil {
		return nil, fmt.Errorf("copy the state for a dry run: %w", err)
	}
	// The store goes first. Whatever a running cycle publishes meanwhile is then still flagged or unread in the copy.
	err = errors.Join(
		sqlite.Copy(ctx, filepath.Join(dir, storeFile), filepath.Join(scratch, storeFile)),
		sqlite.Copy(ctx, filepath.Join(dir, ledgerFile), filepath.Join(scratch, ledgerFile)))
	if err == nil {
		s, err = open(ctx, "", filepath.Join(scratch, storeFile), filepath.Join(scratch, ledgerFile), r)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	s.scratch = scratch
	return s, nil
}

func open(ctx context.Context, dir, storePath, ledgerPath string, r *redact.Redactor) (*State, error) {
	s, err := store.Open(ctx, storePath, r)
	if err != nil {
		return nil, err
	}
	l, err := ledger.Open(ctx, ledgerPath, r)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.CountResolved = l.CountResolved
	return &State{Store: s, Own: l, Ledger: l, Fleet: standalone{}, Redactor: r, Lasting: ledgerPath != "", dir: dir}, nil
}

// Close closes the databases.
func (s *State) Close() error {
	err := errors.Join(s.Store.Close(), s.Own.Close())
	s.Fleet.close()
	if s.scratch != "" {
		err = errors.Join(err, os.RemoveAll(s.scratch))
	}
	return err
}
