package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) reportCommand() *cobra.Command {
	var (
		now             time.Time
		history, closed bool
		filter          report.Filter
		out             output
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Print what earlier cycles found, without scanning",
		Example: `  snagwatch report
  snagwatch report --severity critical --since 2h
  snagwatch report --kind 'log.*' --source app.log
  snagwatch report --host build-7
  snagwatch report --history --format markdown > report.md
  snagwatch report --format json | jq -r '.findings[].title'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				rep, err := d.Report(cmd.Context(), query.Query{Now: orPresent(now), Closed: closed, Host: p.host, Filter: filter})
				if err != nil {
					return err
				}
				viewOpt := p.viewOptions()
				viewOpt.History, viewOpt.Closed, viewOpt.Joined = history, closed, p.unnamedFleet(cmd.Context())
				if err := p.printReport(out, rep, viewOpt); err != nil || out.failOn == "" || d.FleetErr() == nil {
					return err
				}
				return fmt.Errorf("%w: --fail-on saw only this host, as the fleet could not be reached", errUnreadable)
			})
		},
	}
	addNowFlag(cmd, &now)
	addHistoryFlag(cmd, &history)
	cmd.Flags().BoolVar(&history, "all", false, "the same as --history")
	cmd.Flags().BoolVar(&closed, "closed", false, "also list muted and resolved findings, and the mutes made with selectors")
	addFilterFlags(cmd, &filter)
	out.addFormatFlag(cmd)
	out.addFailOnFlag(cmd)
	return cmd
}
