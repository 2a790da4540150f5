package state

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// RedactAgain redacts all that is stored once more, if an upgrade has asked for that: the saved Markdown, both databases,
// and a fleet's if this host may write all of it. The caller holds the lock. A failure is logged and the next cycle tries
// again, since a disk with no room for a second copy of a database must not stop the watching.
func (s *State) RedactAgain(ctx context.Context, log *slog.Logger) {
	err := s.redactFolder(ctx, log)
	for _, l := range slices.Compact([]*ledger.Ledger{s.Own, s.Ledger}) {
		if l.DB.Role().Worker {
			err = errors.Join(err, l.RedactAgain(ctx))
		}
	}
	if err != nil && ctx.Err() == nil {
		log.Warn("what an older release stored is not all redacted again yet", "error", s.Redactor.Text(err.Error()).String())
	}
}

func (s *State) redactFolder(ctx context.Context, log *slog.Logger) error {
	if due, err := s.Store.RedactionDue(ctx); err != nil || !due {
		return err
	}
	if s.dir == "" {
		return s.Store.RedactAgain(ctx)
	}
	for _, name := range savedFolders {
		if err := reports.Folder(filepath.Join(s.dir, name)).RedactAgain(s.Redactor); err != nil {
			return err
		}
	}
	for _, folder := range SetAside(s.dir) {
		log.Warn("damaged files cannot be redacted again, and may hold secrets: delete them", "folder", s.Redactor.Text(folder).String())
	}
	return s.Store.RedactAgain(ctx)
}
