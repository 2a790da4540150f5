package copilot

import (
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// copiedRecords returns how many of the first records at path also stand, in order, in the folder of the session that
// wrote them. When a session's id changes, PolyPilot copies its events to the new folder, perhaps dropping a few. If
// the first folder is gone, the copy is the only one, and counts.
func copiedRecords(path, author string) int {
	if id, _ := identify(path); id == "" || id == author {
		return 0
	}
	copied, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer copied.Close()
	originalPath := filepath.Join(filepath.Dir(filepath.Dir(path)), transcript.SafeID(author), fileName)
	if info, err := os.Stat(originalPath); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	original, err := os.Open(originalPath)
	if err != nil {
		return 0
	}
	defer original.Close()

	ours, theirs := tail.Stream(copied, path), tail.Stream(original, originalPath)
	defer ours.Close()
	defer theirs.Close()
	shared := 0
	for ours.Next() {
		if !jsonview.Valid(ours.Line().Text) {
			continue
		}
		if !skipTo(theirs, mark(*ours.Line())) {
			break
		}
		shared++
	}
	return shared
}

func skipTo(lines *tail.Reader, wanted string) bool {
	for lines.Next() {
		if mark(*lines.Line()) == wanted {
			return true
		}
	}
	return false
}

func mark(line tail.Line) string {
	return jsonview.Loose(string(line.Text)).Query("[id,timestamp,type]").Raw()
}
