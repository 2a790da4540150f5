package agent

import (
	"context"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state"
)

// repairing runs work on the state. If that fails and a database proves to be damaged, it repairs it and runs work once
// more. Any failure has the databases read in full, since wrong bytes can surface as any error.
func (a *Agent) repairing(ctx context.Context, work func() error) error {
	o, err := a.options, work()
	if err == nil || ctx.Err() != nil || o.readsStdin() || o.DryRun {
		return err
	}
	switch repaired, failure := a.repair(ctx); {
	case repaired:
		err = work()
	case failure != nil && state.Passing(err):
		err = failure // it says what stands in the way
	}
	return state.Explain(o.StateDir, err)
}

// repair reports whether it found damage and mended it.
func (a *Agent) repair(ctx context.Context) (bool, error) {
	done, err := state.Repair(ctx, a.options.StateDir, a.options.Log)
	if done.Folder != "" {
		a.options.Log.Error("a damaged database was set aside", "folder", a.redacted(done.Folder), "account", a.redacted(strings.Join(done.Account, " ")))
	}
	return done.Folder != "", err
}
