package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
)

func (p *program) digestCommand() *cobra.Command {
	var now time.Time
	var format string
	cmd := command("digest", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return p.read(ctx, func(reader *query.Reader) error {
			schedule, err := p.config.Digest.Parse()
			if err != nil {
				return err
			}
			digest, err := reader.Digest(ctx, orPresent(now), schedule)
			if err != nil {
				return err
			}
			return p.printResult(format, digest, view.Digest(digest, p.viewOptions()))
		})
	})
	addNowFlag(cmd, &now)
	addFormatFlag(cmd, &format, "markdown")
	return cmd
}
