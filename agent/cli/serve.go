package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
)

const defaultAddress = "127.0.0.1:7624"

func (p *program) serveCommand() *cobra.Command {
	var opt agent.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the page and the routes, without scanning",
		Long: `Serve shows in a browser what scan and watch have recorded, and lets you mute, resolve and approve.
To scan as well, use watch --listen.

Everything but /healthz needs the token: SNAGWATCH_TOKEN, or else one that is generated and kept in
the file token in the state folder.`,
		Example: `  snagwatch serve
  snagwatch serve --listen 8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, release := untilSignal(cmd.Context())
			defer release()
			opt, err := p.complete(opt)
			if err != nil {
				return err
			}
			a, err := agent.Open(opt)
			if err != nil {
				return err
			}
			return errors.Join(a.Serve(ctx), a.Close())
		},
	}
	addListenFlags(cmd, &opt, defaultAddress)
	addHistoryFlag(cmd, &opt.History)
	addNowFlag(cmd, &opt.Now)
	return cmd
}

func addListenFlags(cmd *cobra.Command, opt *agent.Options, usual string) {
	cmd.Flags().StringVar(&opt.Listen, "listen", usual, "serve the page and the routes at `ADDR`: HOST:PORT, or a port on loopback")
	cmd.Flags().StringSliceVar(&opt.AllowHosts, "allow-host", nil, "also answer to the host `NAME`, as behind a proxy")
}
