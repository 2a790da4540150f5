package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/eval"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/report"
)

type evalOptions struct {
	model           agent.Options
	filter          eval.Filter
	results, format string
	exchange        string
}

func (p *program) evalCommand() *cobra.Command {
	var opt evalOptions
	cmd := command("eval [CASE...]", cobra.ArbitraryArgs, func(ctx context.Context, names []string) error {
		opt.filter.Names = names
		const advice = "with --results, the same command goes on from the last finished case"
		return process.Interruptible(ctx, advice, func(ctx context.Context) error { return p.eval(ctx, opt) })
	})
	addModelFlags(cmd, &opt.model, "measure the model of this `NAME`")
	cmd.Flags().Var(pathValue(&opt.results), "results", "keep each result in this `FILE`, and skip the cases that it holds")
	cmd.Flags().Var(pathValue(&opt.filter.Folder), "cases", "run your own cases in this `DIR`, in place of the built-in ones")
	cmd.Flags().Var(pathValue(&opt.exchange), "exchange", "ask no model: export the prompts to this `DIR`, and import the answers found there")
	addChoiceFlag(cmd, &opt.filter.Set, "set", "run only this set", eval.Incidents, eval.Injections, eval.Fixes)
	addChoiceFlag(cmd, &opt.filter.Half, "half", "run only this half", eval.Development, eval.HeldOut, eval.Hard)
	addFormatFlag(cmd, &opt.format)
	return cmd
}

func (p *program) eval(ctx context.Context, opt evalOptions) error {
	if err := p.load(); err != nil {
		return err
	}
	p.config.Choose(chosenModel(opt.model))
	if p.stateDir != "" {
		return exit.Usagef("each case has a state of its own; leave out --state")
	}
	if opt.exchange != "" {
		p.config.Model.Name = cmp.Or(opt.model.Model, "imported")
	}
	if p.config.Model.Name == "" {
		return exit.Usagef("eval needs a model; pass --model NAME or --exchange DIR, or set name under [model] in the config")
	}
	if err := p.config.Validate(); err != nil {
		return err
	}
	cases, err := eval.Select(opt.filter)
	if err != nil {
		return exit.Usagef("%w; see docs/reference/evaluation.md", err)
	}
	journal, err := eval.OpenJournal(opt.results, p.config.Model.Name, p.redactor)
	if err != nil {
		return err
	}
	time.Local = time.UTC // the cases' logs name no zone
	runner := eval.Runner{Config: p.config, Redactor: p.redactor, Getenv: os.Getenv, Log: terminal.ProgressLogger(p.redactor, fix.Progress)}
	runner.Exchange = opt.exchange
	runner.Scan = func(ctx context.Context, stage eval.Stage) (*report.Report, error) {
		return runOnce(ctx, agent.Options{ConfigFile: stage.ConfigFile, StateDir: stage.StateDir, Now: stage.Now, Getenv: stage.Getenv})
	}
	outcome, err := runner.Run(ctx, cases, journal)
	if err != nil {
		return err
	}
	if opt.format == "json" {
		return render.JSON(os.Stdout, outcome)
	}
	return outcome.WriteText(os.Stdout)
}
