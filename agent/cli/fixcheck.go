package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
)

func (p *program) fixCheckCommand() *cobra.Command {
	l := new(lane)
	return p.fixVerb(&cobra.Command{
		Use:   "check",
		Short: "Run the repository's set-up, linter and tests in the sandbox, with no model",
		Long: `Check fetches the base branch and runs its set-up, linter and tests in the sandbox. It asks no model
and pushes nothing. It exits with 1 if no fix could be verified there; failing tests alone are no
such reason.`,
		Example: "  snagwatch fix check",
		Args:    cobra.NoArgs,
	}, l, func(ctx context.Context, _ []string) error {
		return l.withLane(ctx, func(f *fix.Lane) error {
			baseline, err := f.Check(ctx)
			if err == nil {
				err = printAs(l, baseline, fixes.Baseline)
			}
			if err == nil && !baseline.Proof.Problem.IsZero() {
				return errors.New("the check failed")
			}
			return err
		})
	})
}
