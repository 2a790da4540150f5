// Package workspace does the work that a person asks for between cycles, where that takes several packages: reading the
// state, a hand-over note, a repair, a step of the fix lane, or leaving a fleet.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Workspace is a config and its state folder. Each method opens the state for its own length.
type Workspace struct {
	// Config has the command's flags laid over it.
	Config   config.Config
	StateDir string
	Redactor *redact.Redactor
	// Log is told of the fix lane's progress, and Warn of trouble that does not stop the work.
	Log  *slog.Logger
	Warn func(error)
	// ConnectWait, unless it is zero, bounds the wait for the fleet's database.
	ConnectWait time.Duration
	// only is as in [fix.Options].
	only *string
}

// Read hands work a reader of the state, and of the fleet if there is one. It explains a database's failure.
func (w *Workspace) Read(ctx context.Context, work func(*query.Reader) error) error {
	reader, err := query.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return err
	}
	w.WarnOfDamage()
	err = w.connect(ctx, reader)
	if err == nil {
		err = work(reader)
	}
	err = errors.Join(err, reader.Close())
	if sqlite.FromDatabase(err) { // and not from printing
		return state.Explain(w.StateDir, err)
	}
	return err
}

func (w *Workspace) connect(ctx context.Context, reader *query.Reader) error {
	if w.ConnectWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.ConnectWait)
		defer cancel()
	}
	return reader.Connect(ctx, w.Config.Fleet, os.Getenv)
}

// WarnOfDamage tells of a repair that a watch in the background may have made, until its folder is deleted.
func (w *Workspace) WarnOfDamage() {
	if folders := state.SetAside(w.StateDir); len(folders) > 0 {
		note := filepath.Join(folders[len(folders)-1], state.NoteFile)
		w.Warn(fmt.Errorf("a damaged database was set aside: read %s, then delete its folder", note))
	}
}

// settings say which sources may be read, and which may be sent.
func (w *Workspace) settings(now time.Time) diagnostics.Settings {
	return diagnostics.Settings{
		Redactor: w.Redactor, Exclude: w.Config.Sources.Exclude, Private: w.Config.Sources.Private, Now: now,
		Hooks: string(hooks.Folder(w.StateDir)),
	}
}
