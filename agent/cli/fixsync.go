package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
)

func (p *program) fixSyncCommand() *cobra.Command {
	l := new(lane)
	return p.fixVerb(&cobra.Command{
		Use:   "sync",
		Short: "Bring the branch and its pull request up to date, and list the fixes",
		Long: `Sync takes in decisions made on the forge, pushes what is approved, opens or updates the pull request,
and notices a merge and the CI result. Every cycle of scan and watch does the same. It is always
safe to run again.`,
		Example: "  snagwatch fix sync",
		Args:    cobra.NoArgs,
	}, l, func(ctx context.Context, _ []string) error {
		if err := l.requireOn(); err != nil {
			return err
		}
		return errors.Join(l.sync(ctx), l.list(ctx))
	})
}

func (l *lane) sync(ctx context.Context) error {
	return l.withLane(ctx, func(f *fix.Lane) error { return f.Sync(ctx) })
}
