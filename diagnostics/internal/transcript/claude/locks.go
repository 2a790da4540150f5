package claude

import (
	"maps"
	"path/filepath"
	"slices"
)

// lockFolder returns where the processes register that may hold a transcript, or "".
func lockFolder(path string) string {
	projects := filepath.Dir(filepath.Dir(path))
	if filepath.Base(projects) != "projects" {
		return ""
	}
	return filepath.Join(filepath.Dir(projects), "sessions")
}

// lockedSessions returns the sessions that anything in such a folder names. No other has a writer.
func lockedSessions(folder string) []string {
	registry.files(folder, "") // brings the listing up to date
	registry.mutex.Lock()
	defer registry.mutex.Unlock()
	return slices.Collect(maps.Keys(registry.folders[folder].bySession))
}
