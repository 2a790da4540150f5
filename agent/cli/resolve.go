package cli

import (
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) resolveCommand() *cobra.Command {
	var order decide.Order
	cmd := &cobra.Command{
		Use:   "resolve [ID...]",
		Short: "Close findings until they return",
		Long: `Resolve closes the findings that you name or select. One that occurs again is reported as regressed.
A condition that still holds, such as a stalled session, stays resolved until it ends and returns.`,
		Example: `  snagwatch resolve 91c0 4be2 --reason 'disk replaced'
  snagwatch resolve --kind log.error --older-than 3d --dry-run`,
	}
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` with the findings")
	return p.decide(cmd, &order, verdict{
		act: decide.Resolve, done: "Resolved", wouldDo: "Would resolve",
		whyNot: func(report.Finding) string { return "already resolved" },
	})
}
