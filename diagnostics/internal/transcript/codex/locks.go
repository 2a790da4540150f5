package codex

import (
	"os"
	"path/filepath"
	"strings"
)

// LockFolder returns where a transcript's lock would be, or "".
func LockFolder(path string) string {
	home := homeOf(path)
	if home == "" {
		return ""
	}
	return filepath.Join(home, "thread-writer-locks")
}

// Locked returns the sessions that have a lock in such a folder. No other has a writer.
func Locked(folder string) (ids []string) {
	entries, _ := os.ReadDir(folder) // if it cannot be listed, the processes are unknown
	for _, entry := range entries {
		if id, isLock := strings.CutSuffix(entry.Name(), ".lock"); isLock {
			ids = append(ids, id)
		}
	}
	return ids
}
