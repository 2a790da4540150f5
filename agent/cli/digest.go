package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
)

func (p *program) digestCommand() *cobra.Command {
	var now time.Time
	format := "text"
	cmd := &cobra.Command{
		Use:   "digest",
		Short: "Print what is new, worse, resolved and awaiting approval since the last digest",
		Long: `Digest prints the digest in the making. It scans nothing, asks no model and marks nothing as sent.

With a schedule under [digest] in the config, the first scan or watch cycle after each scheduled
time makes the digest, and saves it in the state folder as digests/latest.md.`,
		Example: `  snagwatch digest
  snagwatch digest --format json | jq -r '.new[].title'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := p.loadConfig()
			if err != nil {
				return err
			}
			schedule, err := cfg.Digest.Parse()
			if err != nil {
				return err
			}
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				digest, err := d.Digest(cmd.Context(), orPresent(now), schedule)
				if err != nil {
					return err
				}
				return p.printResult(format, digest, view.Digest(digest, p.viewOptions()))
			})
		},
	}
	addNowFlag(cmd, &now)
	addChoiceFlag(cmd, &format, "format", "how to print the result", "text", "json", "markdown")
	return cmd
}
