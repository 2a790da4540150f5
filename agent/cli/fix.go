package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/view"
)

const laneOff = `the fix lane is off, as the config names no repository. To turn it on, add the lines below to the config
  (` + "`snagwatch init`" + ` writes one), and then run ` + "`snagwatch fix check`" + `.
  [fix]
  repository = "URL or folder to clone"`

func (p *program) fixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix",
		Short: "Propose tested fixes, and push those that you approve to one pull request",
		Long: `The fix lane has a model write a fix and a regression test for a finding, proves them in a sandbox,
and waits for you. Approved fixes go on one branch, with one pull request. Nothing is pushed before
approval, no setting approves for you, and snagwatch never merges.

It is off until the config has repository = "URL or folder" under [fix].`,
		Example: `  snagwatch demo --fix        the whole lane on a small buggy program
  snagwatch fix check         can your tests run in the sandbox?
  snagwatch fix propose
  snagwatch fix show 3f9a
  snagwatch fix approve 3f9a`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(p.fixCheckCommand(), p.fixProposeCommand(), p.fixListCommand(), p.fixShowCommand(), p.fixSyncCommand(),
		p.fixApproveCommand(), p.fixRejectCommand(), p.fixWithdrawCommand(), p.fixDeployedCommand())
	return cmd
}

// lane is what the verbs of fix share. A verb's flags fill in format and the model; the rest is set when it runs.
type lane struct {
	*program
	format, model, provider, modelURL string
	cfg                               config.Config
	dir                               string
	view                              view.Options
}

// fixVerb gives cmd its format flag, and runs work with the config loaded until a signal comes.
func (p *program) fixVerb(cmd *cobra.Command, l *lane, work func(ctx context.Context, args []string) error) *cobra.Command {
	l.program, l.format = p, "text"
	addChoiceFlag(cmd, &l.format, "format", "how to print the result", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := l.load(); err != nil {
			return err
		}
		return interruptible(cmd.Context(), func(ctx context.Context) error { return work(ctx, args) })
	}
	return cmd
}

// interruptible runs work of the lane until a signal comes, and tells the user's mistakes from failures.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, release := untilSignal(ctx)
	defer release()
	err := work(ctx)
	mistakes := []error{fix.ErrNotFound, fix.ErrAmbiguous, fix.ErrRefused, query.ErrRefused, query.ErrNotFound, query.ErrAmbiguous}
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted; what was recorded stands, and `snagwatch fix list` shows it")
	case slices.ContainsFunc(mistakes, func(mistake error) bool { return errors.Is(err, mistake) }):
		return fmt.Errorf("%w: %w", errUsage, err)
	}
	return err
}

func (l *lane) load() (err error) {
	if l.cfg, err = l.loadConfig(); err != nil {
		return err
	}
	l.cfg.ChooseForFixes(config.Flags(l.model, l.provider, l.modelURL))
	if err := l.adopt(l.cfg); err != nil {
		return err
	}
	l.cfg.Fleet = l.fleet
	if err := l.cfg.Validate(); err != nil { // some rules hold only in a fleet
		return err
	}
	l.view = l.viewOptions()
	l.dir, err = l.stateFolder()
	return err
}

func (l *lane) requireOn() error {
	if !l.cfg.Fix.On() {
		return fmt.Errorf("%w: %s", errUsage, laneOff)
	}
	return nil
}

// requireLedger fails if no lane could hold a fix. A fleet's may be on another host, which alone needs the token.
func (l *lane) requireLedger() error {
	if l.cfg.Fleet.On() {
		return nil
	}
	return l.requireOn()
}

// withLane opens the state and the lane for the length of one piece of work. Its progress goes to standard error.
func (l *lane) withLane(ctx context.Context, work func(*fix.Lane) error) error {
	if err := l.requireOn(); err != nil {
		return err
	}
	st, err := state.Open(ctx, l.dir, l.redactor)
	if err != nil {
		return err
	}
	f, err := fix.Open(ctx, fix.Options{Config: l.cfg, StateDir: l.dir, State: st, Getenv: os.Getenv, Log: l.progress()})
	if err == nil {
		err = work(f)
		f.Close()
	}
	return errors.Join(err, st.Close())
}

// ask puts one question to the reader.
func ask[T any](ctx context.Context, l *lane, question func(*query.Reader) (T, error)) (answer T, err error) {
	d, err := query.Open(ctx, l.dir, l.redactor)
	if err != nil {
		return answer, err
	}
	if err = d.Connect(ctx, l.cfg.Fleet, os.Getenv); err == nil {
		answer, err = question(d)
	}
	return answer, errors.Join(err, d.Close())
}

// printAs prints a result as JSON, or else the document that word makes of it.
func printAs[T any](l *lane, result T, word func(T, view.Options) render.Document) error {
	return l.printResult(l.format, result, word(result, l.view))
}

func oneHash(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("fix %s takes one fix's hash; `snagwatch fix list` lists them", cmd.Name())
	}
	return nil
}
