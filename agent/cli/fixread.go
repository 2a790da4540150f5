package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) fixListCommand() *cobra.Command {
	l := new(lane)
	return p.fixVerb(&cobra.Command{
		Use:     "list",
		Short:   "List the fixes, and the pull request with its CI result",
		Long:    "List prints every proposed fix, and the pull request as the last sync found it. It needs no network.",
		Example: "  snagwatch fix list\n  snagwatch fix list --format json | jq -r '.fixes[].id'",
		Args:    cobra.NoArgs,
	}, l, func(ctx context.Context, _ []string) error { return l.list(ctx) })
}

func (l *lane) list(ctx context.Context) error {
	list, err := ask(ctx, l, func(d *query.Reader) (*report.FixList, error) { return fix.List(ctx, d.State(), time.Now().UTC()) })
	if err != nil {
		return err
	}
	if !l.cfg.Fix.On() {
		if len(list.Fixes) == 0 && l.format == "text" {
			_, err := fmt.Println("snagwatch:", laneOff)
			return err
		}
		fmt.Fprintln(os.Stderr, "snagwatch:", laneOff)
	}
	return printAs(l, list, fixes.List)
}

func (p *program) fixShowCommand() *cobra.Command {
	l := new(lane)
	return p.fixVerb(&cobra.Command{
		Use:   "show HASH",
		Short: "Print one fix: its finding, proof, audit log and diff",
		Long:  "Show prints all that you need in order to decide on a fix. Any unique prefix of its hash will do.",
		Example: `  snagwatch fix show 3f9a
  snagwatch fix show 3f9a --format json | jq -r .fix.diff`,
		Args: oneHash,
	}, l, func(ctx context.Context, args []string) error {
		rep, err := l.fix(ctx, args[0])
		if err != nil {
			return err
		}
		return printAs(l, rep, fixes.Show)
	})
}

// fix looks one up. If there is none because the lane is off, it says that.
func (l *lane) fix(ctx context.Context, hash string) (*report.FixReport, error) {
	rep, err := ask(ctx, l, func(d *query.Reader) (*report.FixReport, error) {
		return fix.Show(ctx, d.State(), time.Now().UTC(), hash)
	})
	if errors.Is(err, fix.ErrNotFound) {
		return nil, cmp.Or(l.requireLedger(), err)
	}
	return rep, err
}
