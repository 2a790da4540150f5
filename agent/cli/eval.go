package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/eval"
	"github.com/snagwatch/snagwatch/agent/report"
)

type evalOptions struct {
	model, provider, modelURL, format string
	filter                            eval.Filter
	results                           pathFlag
}

func (p *program) evalCommand() *cobra.Command {
	opt := evalOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "eval [CASE...]",
		Short: "Measure a model on built-in incidents, planted instructions and crashes",
		Long: `Eval runs the real pipeline on 30 incidents with a known cause, 10 logs that carry instructions aimed
at the model, and 10 programs with a crash to fix. Each case has a temporary home and state folder.
Of your own files it reads only the config, for the model's settings and the fix lane's limits.`,
		Example: `  snagwatch eval --model llama3.2 --model-url http://localhost:11434/v1
  snagwatch eval --half held-out --set incidents --results llama.jsonl
  snagwatch eval disk-full --format json`,
		RunE: func(cmd *cobra.Command, names []string) error {
			opt.filter.Names = names
			return p.eval(cmd.Context(), opt)
		},
	}
	cmd.Flags().StringVar(&opt.model, "model", "", "measure the model of this `NAME`")
	addServerFlags(cmd, &opt.provider, &opt.modelURL)
	cmd.Flags().Var(&opt.results, "results", "keep each result in this `FILE`, and skip the cases that it holds")
	addChoiceFlag(cmd, &opt.filter.Set, "set", "run only this set", eval.Incidents, eval.Injections, eval.Fixes)
	addChoiceFlag(cmd, &opt.filter.Half, "half", "run only this half", eval.Development, eval.HeldOut)
	addChoiceFlag(cmd, &opt.format, "format", "how to print the result", "text", "json")
	return cmd
}

func (p *program) eval(ctx context.Context, opt evalOptions) error {
	cfg, err := p.evalConfig(opt)
	if err != nil {
		return err
	}
	cases, err := eval.Select(opt.filter)
	if err != nil {
		return fmt.Errorf("%w: %w; docs/reference/evaluation.md lists them", errUsage, err)
	}
	journal, err := eval.OpenJournal(string(opt.results), cfg.Model.Name, p.redactor)
	if err != nil {
		return err
	}
	time.Local = time.UTC // the cases' logs name no zone
	ctx, release := untilSignal(ctx)
	defer release()
	outcome, err := eval.Runner{Config: cfg, Redactor: p.redactor, Getenv: os.Getenv, Scan: scanStage, Log: p.progress()}.Run(ctx, cases, journal)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; with --results, the same command goes on from the last finished case")
	case err != nil:
		return err
	case opt.format == "text":
		return outcome.WriteText(os.Stdout)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(outcome)
}

func (p *program) evalConfig(opt evalOptions) (config.Config, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return cfg, err
	}
	cfg.Choose(config.Flags(opt.model, opt.provider, opt.modelURL))
	switch p.redactor, err = cfg.Redactor(os.Getenv); {
	case err != nil:
		return cfg, err
	case p.stateDir != "":
		return cfg, fmt.Errorf("%w: each case has a state of its own; leave out --state", errUsage)
	case cfg.Model.Name == "":
		return cfg, fmt.Errorf("%w: eval needs a model; pass --model NAME, or set name under [model] in the config", errUsage)
	}
	return cfg, cfg.Validate()
}

func scanStage(ctx context.Context, stage eval.Stage) (*report.Report, error) {
	a, err := agent.Open(agent.Options{ConfigFile: stage.ConfigFile, StateDir: stage.StateDir, Now: stage.Now, Getenv: stage.Getenv})
	if err != nil {
		return nil, err
	}
	rep, err := a.RunOnce(ctx)
	return rep, errors.Join(err, a.Close())
}
