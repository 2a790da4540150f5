package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
)

func (p *program) watchCommand() *cobra.Command {
	var opt agent.Options
	cmd := &cobra.Command{
		Use:   "watch [PATH...]",
		Short: "Scan on a schedule, and keep a Markdown report up to date",
		Long: `Watch runs a cycle at once, and then on the schedule. It keeps reports/latest.md in the state
folder, and saves a dated report whenever something changed. Its log goes to standard error.

SIGINT and SIGTERM stop it. SIGHUP rereads the config, and keeps the old one if the new one is bad.
The report and show commands work while it runs.`,
		Example: `  snagwatch watch
  snagwatch watch --listen 7624
  snagwatch watch --schedule '@every 2m' /var/log/shop
  snagwatch watch --schedule 'CRON_TZ=Europe/Oslo 0 7,19 * * *'`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			opt.Paths = paths
			return p.watch(cmd.Context(), opt)
		},
	}
	addCycleFlags(cmd, &opt)
	addListenFlags(cmd, &opt, "")
	cmd.Flags().StringVar(&opt.Schedule, "schedule", "", "a cron `EXPR` or \"@every DURATION\", from 1 minute to 24 hours apart (default: the config's, or every 10 minutes)")
	return cmd
}

func (p *program) watch(ctx context.Context, opt agent.Options) error {
	if slices.Contains(opt.Paths, "-") {
		return fmt.Errorf("%w: watch cannot read standard input again on each cycle; use `snagwatch scan -`, or write to a file and watch that", errUsage)
	}
	ctx, release := untilSignal(ctx)
	defer release()
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	defer signal.Stop(hangup)

	opt, err := p.complete(opt)
	if err != nil {
		return err
	}
	a, err := agent.Open(opt)
	if err != nil {
		return err
	}
	opt.Log.Info("starting; stop with Ctrl-C or SIGTERM", "pid", os.Getpid(), "read_with", p.viewOptions().Command("report"))
	if err := a.Start(ctx); err != nil {
		return errors.Join(err, a.Close())
	}
	for {
		select {
		case <-ctx.Done():
			a.Stop()
			opt.Log.Info("stopped")
			return a.Close()
		case <-hangup:
			if err := a.Reload(); err != nil {
				opt.Log.Error("the new config is bad, so the old one stays", "error", err)
			} else {
				opt.Log.Info("config reloaded")
			}
		}
	}
}
