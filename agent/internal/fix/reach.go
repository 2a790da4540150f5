package fix

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
)

// Reach is [branch.Reach] for the lane's repository and token. It needs no ledger.
func (l *Lane) Reach(ctx context.Context) (name, commit string, err error) {
	return branch.Reach(ctx, l.clone)
}
