package ledger_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

func TestOneHostHoldsAJob(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	second, ran := f.open(pgtest.Hub, "second"), 0
	work := func(ctx context.Context) error {
		ran++
		return ctx.Err()
	}
	require.NoError(t, f.Holding(ctx, ledger.Branch, func(holding context.Context) error {
		assert.Equal(t, &sqldb.Held{By: "hub"}, second.TryHolding(ctx, ledger.Branch, work))
		assert.Zero(t, ran)
		return errors.Join(f.TryHolding(holding, ledger.Branch, work), second.TryHolding(ctx, ledger.Explaining, work))
	}))
	assert.Equal(t, 2, ran, "its holder may ask again, and other jobs are free")

	var inside atomic.Int32
	together(4, func(i int) {
		assert.NoError(t, []*ledger.Ledger{f.Ledger, second.Ledger}[i%2].Holding(ctx, ledger.Branch, func(ctx context.Context) error {
			assert.EqualValues(t, 1, inside.Add(1))
			defer inside.Add(-1)
			return f.ConfirmBranch(ctx)
		}))
	})
}

func TestAStaleHolderRecordsNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	require.NoError(t, f.Holding(ctx, ledger.Branch, func(stale context.Context) error {
		must(f.Move(stale, moveOf("p", proposal.Approved, t0), fixing("aa")))(t)
		refused := func() {
			before := f.dump()
			_, err := f.Move(stale, moveOf("p", proposal.Pushed, t0), fixing("aa"))
			require.ErrorIs(t, err, postgres.ErrLost)
			require.ErrorIs(t, f.SaveFixStatus(stale, "old"), postgres.ErrLost)
			require.ErrorIs(t, f.ConfirmBranch(stale), postgres.ErrLost)
			assert.Equal(t, before, f.dump())
		}
		exec(t, f.DB, `DELETE FROM leases`) // as its term's end lets a successor do
		successor := f.open(pgtest.Hub, "second")
		require.NoError(t, successor.TryHolding(ctx, ledger.Branch, func(ctx context.Context) error {
			refused()
			return successor.SaveFixStatus(ctx, "new")
		}))
		refused()
		return nil
	}))
}
