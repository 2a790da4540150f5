package reconcile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

// identity makes the world that of another host of a fleet, with a clone of its own.
func (w *world) identity(server postgres.Server, name string) {
	l, err := shared.Open(w.t.Context(), server, shared.Identity{Host: name, Name: name, Term: time.Minute}, w.options.Redactor)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, l.Close()) })
	w.options.Ledger, w.options.StateDir = l.Ledger, w.t.TempDir()
}

func TestAHostThatLostTheBranchCannotPush(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for name, meanwhile := range map[string]func(*world){
		"while the other does nothing": func(*world) {},
		"after the other has pushed": func(w *world) {
			w.ship("b")
			w.commits("Mend a", "Mend b")
		},
		"after the other has withdrawn the fix": func(w *world) {
			w.decide("a", proposal.Withdrawing)
			w.sync()
		},
	} {
		t.Run(name, func(t *testing.T) {
			database := server.NewDatabase()
			w := onForge(t, forgetest.Fake(t))
			w.identity(server.As(pgtest.Hub, database), "sleeper")
			w.approve("a")
			var head string
			var pulls []forgetest.Issue
			w.suite.during = func() { // it falls asleep in its tests, and its lease passes on
				_, err := server.Connect(pgtest.Admin, database).Exec(`DELETE FROM leases`)
				require.NoError(t, err)
				w.identity(server.As(pgtest.Hub, database), "heir")
				meanwhile(w)
				head, pulls = w.Head(ourBranch), w.Pulls()
			}
			err := w.reconciler().Sync(t.Context())
			require.ErrorIs(t, err, postgres.ErrLost)
			assert.Equal(t, head, w.Head(ourBranch))
			assert.Equal(t, pulls, w.Pulls())
			assert.Empty(t, w.sync().Problem.String())
			assert.LessOrEqual(t, len(w.Pulls()), 1)
		})
	}
}
