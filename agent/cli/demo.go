package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) demoCommand() *cobra.Command {
	var opt agent.Options
	var out output
	var fix bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Print a report on built-in recordings; needs no key, network or config",
		Long: `Demo runs a real scan over recorded sessions and logs, in a temporary folder that it then removes.
It reads none of your files. One incident has an explanation from a script that stands in for a
model; with --model, a real one explains them all.

With --fix it walks the fix lane instead: a small program really crashes, and a scripted fix is
proved in the sandbox. It asks before it approves; with no terminal it prints the command to go on
with. That demo keeps its folder.`,
		Example: `  snagwatch demo
  snagwatch demo --dry-run
  snagwatch demo --fix
  snagwatch demo --model llama3.2 --model-url http://localhost:11434/v1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if p.configFile != "" || p.stateDir != "" {
				return fmt.Errorf("%w: the demo has a config and a state of its own; leave out --config and --state", errUsage)
			}
			if !fix {
				return p.demo(cmd.Context(), opt, out)
			}
			if opt.DryRun || out.format != "text" {
				return fmt.Errorf("%w: demo --fix is a walk-through in text, and pushes only if you approve; leave out --dry-run and --format", errUsage)
			}
			return interruptible(cmd.Context(), func(ctx context.Context) error { return p.demoFix(ctx, opt) })
		},
	}
	addModelFlags(cmd, &opt)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "show the exact prompts, and send none")
	cmd.Flags().BoolVar(&fix, "fix", false, "walk the fix lane on a small buggy program, with a real sandbox and a local git remote")
	out.addFormatFlag(cmd)
	return cmd
}

func (p *program) demo(ctx context.Context, opt agent.Options, out output) error {
	scripted := opt.Model == "" && opt.Provider == "" && opt.ModelURL == ""
	rep, err := p.scanRecordings(ctx, opt, scripted)
	if err != nil {
		return err
	}
	viewOpt := p.viewOptions()
	viewOpt.Unsaved, viewOpt.Sample, viewOpt.DryRun = true, true, opt.DryRun
	viewOpt.Remark = "This is a demo on recorded sessions, so its commands and paths do not apply to this machine. "
	if scripted && !opt.DryRun {
		viewOpt.Remark += "The explanation is scripted: no real model was asked. "
	}
	viewOpt.Remark += "For your own sessions, run `snagwatch scan`."
	return p.printReport(out, rep, viewOpt)
}

// scanRecordings clears the stage before anything is printed, since a closed pipe would end the process on the spot.
func (p *program) scanRecordings(ctx context.Context, opt agent.Options, scripted bool) (_ *report.Report, err error) {
	time.Local = time.UTC // PolyPilot writes some times in the machine's zone, which was UTC for the recordings
	stage, err := demo.Open(scripted)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()

	env, defaults := map[string]string{"HOME": stage.Home}, config.Default()
	if !scripted {
		defaults.Choose(config.Flags(opt.Model, opt.Provider, opt.ModelURL))
		env[defaults.Model.KeyVariable()] = os.Getenv(defaults.Model.KeyVariable())
	}
	opt.Getenv = func(name string) string { return env[name] }
	if p.redactor, err = defaults.Redactor(opt.Getenv); err != nil {
		return nil, err
	}
	opt.ConfigFile, opt.StateDir, opt.Now, opt.Log = stage.ConfigFile, stage.StateDir, stage.Now, p.logger()
	return runOnce(ctx, opt)
}
