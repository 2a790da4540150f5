package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) checkpointCommand() *cobra.Command {
	var opt agent.Options
	format := "markdown"
	cmd := &cobra.Command{
		Use:   "checkpoint SESSION",
		Short: "Print a hand-over note from which a fresh session can go on",
		Long: `Checkpoint reads a session and its sub-agents from the start, and prints their goal, completed work,
changed files, decisions, known issues, open calls and next steps. The session may be dead or stuck.

SESSION is any unique prefix of an id that a scan has seen, or the path of a transcript. The note
needs no model; if one is configured, it rewords the prose.`,
		Example: `  snagwatch checkpoint 6636 > handover.md
  snagwatch checkpoint ~/.codex/sessions/2026/03/01/rollout-01a2abc3.jsonl --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("checkpoint takes one session's id, or the path of a transcript; `snagwatch sessions` lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			note, err := p.checkpoint(cmd.Context(), args[0], opt)
			switch {
			case errors.Is(err, query.ErrNoSession), errors.Is(err, query.ErrManySessions), errors.Is(err, query.ErrElsewhere):
				return fmt.Errorf("%w: %w", errUsage, err)
			case err != nil:
				return err
			case format == "json":
				return checkpoint.WriteJSON(os.Stdout, note)
			}
			return render.Markdown(os.Stdout, checkpoint.Document(note))
		},
	}
	addChoiceFlag(cmd, &format, "format", "how to print the note; text is Markdown too", "markdown", "json", "text")
	cmd.Flags().Var((*pathFlag)(&opt.Home), "home", "write `DIR` as ~, as a scan with this flag does")
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "send nothing; with a model, show the exact prompt on standard error")
	addNowFlag(cmd, &opt.Now)
	addModelFlags(cmd, &opt)
	cmd.Flag("model").Usage = "have the model of this `NAME` reword the note"
	return cmd
}

func (p *program) checkpoint(ctx context.Context, name string, opt agent.Options) (*diagnostics.Checkpoint, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, err
	}
	adopted := p.adopt(cfg, opt.Home)
	cfg.Choose(config.Flags(opt.Model, opt.Provider, opt.ModelURL))
	if err := cmp.Or(cfg.Validate(), adopted); err != nil {
		return nil, err
	}
	dir, err := p.stateFolder()
	if err != nil {
		return nil, err
	}
	d, err := query.Open(ctx, dir, p.redactor)
	if err != nil {
		return nil, err
	}
	settings := diagnostics.Settings{Redactor: p.redactor, Exclude: cfg.Sources.Exclude, Private: cfg.Sources.Private, Now: orPresent(opt.Now)}
	note, err := d.Checkpoint(ctx, settings, name)
	if errors.Is(err, query.ErrNoSession) && p.fleet.On() {
		err = cmp.Or(p.elsewhere(ctx, d, settings.Now, name), err)
	}
	if err = errors.Join(err, d.Close()); err != nil || cfg.Model.Name == "" {
		return note, err
	}
	if err := p.reword(ctx, note, cfg.Model, dir, opt.DryRun); err != nil {
		p.complain(fmt.Errorf("the note is not reworded: %w", err))
	}
	return note, nil
}

// elsewhere returns the error that says which other host has the session, if the fleet knows it.
func (p *program) elsewhere(ctx context.Context, d *query.Reader, now time.Time, name string) error {
	if p.connect(ctx, d) != nil {
		return nil //nolint:nilerr // the caller's own error stands
	}
	rep, err := d.Report(ctx, query.Query{Now: now})
	if err != nil {
		return err
	}
	s, err := query.PickSession(rep.Sessions, name)
	if err != nil {
		return err
	}
	return query.Elsewhere(s)
}

// reword creates the state folder if need be, since the daily caps are counted there.
func (p *program) reword(ctx context.Context, note *diagnostics.Checkpoint, cfg config.Model, dir string, dryRun bool) error {
	shareable, err := privacy.CheckpointOf(note)
	if err != nil {
		return err
	}
	if dryRun {
		model := explain.New(cfg, "", p.redactor, nil)
		prompt, err := model.RewordPrompt(shareable)
		if err == nil {
			sent := model.Worded(ctx, prompt.Prompt)
			fmt.Fprintf(os.Stderr, "System:\n%s\n\nUser:\n%s\n", sent.System, sent.User)
		}
		return err
	}
	st, err := state.Open(ctx, dir, p.redactor)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := st.Connect(ctx, p.fleet, os.Getenv); err != nil {
		return err
	}
	if err := st.Authority(ctx); err != nil {
		return err
	}
	model := explain.New(cfg, os.Getenv(cfg.KeyVariable()), p.redactor, st.Ledger)
	defer model.Close()
	return model.Reword(ctx, time.Now().UTC(), shareable)
}
