package claude

import (
	"maps"
	"path/filepath"
	"slices"
)

// LockFolder returns where the processes register that may hold a transcript, or "".
func LockFolder(path string) string {
	projects := filepath.Dir(filepath.Dir(path))
	if filepath.Base(projects) != "projects" {
		return ""
	}
	return filepath.Join(filepath.Dir(projects), "sessions")
}

// Locked returns the sessions that anything in such a folder names. No other has a writer.
func Locked(folder string) []string {
	registry.files(folder, "") // brings the listing up to date
	registry.mutex.Lock()
	defer registry.mutex.Unlock()
	return slices.Collect(maps.Keys(registry.folders[folder].bySession))
}
