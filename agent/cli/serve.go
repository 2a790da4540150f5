package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/process"
)

const defaultAddress = "127.0.0.1:7624"

func (p *program) serveCommand() *cobra.Command {
	var opt agent.Options
	cmd := command("serve", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		ctx, release := process.UntilSignal(ctx)
		defer release()
		a, err := p.open(opt)
		if err != nil {
			return err
		}
		defer a.Close()
		return a.Serve(ctx)
	})
	addListenFlags(cmd, &opt, defaultAddress)
	addOpenFlag(cmd, &opt)
	addHistoryFlag(cmd, &opt.History)
	addNowFlag(cmd, &opt.Now)
	return cmd
}

func addListenFlags(cmd *cobra.Command, opt *agent.Options, usual string) {
	cmd.Flags().StringVar(&opt.Listen, "listen", usual, "serve the page and the routes at `ADDR`: HOST:PORT, or a port on loopback")
	cmd.Flags().StringSliceVar(&opt.AllowHosts, "allow-host", nil, "also answer to the host `NAME`, as behind a proxy")
}

// addOpenFlag adds --open, which also gives the page an address if it has none.
func addOpenFlag(cmd *cobra.Command, opt *agent.Options) {
	open := cmd.Flags().Bool("open", false, "open the page in your browser, signed in by a link that works once")
	cmd.PreRun = func(*cobra.Command, []string) {
		if *open {
			browser.Stdout = os.Stderr
			opt.OpenPage = browser.OpenURL
			opt.Listen = cmp.Or(opt.Listen, defaultAddress)
		}
	}
}
