package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
)

func (p *program) watchCommand() *cobra.Command {
	var opt agent.Options
	cmd := command("watch [PATH...]", cobra.ArbitraryArgs, func(ctx context.Context, paths []string) error {
		opt.Paths = paths
		return p.watch(ctx, opt)
	})
	addWatchFlags(cmd, &opt)
	addOpenFlag(cmd, &opt)
	addNowFlag(cmd, &opt.Now)
	return cmd
}

// addWatchFlags adds the flags that watch and service share.
func addWatchFlags(cmd *cobra.Command, opt *agent.Options) {
	addCycleFlags(cmd, opt)
	addListenFlags(cmd, opt, "")
	cmd.Flags().StringVar(&opt.Schedule, "schedule", "", "a cron `EXPR` or \"@every DURATION\", from 1 minute to 24 hours apart (default: the config's, or every 10 minutes)")
}

func (p *program) watch(ctx context.Context, opt agent.Options) error {
	if slices.Contains(opt.Paths, "-") {
		return exit.Usagef("watch cannot read standard input again on each cycle; use `snagwatch scan -`, or write to a file and watch that")
	}
	ctx, release := process.UntilSignal(ctx)
	defer release()
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)

	a, err := p.open(opt)
	if err != nil {
		return err
	}
	defer a.Close()
	log := terminal.Logger(p.redactor)
	log.Info("starting; stop with Ctrl-C or SIGTERM", "pid", os.Getpid(), "read_with", p.viewOptions().Command("report"))
	if err := a.Start(ctx); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			a.Stop()
			log.Info("stopped")
			return nil
		case <-hangup:
			if err := a.Reload(); err != nil {
				log.Error("the new config is bad, so the old one stays", "error", err)
			} else {
				log.Info("config reloaded")
			}
		}
	}
}
