package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) scanCommand() *cobra.Command {
	var opt agent.Options
	var out output
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Read what is new, once, and print the report",
		Long: `Scan reads what is new since the last cycle and prints every open finding.

A PATH is a file, a folder, a glob, or - for standard input, which saves nothing. The report then
covers those paths only. With no PATH, scan reads the sources in the config, or else the agents'
data under your home folder.`,
		Example: `  snagwatch scan
  snagwatch scan --all --fail-on warning 'logs/**/*.log'
  journalctl -u shop --since today | snagwatch scan -
  snagwatch scan --model llama3.2 --model-url http://localhost:11434/v1 --dry-run`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			opt.Paths = paths
			return p.scan(cmd.Context(), opt, out)
		},
	}
	addCycleFlags(cmd, &opt)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "save nothing and send nothing; with a model, show the exact prompts")
	out.addFormatFlag(cmd)
	out.addFailOnFlag(cmd)
	return cmd
}

func (p *program) scan(ctx context.Context, opt agent.Options, out output) error {
	opt, err := p.complete(opt)
	if err != nil {
		return err
	}
	rep, err := runOnce(ctx, opt)
	if err != nil {
		return err
	}
	view := p.renderOptions()
	view.History = opt.History || opt.All || len(opt.Paths) > 0
	view.DryRun, view.Unsaved = opt.DryRun, opt.DryRun || slices.Contains(opt.Paths, "-")
	if err := out.print(rep, view); err != nil {
		return err
	}
	failed := 0
	for _, source := range rep.Sources {
		if !source.Error.IsZero() {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%w: %d of its sources could not be read", errUnreadable, failed)
	}
	return nil
}

// complete adds what the process itself gives an agent: its environment, streams and shared flags.
func (p *program) complete(opt agent.Options) (agent.Options, error) {
	if err := p.loadRedactor(opt.Home); err != nil {
		return opt, err
	}
	if opt.Home != "" {
		if info, err := os.Stat(opt.Home); err != nil || !info.IsDir() {
			return opt, fmt.Errorf("%w: --home does not name a folder that exists; give the one that holds .claude, .codex, .copilot or the like", errUsage)
		}
	}
	opt.ConfigFile, opt.StateDir = string(p.configFile), string(p.stateDir)
	opt.Stdin, opt.Getenv, opt.OwnFiles, opt.Log = os.Stdin, os.Getenv, ownFiles(), p.logger()
	return opt, nil
}

func runOnce(ctx context.Context, opt agent.Options) (*report.Report, error) {
	ctx, release := untilSignal(ctx)
	defer release()
	a, err := agent.Open(opt)
	if err != nil {
		return nil, err
	}
	rep, err := a.RunOnce(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted; run the command again to go on")
	}
	return rep, errors.Join(err, a.Close())
}
