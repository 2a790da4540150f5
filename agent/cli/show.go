package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
)

func (p *program) showCommand() *cobra.Command {
	var now time.Time
	var out output
	var prompt bool
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print one finding in full, with its evidence",
		Long:  "Show prints one finding with its history, evidence, remedy, incident and explanation. Any unique prefix of its id will do.",
		Example: `  snagwatch show 91c0
  snagwatch show 91c0 --format markdown
  snagwatch show 91c0 --prompt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("show takes one finding's id; `snagwatch report` lists them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if prompt && p.host != "" {
				return fmt.Errorf("%w: a model is asked once for the whole fleet; leave out --host or --prompt", errUsage)
			}
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				show := p.show
				if prompt {
					show = p.showPrompts
				}
				err := show(cmd.Context(), d, args[0], orPresent(now), out)
				if errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous) {
					return fmt.Errorf("%w: %w", errUsage, err)
				}
				return err
			})
		},
	}
	addNowFlag(cmd, &now)
	cmd.Flags().BoolVar(&prompt, "prompt", false, "print instead what a model was sent about it and, redacted, what came back")
	out.addFormatFlag(cmd)
	return cmd
}

func (p *program) showPrompts(ctx context.Context, d *query.Reader, id string, now time.Time, out output) error {
	exchanges, err := d.Exchanges(ctx, now, id)
	if err != nil {
		return err
	}
	return p.printResult(out.format, exchanges, view.Exchanges(exchanges))
}

func (p *program) show(ctx context.Context, d *query.Reader, id string, now time.Time, out output) error {
	f, err := d.FindingOn(ctx, now, p.host, id)
	if err != nil {
		return err
	}
	rep, err := d.Report(ctx, query.Query{Now: now, Host: p.host})
	if err != nil {
		return err
	}
	v := view.New(rep, p.viewOptions())
	if out.format == "html" {
		return web.Finding(os.Stdout, v, f)
	}
	return p.printResult(out.format, v.FindingJSON(f), v.Finding(f))
}
