package reports

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Times returns when each dated report was made, the newest first.
func (f Folder) Times() ([]time.Time, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list reports: %w", err)
	}
	var times []time.Time
	for _, entry := range slices.Backward(entries) {
		if at, err := time.Parse(datedLayout, entry.Name()); err == nil && entry.Type().IsRegular() {
			times = append(times, at)
		}
	}
	return times, nil
}

// Read returns up to limit bytes of the dated report of this time.
func (f Folder) Read(at time.Time, limit int64) ([]byte, error) {
	file, err := os.Open(filepath.Join(string(f), at.UTC().Format(datedLayout)))
	if err != nil {
		return nil, fmt.Errorf("read a report: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
