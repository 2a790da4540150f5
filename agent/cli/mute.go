package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
)

func (p *program) muteCommand() *cobra.Command {
	var order decide.Order
	cmd := &cobra.Command{
		Use:   "mute [ID...]",
		Short: "Keep findings out of reports, --fail-on and model calls",
		Long: `Mute hides findings. They go on being counted, and return when the mute ends.

Give ids, or selectors, all of which must fit. --kind, --project and --source also mute the findings
still to come. With --older-than, only those that fit now are muted.`,
		Example: `  snagwatch mute 91c0 --for 7d --reason 'fixed in the next release'
  snagwatch mute --kind session.friction
  snagwatch mute --kind 'log.*' --source /var/log/noisy --dry-run`,
	}
	cmd.Flags().Var((*durationFlag)(&order.For), "for", "end the mute after this `DURATION`, like 12h or 7d (default: never)")
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` with the mute")
	return p.decide(cmd, &order, verdict{
		act: decide.Mute, done: "Muted", wouldDo: "Would mute", aboutRule: ", also those still to come,",
		terms: func(o decide.Order) string {
			if o.For == 0 {
				return " until unmuted"
			}
			return " until " + o.Now.Add(o.For).Format(time.DateTime) + " UTC"
		},
	})
}
