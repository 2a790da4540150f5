package query

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxSavedBytes bounds a saved report that is read whole, and maxVerdictBytes its first line.
const maxSavedBytes, maxVerdictBytes = 2 << 20, 1024

// ErrNoReport is the error for a time of which no report is kept.
var ErrNoReport = errors.New("no report of that time is kept")

// SavedVerdict returns a saved report's one-line summary.
func (d *Reader) SavedVerdict(folder reports.Folder, at time.Time) (redact.Text, error) {
	start, err := folder.Read(at, maxVerdictBytes)
	line, _, _ := bytes.Cut(start, []byte("\n"))
	return d.state.Redactor.Text(string(bytes.TrimPrefix(line, []byte("# snagwatch: ")))), err
}

// SavedReport returns a saved report's Markdown, redacted by today's rules.
func (d *Reader) SavedReport(folder reports.Folder, at time.Time) (redact.Text, error) {
	markdown, err := folder.Read(at, maxSavedBytes+1)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return redact.Text{}, fmt.Errorf("%w: reports.keep in the config says how many are", ErrNoReport)
	case len(markdown) > maxSavedBytes:
		return redact.Text{}, fmt.Errorf("%w: that report is over %d MiB; open it in %s", ErrRefused, maxSavedBytes>>20, folder)
	}
	return d.state.Redactor.Text(string(markdown)), err
}
