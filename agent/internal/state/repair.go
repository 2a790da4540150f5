package state

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

const (
	// asidePrefix starts the name of a folder that holds damaged files.
	asidePrefix = "damaged-"
	// NoteFile in such a folder says what happened.
	NoteFile = "what-happened.txt"
	// maxAside keeps a failing disk from being filled with copies.
	maxAside = 10
)

// irreplaceable says what a person loses with each of the ledger's tables that the store cannot fill again.
var irreplaceable = []struct{ table, loss string }{
	{"mutes", "mutes"},
	{"findings", "resolutions and statuses"},
	{"proposals", "proposed fixes and their approvals"},
	{"audit", "the fixes' audit log"},
	{"answers", "the model's answers"},
	{"model_usage", "the count of today's model spending"},
	{"outboxes", "unsent notifications"},
	{"told", "the record of what was notified"},
}

// Repaired says what [Repair] did.
type Repaired struct {
	// Folder holds the damaged files, and Account what was wrong and what it cost, a paragraph for each database.
	Folder  string
	Account []string
}

// SetAside lists the folders of damaged files that nobody has deleted yet, oldest first.
func SetAside(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed is reported by whatever opens it
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), asidePrefix) {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// Repair reads both databases in full, and replaces any that is damaged with what can be saved of it. It deletes
// nothing, and may be killed at any point. If nothing is damaged, it changes nothing and returns the zero Repaired.
func Repair(ctx context.Context, dir string, log *slog.Logger) (Repaired, error) {
	if damage, err := examine(ctx, dir); err != nil || len(damage) == 0 {
		return Repaired{}, Explain(dir, err)
	}
	unlock, err := lockFolder(ctx, dir, log)
	if err != nil {
		return Repaired{}, Explain(dir, err)
	}
	defer unlock()
	done, err := repair(ctx, dir)
	if err != nil {
		return Repaired{}, Explain(dir, fmt.Errorf("repair the damaged state: %w", err))
	}
	return done, nil
}

// examine returns what is wrong with each damaged database, by name. Any other trouble with either is an error.
func examine(ctx context.Context, dir string) (map[string]error, error) {
	damage := map[string]error{}
	for _, d := range databases {
		if err := d.check(ctx, dir, sqlite.Verify); sqlite.Damaged(err) {
			damage[d.name] = err
		} else if err != nil {
			return nil, err
		}
	}
	return damage, nil
}

func repair(ctx context.Context, dir string) (done Repaired, err error) {
	if err := install(dir); err != nil {
		return done, err
	}
	damage, err := examine(ctx, dir) // another process may have been first
	if err != nil || len(damage) == 0 {
		return done, err
	}
	if len(SetAside(dir)) >= maxAside {
		return done, fmt.Errorf("%s was damaged %d times before: check the disk, then delete its %s* folders", dir, maxAside, asidePrefix)
	}
	damaged := slices.DeleteFunc(slices.Clone(databases), func(d database) bool { return damage[d.name] == nil })
	storePath := storeDB.path(dir)
	for _, d := range damaged {
		defer func() { _ = sqlite.Remove(d.draft(dir)) }() // there is one only after a failure, as on a full disk
		cost, err := d.salvage(ctx, dir)
		if err != nil {
			return done, err
		}
		if d.name == storeFile {
			storePath = d.draft(dir)
		}
		done.Account = append(done.Account, fmt.Sprintf("%s was replaced, after this: %v. %s", d.name, damage[d.name], cost))
	}
	if err := startRecount(ctx, storePath); err != nil {
		return done, err
	}
	for _, d := range damaged {
		if err := sqlite.Seal(ctx, d.draft(dir)); err != nil {
			return done, err
		}
	}
	done.Folder, err = writeNote(dir, done.Account)
	if err != nil {
		return done, err
	}
	for _, d := range damaged {
		if err := d.setAside(dir, done.Folder); err != nil {
			return done, err
		}
		if err := install(dir); err != nil {
			return done, err
		}
	}
	return done, nil
}

// salvage builds the draft that is to replace a damaged database, and says what is lost.
func (d database) salvage(ctx context.Context, dir string) (cost string, err error) {
	incomplete, err := sqlite.Salvage(ctx, d.path(dir), d.draft(dir), d.migrations)
	if err != nil {
		return "", err
	}
	if len(incomplete) == 0 {
		return "Every row could still be read, so nothing is lost.", nil
	}
	if d.name == storeFile { // a cursor without its counts would lose lines, and counts without their cursor repeat them
		return "Sources are read again as on first sight, so a count falls to what they still hold; `snagwatch scan --all` " +
			"also reads the old ones. Mutes, resolutions, answers and fixes are not kept in this file.", sqlite.Create(ctx, d.draft(dir), d.migrations)
	}
	var losses []string
	for _, t := range irreplaceable {
		if slices.Contains(incomplete, t.table) {
			losses = append(losses, t.loss)
		}
	}
	cost = "The next cycle restores the findings and their counts from " + storeFile + ". "
	if len(losses) == 0 {
		return cost + "Mutes, resolutions, answers and fixes were all saved.", nil
	}
	return cost + "Some or all of these are lost: " + strings.Join(losses, "; ") + ".", nil
}

func startRecount(ctx context.Context, storePath string) error {
	s, err := store.Open(ctx, storePath, nil)
	if err != nil {
		return err
	}
	return errors.Join(s.StartRecount(ctx), s.Close())
}

func writeNote(dir string, account []string) (folder string, err error) {
	folder, err = os.MkdirTemp(dir, asidePrefix+time.Now().UTC().Format("20060102T150405Z")+"-")
	if err != nil {
		return "", err
	}
	note := strings.Join(account, "\n\n") + "\n\nWhat was left of the damaged files is in this folder. Nothing reads it: delete it when you have seen this.\n"
	if err := os.WriteFile(filepath.Join(folder, NoteFile), []byte(note), 0o600); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, nil
}

// setAside makes the draft ready, and frees its place.
func (d database) setAside(dir, folder string) error {
	if err := os.Rename(d.draft(dir), d.ready(dir)); err != nil {
		return err
	}
	for _, file := range slices.Backward(sqlite.Files(d.path(dir))) { // its log last, or what is left might pass for sound
		if !missing(file) {
			if err := os.Rename(file, filepath.Join(folder, filepath.Base(file))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Recount withdraws, after a repair, what the ledger was told by a store that is gone and could now count twice or never
// end. A finding that only unread sources showed stays. The caller holds the lock, and has published.
func (s *State) Recount(ctx context.Context, now time.Time) error {
	counted, err := s.Store.Recounted(ctx)
	if err != nil || counted == nil {
		return err
	}
	told, err := s.Own.OwnTotals(ctx)
	if err != nil {
		return err
	}
	var withdrawn []ledger.SourceTotal
	waiting := false
	for _, t := range told {
		switch sources, known := counted.Findings[t.Finding.ID]; {
		case sources[t.Source]:
		case known || counted.Sources[t.Source] || t.State == ledger.Live:
			withdrawn = append(withdrawn, t)
		default:
			waiting = true
		}
	}
	if err := s.Own.Publish(ctx, now, withdrawn); err != nil || waiting {
		return err
	}
	return s.Store.EndRecount(ctx)
}
