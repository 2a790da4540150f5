package ledger_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestALaneSeesOnlyItsOwnRepository(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		first, api := l.In(""), l.In("api")
		must(l.Move(ctx, moveOf("p1", proposal.Pending, t0), fixing("aa")))(t)
		must(api.Move(ctx, moveOf("p2", proposal.Pending, t0), fixing("aa")))(t)
		assert.Len(t, must(l.Proposals(ctx))(t), 2)
		for id, lane := range map[string]*ledger.Ledger{"p1": first, "p2": api} {
			own := must(lane.Proposals(ctx))(t)
			require.Len(t, own, 1)
			assert.Equal(t, id, own[0].ID)
		}
		_, err := api.Move(ctx, moveOf("p1", proposal.Approved, t0), fixing("aa"))
		require.ErrorContains(t, err, "another repository's")

		require.NoError(t, first.DelayFix(ctx, t0, time.Hour, "aa"))
		require.NoError(t, api.DelayFix(ctx, t0, time.Hour, "bb"))
		assert.Equal(t, map[string]bool{"aa": true}, must(first.DelayedFixes(ctx, t0))(t))
		assert.Equal(t, map[string]bool{"bb": true}, must(api.DelayedFixes(ctx, t0))(t))

		troubles := []report.Trouble{{ID: "same", Kind: report.Conflict, Text: redact.Const("It conflicts.")}}
		require.NoError(t, api.SaveFixStatus(ctx, report.Branch{Repository: "api", Checks: "failing", Troubles: troubles}))
		require.NoError(t, first.SaveFixStatus(ctx, report.Branch{Checks: "passing", Troubles: troubles}))
		assert.Equal(t, "failing", must(api.FixBranch(ctx))(t).Checks)
		plain := must(l.FixBranch(ctx))(t)
		named := plain.Others
		assert.Equal(t, "same", plain.Troubles[0].ID, "what notifiers were told of keeps its id")
		require.Len(t, named, 1)
		assert.NotEqual(t, "same", named[0].Troubles[0].ID)
		assert.Equal(t, "In api: It conflicts.", named[0].Troubles[0].Text.String())
	})
}

func TestEachRepositoryHasItsOwnLease(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api, second := f.In("api"), f.open(pgtest.Hub, "second")
	nothing := func(context.Context) error { return nil }
	require.NoError(t, api.Holding(ctx, ledger.Branch, func(holding context.Context) error {
		assert.True(t, ledger.IsHeld(second.In("api").TryHolding(ctx, ledger.Branch, nothing)))
		require.NoError(t, second.In("").TryHolding(ctx, ledger.Branch, nothing))
		require.NoError(t, api.ConfirmBranch(holding))
		exec(t, f.DB, `DELETE FROM leases`)
		assert.ErrorIs(t, api.ConfirmBranch(holding), postgres.ErrLost)
		return nil
	}))
}

func TestLanesThatSaveAtOnceLoseNoStatus(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		ledgers := []*ledger.Ledger{l, open(), open()}
		together(12, func(i int) {
			assert.NoError(t, ledgers[i%len(ledgers)].In("r"+strconv.Itoa(i)).SaveFixStatus(ctx, report.Branch{Checks: "passing"}))
		})
		assert.Len(t, must(l.FixBranch(ctx))(t).Others, 12)
	})
}
