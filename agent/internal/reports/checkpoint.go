package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxCheckpoints is how many notes stay: those of the sessions that moved last.
	maxCheckpoints   = 100
	checkpointSuffix = ".checkpoint.md"
)

// Checkpoints is the path of the folder of hand-over notes, one for each session. A note's modification time is when
// its session had last moved, so the folder needs no index.
type Checkpoints string

// Path returns where a session's note belongs. Ids are safe in a file name, but for the colon on Windows.
func (c Checkpoints) Path(s finding.Session) string {
	return filepath.Join(string(c), s.Agent+"-"+strings.ReplaceAll(s.ID, ":", "_")+checkpointSuffix)
}

// Has reports whether a session has a note, and whether it has not moved since.
func (c Checkpoints) Has(s finding.Session) (saved, current bool) {
	info, err := os.Stat(c.Path(s))
	saved = err == nil && info.Mode().IsRegular()
	return saved, saved && info.ModTime().Sub(s.LastActive).Abs() < time.Millisecond
}

// Save replaces a session's note, and deletes the oldest notes beyond the limit.
func (c Checkpoints) Save(s finding.Session, markdown []byte) error {
	path, err := Folder(c).write(filepath.Base(c.Path(s)), markdown)
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chtimes(path, time.Time{}, s.LastActive), c.prune()); err != nil {
		return fmt.Errorf("tidy the checkpoints: %w", err)
	}
	return nil
}

// prune leaves alone any file that is neither a note nor an abandoned draft.
func (c Checkpoints) prune() error {
	entries, err := os.ReadDir(string(c))
	var notes, doomed []fs.FileInfo
	for _, entry := range entries {
		switch info, gone := entry.Info(); {
		case gone != nil:
		case strings.HasSuffix(entry.Name(), checkpointSuffix):
			notes = append(notes, info)
		case abandoned(entry):
			doomed = append(doomed, info)
		}
	}
	slices.SortStableFunc(notes, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range append(doomed, notes[min(len(notes), maxCheckpoints):]...) {
		err = errors.Join(err, os.Remove(filepath.Join(string(c), info.Name())))
	}
	return err
}
