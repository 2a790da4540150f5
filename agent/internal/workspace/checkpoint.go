package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Checkpoint builds the hand-over note of the session that name stands for: the start of an id, or a transcript's path.
func (w *Workspace) Checkpoint(ctx context.Context, now time.Time, name string) (*diagnostics.Checkpoint, error) {
	reader, err := query.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return nil, err
	}
	note, err := reader.Checkpoint(ctx, w.settings(now), name)
	if errors.Is(err, query.ErrNoSession) && w.Config.Fleet.On() && w.connect(ctx, reader) == nil {
		err = elsewhere(ctx, reader, now, name, "checkpoint")
	}
	return note, errors.Join(err, reader.Close())
}

// elsewhere returns the error that says which other host has the session, or that the fleet does not know it either.
func elsewhere(ctx context.Context, reader *query.Reader, now time.Time, name, verb string) error {
	rep, err := reader.Report(ctx, query.Query{Now: now})
	if err != nil {
		return err
	}
	s, err := query.PickSession(rep.Sessions, name)
	if err != nil {
		return err
	}
	return query.Elsewhere(s, verb)
}

// Reword has the model improve a note, or in a dry run prints the prompt on standard error. It creates the state folder
// if need be, since the daily caps are counted there.
func (w *Workspace) Reword(ctx context.Context, note *diagnostics.Checkpoint, dryRun bool) error {
	cfg := w.Config.Model
	shareable, err := privacy.CheckpointOf(note)
	if err != nil {
		return err
	}
	if dryRun {
		model := explain.New(cfg, "", w.Redactor, nil)
		prompt, err := model.RewordPrompt(shareable)
		if err == nil {
			sent := model.Worded(ctx, prompt.Prompt)
			fmt.Fprintf(os.Stderr, "System:\n%s\n\nUser:\n%s\n", sent.System, sent.User)
		}
		return err
	}
	st, err := state.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := st.Connect(ctx, w.Config.Fleet, os.Getenv); err != nil {
		return err
	}
	if err := st.Authority(ctx); err != nil {
		return err
	}
	model := explain.New(cfg, os.Getenv(cfg.KeyVariable()), w.Redactor, st.Ledger)
	defer model.Close()
	return model.Reword(ctx, time.Now().UTC(), shareable)
}
