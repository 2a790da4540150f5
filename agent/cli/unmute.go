package cli

import (
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) unmuteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unmute [ID...]",
		Short: "End mutes",
		Long: `Unmute ends the mutes of the findings that you name or select. A mute that was made with selectors
is ended with the same selectors. ` + "`snagwatch report --closed`" + ` lists both sorts.`,
		Example: `  snagwatch unmute 91c0
  snagwatch unmute --kind session.friction`,
	}
	return p.decide(cmd, new(decide.Order), verdict{
		act: decide.Unmute, done: "Unmuted", wouldDo: "Would unmute",
		whyNot: func(f report.Finding) string {
			if f.Mute == nil {
				return "not muted"
			}
			return "still muted; end that with `snagwatch unmute " + f.Mute.Rule.OneLine().String() + "`"
		},
	})
}
