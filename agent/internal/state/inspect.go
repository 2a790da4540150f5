package state

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Entry is a database with its side files, or a folder with all that is in it.
type Entry struct {
	Name  string
	Bytes int64
	// Version is a database's schema version, and Latest the one that this release writes. Both are 0 for a folder.
	Version, Latest int
	// Problem is why a database cannot be used, or nil.
	Problem error
}

// Inspect lists what the folder holds, without changing or creating anything. If thorough, it reads every page.
func Inspect(ctx context.Context, dir string, thorough bool) (entries []Entry, err error) {
	listed, err := os.ReadDir(dir)
	if missing(dir) {
		return nil, nil
	} else if err != nil {
		return nil, cmp.Or(Check(ctx, dir), err)
	}
	read := sqlite.Check
	if thorough {
		read = sqlite.Verify
	}
	for _, d := range databases {
		e := Entry{Name: d.name, Problem: d.check(ctx, dir, read)}
		if e.Problem == nil && missing(d.path(dir)) {
			continue
		}
		for _, file := range sqlite.Files(d.path(dir)) {
			e.Bytes += size(file)
		}
		if e.Problem == nil {
			e.Version, e.Latest, e.Problem = sqlite.Version(ctx, d.path(dir), d.migrations)
		}
		entries = append(entries, e)
	}
	for _, entry := range listed {
		if entry.IsDir() {
			entries = append(entries, Entry{Name: entry.Name() + "/", Bytes: size(filepath.Join(dir, entry.Name()))})
		}
	}
	return entries, nil
}

// MembershipIn returns a folder's place in a fleet, without changing or creating anything.
func MembershipIn(ctx context.Context, dir string, r *redact.Redactor) (store.Membership, error) {
	return store.PeekMembership(ctx, filepath.Join(dir, storeFile), r)
}

// size adds up the files at or under path. Those that go away meanwhile or cannot be listed count for nothing.
func size(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
