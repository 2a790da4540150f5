package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// RedactAgain passes the folder's Markdown and its abandoned drafts through the redactor. Each file keeps its time.
func (f Folder) RedactAgain(r *redact.Redactor) error {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && (strings.HasSuffix(entry.Name(), ".md") || strings.HasPrefix(entry.Name(), draftPrefix)) {
			err = errors.Join(err, f.redactFile(r, entry))
		}
	}
	if err != nil {
		return fmt.Errorf("redact the saved reports again: %w", err)
	}
	return nil
}

func (f Folder) redactFile(r *redact.Redactor, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	old, err := os.ReadFile(filepath.Join(string(f), entry.Name()))
	if err != nil {
		return err
	}
	masked := r.Again(string(old))
	if masked == string(old) {
		return nil
	}
	path, err := f.write(entry.Name(), []byte(masked))
	if err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, info.ModTime())
}
