// Package reports keeps the folders of saved Markdown: reports, digests and checkpoints.
package reports

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	latestName = "latest.md"
	// datedLayout sorts by time, and has no colon, which Windows forbids.
	datedLayout = "2006-01-02T15-04-05Z.md"
	// draftPrefix starts the name of a report that is still being written. One older than draftLasts was abandoned.
	draftPrefix = ".draft-"
	draftLasts  = time.Hour

	// Windows refuses to replace a file while a reader has it open, so a rename is tried a few times.
	renameTries = 5
	renamePause = 50 * time.Millisecond
)

// Folder is the path of a reports folder. It is created on the first write.
type Folder string

// Latest replaces latest.md, and returns its path.
func (f Folder) Latest(markdown []byte) (string, error) { return f.write(latestName, markdown) }

// Dated saves a report under its time in UTC, and returns its path.
func (f Folder) Dated(now time.Time, markdown []byte) (string, error) {
	return f.write(now.UTC().Format(datedLayout), markdown)
}

// Writable reports whether a report could be saved now.
func (f Folder) Writable() bool {
	path, err := f.write(draftPrefix+"trial", nil)
	return err == nil && os.Remove(path) == nil
}

// write lets a reader see the old file or the new one, never a part.
func (f Folder) write(name string, content []byte) (string, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return "", fmt.Errorf("save report %s: %w", name, err)
	}
	draft, err := os.CreateTemp(string(f), draftPrefix)
	if err != nil {
		return "", fmt.Errorf("save report %s: %w", name, err)
	}
	path := filepath.Join(string(f), name)
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = rename(draft.Name(), path)
	}
	if err != nil {
		return "", fmt.Errorf("save report %s: %w", name, errors.Join(err, os.Remove(draft.Name())))
	}
	return path, nil
}

func rename(from, to string) error {
	for try := 1; ; try++ {
		if err := os.Rename(from, to); !errors.Is(err, fs.ErrPermission) || try == renameTries {
			return err
		}
		time.Sleep(renamePause)
	}
}

// Prune deletes all but the newest keep dated reports, and abandoned drafts. Any other file is the user's, and stays.
func (f Folder) Prune(keep int) error {
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return fmt.Errorf("prune reports: %w", err)
	}
	var dated, doomed []string
	for _, entry := range entries {
		if _, err := time.Parse(datedLayout, entry.Name()); err == nil {
			dated = append(dated, entry.Name())
		} else if abandoned(entry) {
			doomed = append(doomed, entry.Name())
		}
	}
	for _, name := range append(doomed, dated[:max(len(dated)-keep, 0)]...) {
		if err := os.Remove(filepath.Join(string(f), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("prune reports: %w", err)
		}
	}
	return nil
}

func abandoned(entry fs.DirEntry) bool {
	if !strings.HasPrefix(entry.Name(), draftPrefix) {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > draftLasts
}

// Digest sums up what is worth a dated report: the findings with their standing and explanations, and the sources that
// could not be read. It is empty when there are none. Time passing and sessions at work do not change it.
func Digest(rep *report.Report) string {
	var facts []string
	for _, f := range rep.Findings {
		fact := fmt.Sprint(f.ID, " ", f.Status, " ", f.Severity, " ", f.Count)
		if f.Analysis != nil {
			fact += fmt.Sprintf(" %q %q", f.Analysis.Cause, f.Analysis.NextStep)
		}
		facts = append(facts, fact)
	}
	if rep.Omitted != nil {
		for class, n := range rep.Omitted {
			facts = append(facts, fmt.Sprint(class, n))
		}
	}
	for _, source := range rep.Sources {
		if !source.Error.IsZero() {
			facts = append(facts, fmt.Sprintf("%q %q", source.Path, source.Error))
		}
	}
	if len(facts) == 0 {
		return ""
	}
	slices.Sort(facts)
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	return hex.EncodeToString(sum[:])
}

// FixesDigest changes when the report's section on fixes does. It is empty if there is no such section.
func FixesDigest(rep *report.Report) (digest string) {
	for _, f := range rep.Fixes {
		digest += " " + f.ID[:min(len(f.ID), 12)] + " " + f.State
	}
	for _, t := range rep.Branch.AllTroubles() {
		if t.Kind == report.FailedCheck { // a report shows no stale fix, and has a conflict as its problem
			digest += " " + t.ID
		}
	}
	for _, b := range rep.Branch.All() {
		digest += b.PullRequest.String() + b.Checks + b.Problem.String()
	}
	return digest
}
