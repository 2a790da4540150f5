package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

// savedFolders hold Markdown that cannot be made again.
var savedFolders = []string{"reports", "digests", "checkpoints", ChatsFolder}

// ChatsFolder holds the chats that were saved from a host app's database.
const ChatsFolder = "chats"

// ErrDestination says that a backup cannot go where it was asked to.
var ErrDestination = errors.New("name a new folder outside the state folder")

// Backup makes dest a state folder that holds the databases and the saved Markdown of dir, as they are between two
// cycles. dest appears whole or not at all.
func Backup(ctx context.Context, dir, dest string, log *slog.Logger) (err error) {
	if _, err := os.Lstat(dest); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces nothing: %w", dest, ErrDestination)
	}
	if inside, err := filepath.Rel(resolved(dir), resolved(dest)); err == nil && filepath.IsLocal(inside) {
		return fmt.Errorf("%s would be lost with the state folder: %w", dest, ErrDestination)
	}
	if err := Check(ctx, dir); err != nil {
		return err
	}
	if missing(storeDB.path(dir)) || missing(ledgerDB.path(dir)) {
		return fmt.Errorf("%s holds no state to back up: run a scan first, or name the folder with --state", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dest), 0o700); err != nil {
		return fmt.Errorf("create the backup's folder: %w", err)
	}
	draft, err := os.MkdirTemp(filepath.Dir(dest), "."+filepath.Base(dest)+".draft-")
	if err != nil {
		return fmt.Errorf("create the backup's folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()
	if err := copyDatabases(ctx, dir, draft, log); err != nil {
		return err
	}
	for _, name := range savedFolders {
		if err := copyMarkdown(filepath.Join(dir, name), filepath.Join(draft, name)); err != nil {
			return fmt.Errorf("back up %s: %w", name, err)
		}
	}
	if err := os.Rename(draft, dest); err != nil {
		return fmt.Errorf("finish the backup: %w", err)
	}
	return nil
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// copyDatabases holds the lock, without which a cycle could widen or expire a finding between the two copies.
func copyDatabases(ctx context.Context, dir, dest string, log *slog.Logger) error {
	if damage, err := examine(ctx, dir); err != nil || len(damage) > 0 {
		return Explain(dir, errors.Join(err, damage[storeFile], damage[ledgerFile]))
	}
	unlock, err := lockFolder(ctx, dir, log)
	if err != nil {
		return Explain(dir, err)
	}
	defer unlock()
	for _, d := range databases {
		if err := sqlite.Copy(ctx, d.path(dir), d.path(dest)); sqlite.NoRoom(err) {
			return fmt.Errorf("back up %s: %w; the disk that holds %s is full or failing", d.name, err, filepath.Dir(dest))
		} else if err != nil {
			return fmt.Errorf("back up %s: %w", d.name, err)
		}
	}
	return nil
}

// copyMarkdown passes over drafts, and files that a cycle prunes meanwhile.
func copyMarkdown(from, to string) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), ".md") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err == nil {
			err = os.WriteFile(filepath.Join(to, entry.Name()), content, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
