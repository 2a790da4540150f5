package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) scanCommand() *cobra.Command {
	var opt agent.Options
	var out output
	var newOnly bool
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Read what is new, once, and print the report",
		Long: `Scan reads what is new since the last cycle and prints every open finding.

A PATH is a file, a folder, a glob, or - for standard input, which saves nothing. The report then
covers those paths only. With no PATH, scan reads the sources in the config, or else the agents'
data under your home folder.`,
		Example: `  snagwatch scan
  snagwatch scan --all --fail-on warning 'logs/**/*.log'
  snagwatch scan --fail-on warning --new-only
  journalctl -u shop --since today | snagwatch scan -
  snagwatch scan --model llama3.2 --model-url http://localhost:11434/v1 --dry-run`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			opt.Paths = paths
			opt.Gate = out.failOn != ""
			opt.ThisHost = opt.Gate
			gate, err := p.gateFor(cmd.Context(), opt, &out, newOnly)
			if err != nil {
				return err
			}
			return p.scan(cmd.Context(), opt, out, gate)
		},
	}
	addCycleFlags(cmd, &opt)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "save nothing and send nothing; with a model, show the exact prompts")
	addFilterFlags(cmd, &opt.Filter)
	out.addFormatFlag(cmd)
	out.addFailOnFlag(cmd)
	cmd.Flags().BoolVar(&newOnly, "new-only", false, "have --fail-on count only what this run made new, escalating or regressed")
	return cmd
}

func (p *program) scan(ctx context.Context, opt agent.Options, out output, gate *newsGate) error {
	opt, err := p.complete(opt)
	if err != nil {
		return err
	}
	opt.Brief = out.format == "text" || out.format == "markdown"
	opt, removeBar := withBar(opt)
	removeBar = sync.OnceFunc(removeBar)
	defer removeBar()
	return withAgent(ctx, opt, func(ctx context.Context, a *agent.Agent) error {
		return a.RunWith(ctx, func(rep *report.Report) error {
			removeBar()
			return p.conclude(ctx, rep, opt, out, gate)
		})
	})
}

// conclude prints a scan's report, and returns the error that stands for its exit code.
func (p *program) conclude(ctx context.Context, rep *report.Report, opt agent.Options, out output, gate *newsGate) error {
	viewOpt := p.viewOptions()
	viewOpt.History = opt.History || opt.All || len(opt.Paths) > 0
	viewOpt.DryRun, viewOpt.Unsaved = opt.DryRun, opt.DryRun || slices.Contains(opt.Paths, "-")
	if !viewOpt.Unsaved {
		viewOpt.Joined = p.unnamedFleet(ctx)
	}
	if err := p.printReport(out, rep, viewOpt); err != nil {
		return err
	}
	if err := gate.judge(rep, viewOpt.History); err != nil {
		return err
	}
	if rep.Fleet != nil && rep.Fleet.Refused {
		return fmt.Errorf("the fleet was not told: %s", rep.Fleet.Error)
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
	if opt.Gate {
		return checkAllRead(rep.Sources, gate != nil)
	}
	return nil
}

// checkAllRead keeps --fail-on from passing what was asked for and not read. With newOnly, what an earlier run passed
// over does not count.
func checkAllRead(sources []diagnostics.Reading, newOnly bool) error {
	unread := slices.DeleteFunc(slices.Clone(sources), func(source diagnostics.Reading) bool {
		return source.Unread == nil || newOnly && source.Unread.Earlier
	})
	if len(unread) == 0 {
		return nil
	}
	return fmt.Errorf("%w: --fail-on did not see all of %d of its sources, such as %s: %s",
		errUnreadable, len(unread), unread[0].Path.OneLine(), unread[0].Unread.Reason)
}

// complete adds what the process itself gives an agent: its environment, streams and shared flags.
func (p *program) complete(opt agent.Options) (agent.Options, error) {
	if err := p.loadRedactor(opt.Home); err != nil {
		return opt, err
	}
	if err := checkHome(opt.Home); err != nil {
		return opt, err
	}
	opt.ConfigFile, opt.StateDir, opt.Fleet, opt.Host = string(p.configFile), string(p.stateDir), p.fleetURL, p.host
	opt.Stdin, opt.Getenv, opt.OwnFiles, opt.Log = os.Stdin, os.Getenv, append(ownFiles(), string(p.envFile)), p.logger()
	return opt, nil
}

// checkHome checks the value of --home, if there is one.
func checkHome(home string) error {
	if home != "" && !isFolder(home) {
		return fmt.Errorf("%w: --home does not name a folder that exists; give the one that holds .claude, .codex, .copilot or the like", errUsage)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func runOnce(ctx context.Context, opt agent.Options) (rep *report.Report, err error) {
	err = withAgent(ctx, opt, func(ctx context.Context, a *agent.Agent) (err error) {
		rep, err = a.RunOnce(ctx)
		return err
	})
	return rep, err
}

// withAgent opens an agent for one piece of work, which a signal interrupts.
func withAgent(ctx context.Context, opt agent.Options, work func(context.Context, *agent.Agent) error) error {
	ctx, release := untilSignal(ctx)
	defer release()
	a, err := agent.Open(opt)
	if err != nil {
		return err
	}
	err = work(ctx, a)
	if ctx.Err() != nil {
		err = errors.New("interrupted; run the command again to go on")
	}
	return errors.Join(err, a.Close())
}
