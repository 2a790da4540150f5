package state

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile, sharingFile = "lock", "fleet.lock"
	// holderFile is apart from the lock because Windows lets nobody else read a locked file.
	holderFile = "lock.holder"

	// lockWait is how long a cycle waits for another process's, and lockPoll is how often it tries.
	lockWait = time.Minute
	lockPoll = 50 * time.Millisecond
	// briefWait is not worth a line in the log: watch holds the lock for a moment whenever a session has news.
	briefWait = 500 * time.Millisecond
)

// Lock waits for the right to change the store. The system releases it if the process dies.
func (s *State) Lock(ctx context.Context, log *slog.Logger) (unlock func(), err error) {
	if s.dir == "" {
		return func() {}, nil
	}
	return lockFolder(ctx, s.dir, log)
}

// LockSharing waits for the right to tell a fleet, which two processes of one host must not do at once. It is apart
// from Lock, so that a slow server holds up no reading.
func (s *State) LockSharing(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.dir, sharingFile), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("wait for another process of this host that is telling the fleet: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func lockFolder(ctx context.Context, dir string, log *slog.Logger) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		tell := time.AfterFunc(briefWait, func() { log.Info("waiting for another cycle on this state folder", "holder", holder(dir)) })
		defer tell.Stop()
		waiting, cancel := context.WithTimeout(ctx, lockWait)
		defer cancel()
		if _, err = lock.TryLockContext(waiting, lockPoll); err != nil && waiting.Err() != nil {
			return nil, fmt.Errorf("state folder %s is held by %s: try again when that cycle is over, or name another folder with --state (%w)",
				dir, holder(dir), err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock the state folder: %w", err)
	}
	// A cycle goes ahead without the note. On a full disk, this still does away with that of a [Kept].
	note := filepath.Join(dir, holderFile)
	_ = os.WriteFile(note, []byte(holderNote()), 0o600)
	return func() {
		_ = os.Remove(note)
		_ = lock.Unlock()
	}, nil
}

func holderNote() string { return fmt.Sprintf("%d %d\n", os.Getpid(), time.Now().Unix()) }

// holder says who has the lock. It is made of numbers, so it needs no redaction.
func holder(dir string) string {
	var pid, since int64
	note, _ := os.ReadFile(filepath.Join(dir, holderFile))
	if _, err := fmt.Sscan(string(note), &pid, &since); err != nil {
		return "another process"
	}
	return fmt.Sprintf("pid %d since %s", pid, time.Unix(since, 0).Format(time.RFC3339))
}
