package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Kept is a state folder that a process keeps open between cycles, together with what it has read from the store.
//
// Whoever changes the store or replaces a database takes the folder's lock, and then writes and removes the holder's
// note. A Kept leaves its own note there when it unlocks. So while that note stands, nobody else has had the lock.
type Kept struct {
	// State is nil until the first lock, and is replaced by each that finds the folder disturbed.
	State *State

	dir      string
	redactor *redact.Redactor
	note     string
	versions [2]int
}

// Keep opens nothing yet.
func Keep(dir string, r *redact.Redactor) *Kept {
	return &Kept{dir: dir, redactor: r, note: holderNote() + rand.Text()}
}

// Disturbed is a cheap hint that a cycle or a command has had the lock since the last call of TryLock. It passes over
// the note of another Kept, or two would take the lock from each other for ever.
func (k *Kept) Disturbed() bool { return k.State == nil || missing(filepath.Join(k.dir, holderFile)) }

// TryLock returns a nil unlock if the lock is held. Reopened says that all which was read from the state may be out of date.
func (k *Kept) TryLock(ctx context.Context) (unlock func(), reopened bool, err error) {
	lock := flock.New(filepath.Join(k.dir, lockFile), flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); !locked {
		return nil, false, Explain(k.dir, err)
	}
	unlock = func() { _ = lock.Unlock() }
	if k.State != nil && k.noteStands() && k.versions == k.readVersions(ctx) {
		return unlock, false, nil
	}
	if err := k.reopen(ctx); err != nil {
		unlock()
		return nil, false, err
	}
	return unlock, true, nil
}

func (k *Kept) noteStands() bool {
	note, _ := os.ReadFile(filepath.Join(k.dir, holderFile))
	return string(note) == k.note
}

// readVersions shows a migration, for which a later release takes no lock.
func (k *Kept) readVersions(ctx context.Context) (versions [2]int) {
	versions[0], _ = k.State.Store.Version(ctx) // the statements that follow report a failure
	_ = k.State.Own.DB.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&versions[1])
	return versions
}

func (k *Kept) reopen(ctx context.Context) error {
	if err := k.Close(); err != nil {
		return err
	}
	s, err := OpenExisting(ctx, k.dir, k.redactor)
	if err != nil {
		return err
	}
	if !s.Lasting {
		return errors.Join(fmt.Errorf("the databases in %s are gone", k.dir), s.Close())
	}
	k.State = s
	k.versions = k.readVersions(ctx)
	// A database's log is emptied when its last user closes it, which no longer happens after each cycle. Deleted text,
	// such as an excluded source's, would stay in it. After a failure the next cycle's reopening tries again.
	_ = s.Store.EmptyLog(ctx)
	_ = sqlite.EmptyLog(ctx, s.Own.DB)
	return os.WriteFile(filepath.Join(k.dir, holderFile), []byte(k.note), 0o600)
}

// Close closes the databases, until the next lock.
func (k *Kept) Close() error {
	if k.State == nil {
		return nil
	}
	if k.noteStands() {
		_ = os.Remove(filepath.Join(k.dir, holderFile)) // the next holder replaces it
	}
	s := k.State
	k.State = nil
	return s.Close()
}
