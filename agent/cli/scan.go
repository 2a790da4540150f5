package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/report"
)

// scanAgain is the advice after a scan that a signal cut short.
const scanAgain = "run the command again to go on"

func (p *program) scanCommand() *cobra.Command {
	var opt agent.Options
	var failOn exit.FailOn
	var format string
	cmd := command("scan [PATH...]", cobra.ArbitraryArgs, func(ctx context.Context, paths []string) error {
		if failOn.NewOnly && failOn.Severity == "" {
			return exit.Usagef("--new-only narrows --fail-on; add --fail-on warning, or another severity")
		}
		opt.Paths = paths
		opt.Gate = failOn.Severity != ""
		opt.ThisHost = opt.Gate
		opt.Brief = format == "text" || format == "markdown"
		failOn.History = opt.History || opt.All || len(paths) > 0
		return process.Interruptible(ctx, scanAgain, func(ctx context.Context) error {
			return cmp.Or(p.scan(ctx, opt, failOn, format), ctx.Err())
		})
	})
	addCycleFlags(cmd, &opt)
	addNowFlag(cmd, &opt.Now)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "save nothing and send nothing; with a model, show the exact prompts")
	addFilterFlags(cmd, &opt.Filter)
	addFormatFlag(cmd, &format, richFormats...)
	addFailOnFlag(cmd, &failOn.Severity)
	cmd.Flags().BoolVar(&failOn.NewOnly, "new-only", false, "have --fail-on count only what this run made new, escalating or regressed")
	return cmd
}

func (p *program) scan(ctx context.Context, opt agent.Options, failOn exit.FailOn, format string) error {
	readsStdin := slices.Contains(opt.Paths, "-")
	if failOn.NewOnly && !opt.Now.IsZero() && !readsStdin {
		if err := p.read(ctx, func(reader *query.Reader) error { return failOn.Remember(ctx, reader, opt.Now) }); err != nil {
			return err
		}
	}
	if err := p.prepare(&opt); err != nil {
		return err
	}
	removeBar := func() {}
	if !readsStdin || !terminal.Is(os.Stdin) { // a bar would garble a log that is being typed
		opt.Progress, opt.Log, removeBar = terminal.ShowProgress(opt.Log)
	}
	defer removeBar()
	a, err := agent.Open(opt)
	if err != nil {
		return err
	}
	defer a.Close()
	return a.RunWith(ctx, func(rep *report.Report) error {
		removeBar()
		viewOpt := p.viewOptions()
		viewOpt.History = failOn.History
		viewOpt.DryRun = opt.DryRun
		viewOpt.Unsaved = opt.DryRun || readsStdin
		if !viewOpt.Unsaved {
			viewOpt.Joined = p.unnamedFleet(ctx)
		}
		if err := p.printReport(format, rep, viewOpt); err != nil {
			return err
		}
		return failOn.CheckScan(rep)
	})
}
