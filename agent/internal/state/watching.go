package state

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const watchFile = "watch.lock"

// MarkWatched shows other processes that a watch runs on a state folder, until ctx ends. A second watch takes the mark
// over when the first has gone. It only serves a message, so a failure is passed over.
func MarkWatched(ctx context.Context, dir string) {
	lock := flock.New(filepath.Join(dir, watchFile), flock.SetPermissions(0o600))
	if locked, _ := lock.TryLockContext(ctx, time.Second); locked {
		<-ctx.Done()
		_ = lock.Unlock()
	}
}

// Watched reports whether a watch runs on a state folder. It creates nothing.
func Watched(dir string) bool {
	lock := flock.New(filepath.Join(dir, watchFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// Stamp returns a text that changes whenever something is stored in a state folder.
func Stamp(dir string) string {
	var stamp strings.Builder
	entries, _ := os.ReadDir(dir) // a missing folder holds nothing
	for _, entry := range entries {
		stored := strings.HasSuffix(entry.Name(), ".db") || strings.HasSuffix(entry.Name(), ".db-wal")
		if info, err := entry.Info(); stored && err == nil && info.Size() > 0 {
			fmt.Fprintln(&stamp, entry.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}
