package gemini

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// How much is read of the files beside a transcript.
const (
	maxRootBytes     = 4 << 10
	maxRegistryBytes = 1 << 20
	maxHeaderBytes   = 4 << 10
)

// projectFolder returns the tmp/PROJECT folder that holds a transcript, or "".
func projectFolder(path string) string {
	folder := filepath.Dir(path)
	for range 2 {
		if filepath.Base(folder) == "chats" {
			return filepath.Dir(folder)
		}
		folder = filepath.Dir(folder)
	}
	return ""
}

// workingFolder returns where a transcript's session ran, or "".
func workingFolder(path string) string {
	project := projectFolder(path)
	if project == "" {
		return ""
	}
	if root := strings.TrimSpace(head(filepath.Join(project, ".project_root"), maxRootBytes)); root != "" {
		return root
	}
	var found string
	registry := head(filepath.Join(project, "..", "..", "projects.json"), maxRegistryBytes)
	jsonview.Loose(registry).Get("projects").ForEach(func(folder string, name jsonview.Value) bool {
		if name.Str() == filepath.Base(project) {
			found = folder
		}
		return found == ""
	})
	return found
}

// copiedUntil returns when the original of a transcript was last written, or zero if there is none. The CLI leaves an
// original behind when it turns a document into lines, and when it gives a project a name in place of its hash.
func copiedUntil(path, projectHash string) time.Time {
	document := strings.TrimSuffix(path, "l")
	originals := []string{document}
	if project := projectFolder(path); project != "" && projectHash != "" {
		originals = append(originals, filepath.Join(project, "..", transcript.SafeID(projectHash), "chats", filepath.Base(document)))
	}
	for _, original := range originals {
		if original == path {
			continue
		}
		if at := transcript.Time(jsonview.Loose(head(original, maxHeaderBytes)).Get("lastUpdated")); !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}

// head returns the start of a regular file, or "" if it cannot be read.
func head(path string, limit int64) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, limit)) // what was read before an error still serves
	return string(start)
}
