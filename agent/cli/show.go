package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/desk"
)

func (p *program) showCommand() *cobra.Command {
	var now time.Time
	var out output
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print one finding in full, with its evidence",
		Long:  "Show prints one finding with its history, evidence, remedy and explanation. Any unique prefix of its id will do.",
		Example: `  snagwatch show 91c0
  snagwatch show 91c0 --format markdown`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("show takes one finding's id; `snagwatch report` lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.atDesk(cmd.Context(), func(d *desk.Desk) error {
				return p.show(cmd.Context(), d, args[0], orPresent(now), out)
			})
		},
	}
	addNowFlag(cmd, &now)
	out.addFormatFlag(cmd)
	return cmd
}

func (p *program) show(ctx context.Context, d *desk.Desk, id string, now time.Time, out output) error {
	f, err := d.Finding(ctx, now, id)
	if errors.Is(err, desk.ErrNotFound) || errors.Is(err, desk.ErrAmbiguous) {
		return fmt.Errorf("%w: %w", errUsage, err)
	} else if err != nil {
		return err
	}
	rep, err := d.Report(ctx, desk.Query{Now: now})
	if err != nil {
		return err
	}
	return formats[out.format].finding(os.Stdout, rep, f, p.renderOptions())
}
