package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) demoCommand() *cobra.Command {
	var opt agent.Options
	var format string
	var walk bool
	cmd := command("demo", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		switch {
		case p.configFile != "" || p.stateDir != "":
			return exit.Usagef("the demo has a config and a state of its own; leave out --config and --state")
		case !walk:
			return p.demo(ctx, opt, format)
		case opt.DryRun || format != "text":
			return exit.Usagef("demo --fix is a walk-through in text, and pushes only if you approve; leave out --dry-run and --format")
		}
		return p.demoFix(ctx, chosenModel(opt))
	})
	addModelFlags(cmd, &opt, explainingModel)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "show the exact prompts, and send none")
	cmd.Flags().BoolVar(&walk, "fix", false, "walk the fix lane on a small buggy program, with a real sandbox and a local git remote")
	addFormatFlag(cmd, &format, richFormats...)
	return cmd
}

func (p *program) demo(ctx context.Context, opt agent.Options, format string) error {
	time.Local = time.UTC // PolyPilot writes some times in the machine's zone, which was UTC for the recordings
	scripted := chosenModel(opt) == config.Choice{}
	stage, err := demo.Open(scripted)
	if err != nil {
		return err
	}
	opt.ConfigFile, opt.StateDir, opt.Now = stage.ConfigFile, stage.StateDir, stage.Now
	opt.Getenv = stage.Environment(chosenModel(opt), os.Getenv)
	p.redactor, _ = config.Default().Redactor(opt.Getenv) // the built-in rules cannot fail to compile
	opt.Log = terminal.Logger(p.redactor)
	var rep *report.Report
	err = process.Interruptible(ctx, scanAgain, func(ctx context.Context) (err error) {
		rep, err = runOnce(ctx, opt)
		return cmp.Or(err, ctx.Err())
	})
	// The stage is cleared before anything is printed, since a closed pipe would end the process on the spot.
	if err := errors.Join(err, stage.Close()); err != nil {
		return err
	}
	viewOpt := p.viewOptions()
	viewOpt.Unsaved, viewOpt.Sample = true, true
	viewOpt.DryRun = opt.DryRun
	viewOpt.Remark = demo.Remark(scripted && !opt.DryRun)
	return p.printReport(format, rep, viewOpt)
}

func (p *program) demoFix(ctx context.Context, model config.Choice) error {
	walk := demo.Walk{Model: model, Terminal: terminal.Stdout(p.color)}
	walk.Open = func(shop *demo.Shop, model config.Choice) (*workspace.Workspace, view.Options, error) {
		p.configFile, p.stateDir = shop.ConfigFile, shop.StateDir
		w, err := p.fixWorkspace(model)
		return w, p.viewOptions(), err
	}
	walk.Scan = func(ctx context.Context) (*report.Report, error) {
		return runOnce(ctx, agent.Options{ConfigFile: p.configFile, StateDir: p.stateDir, Log: terminal.Logger(p.redactor)})
	}
	return runInLane(ctx, walk.Run)
}
