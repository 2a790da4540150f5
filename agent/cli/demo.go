package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
)

func (p *program) demoCommand() *cobra.Command {
	var opt agent.Options
	var out output
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Print a report on built-in recordings; needs no key, network or config",
		Long: `Demo runs a real scan over recorded sessions and logs, in a temporary folder that it then removes.
It reads none of your files. One finding has an explanation from a script that stands in for a
model; with --model, a real one explains them all.`,
		Example: `  snagwatch demo
  snagwatch demo --dry-run
  snagwatch demo --model llama3.2 --model-url http://localhost:11434/v1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.demo(cmd.Context(), opt, out) },
	}
	addModelFlags(cmd, &opt)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "show the exact prompts, and send none")
	out.addFormatFlag(cmd)
	return cmd
}

func (p *program) demo(ctx context.Context, opt agent.Options, out output) (err error) {
	if p.configFile != "" || p.stateDir != "" {
		return fmt.Errorf("%w: the demo has a config and a state of its own; leave out --config and --state", errUsage)
	}
	time.Local = time.UTC // PolyPilot writes some times in the machine's zone, which was UTC for the recordings
	scripted := opt.Model == "" && opt.ModelURL == ""
	stage, err := demo.Open(scripted)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()

	env, defaults := map[string]string{"HOME": stage.Home}, config.Default()
	if !scripted {
		env[defaults.Model.KeyEnv] = os.Getenv(defaults.Model.KeyEnv)
	}
	opt.Getenv = func(name string) string { return env[name] }
	if p.redactor, err = defaults.Redactor(opt.Getenv); err != nil {
		return err
	}
	opt.ConfigFile, opt.StateDir, opt.Now, opt.Log = stage.ConfigFile, stage.StateDir, stage.Now, p.logger(slog.LevelWarn)
	rep, err := runOnce(ctx, opt)
	if err != nil {
		return err
	}
	view := p.renderOptions()
	view.Unsaved, view.DryRun = true, opt.DryRun
	view.Remark = "This is a demo on recorded sessions, so its commands and paths do not apply to this machine. "
	if scripted && !opt.DryRun {
		view.Remark += "The explanation is scripted: no real model was asked. "
	}
	view.Remark += "For your own sessions, run `snagwatch scan`."
	return out.print(rep, view)
}
