package codex

import (
	"os"
	"path/filepath"
	"strings"
)

// lockFolder returns where a transcript's lock would be, or "".
func lockFolder(path string) string {
	home := homeOf(path)
	if home == "" {
		return ""
	}
	return filepath.Join(home, "thread-writer-locks")
}

// lockedSessions returns the sessions that have a lock in such a folder. No other has a writer.
func lockedSessions(folder string) (ids []string) {
	entries, _ := os.ReadDir(folder) // if it cannot be listed, the processes are unknown
	for _, entry := range entries {
		if id, isLock := strings.CutSuffix(entry.Name(), ".lock"); isLock {
			ids = append(ids, id)
		}
	}
	return ids
}
