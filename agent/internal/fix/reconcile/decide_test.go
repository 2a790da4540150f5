package reconcile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestADecisionIsCheckedAndAudited(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	p := w.fixOf("a")
	p.Proof.Verified = false
	w.offer("a", p)
	w.ids["prefix"] = w.ids["a"][:12]
	for want, d := range map[string]report.Move{
		"--unverified":        w.decision("a", proposal.Approved),
		"is pending: approve": w.decision("a", proposal.Deployed),
		"but not made":        w.decision("a", proposal.Pushed),
		"no proposal":         w.decision("prefix", proposal.Rejected),
		"who made it":         {Proposal: w.ids["a"], State: proposal.Rejected},
	} {
		_, err := w.record(d, false)
		require.ErrorContains(t, err, want)
	}
	approval := w.decision("a", proposal.Approved)
	p, err := w.record(approval, true)
	require.NoError(t, err)
	assert.Equal(t, approval.By, p.Approver)
	_, err = w.record(w.decision("a", proposal.Rejected), false)
	require.ErrorContains(t, err, "fix withdraw")
	log, err := w.options.Ledger.Audit(t.Context(), p.ID)
	require.NoError(t, err)
	require.Len(t, log, 2)
	assert.Equal(t, []any{proposal.Pending, proposal.Approved, approval.By}, []any{log[0].State, log[1].State, log[1].By})
	assert.True(t, approval.At.Equal(log[1].At))
}

func TestOnlyAnOccurrenceAfterDeploymentIsARegression(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	counts := map[string]int64{}
	occur := func(module string, at time.Time) {
		counts[module]++
		f := finding.Finding{ID: findingOf(module), Count: counts[module], LastSeen: at}
		require.NoError(t, w.options.Ledger.Publish(t.Context(), w.now, []ledger.SourceTotal{{Finding: f, Source: "log", State: ledger.Occurred}}))
	}
	status := func(module string) report.Status {
		records, err := w.options.Ledger.Findings(t.Context(), w.now, ledger.Filter{Prefix: findingOf(module), Closed: true})
		require.NoError(t, err)
		return records[0].Status
	}
	for _, module := range []string{"a", "b", "c"} {
		occur(module, w.now)
	}
	w.Squash(w.ship("a", "b", "c").Number)
	w.sync()
	occur("a", w.now)
	assert.Equal(t, report.New, status("a"), "it awaits deployment")

	w.decide("a", proposal.Deployed)
	deployed := w.now
	w.now = w.now.Add(time.Hour)
	occur("a", deployed.Add(-time.Millisecond))
	assert.Equal(t, report.Resolved, status("a"), "an old line was read late")
	occur("a", w.now)
	assert.Equal(t, report.Regressed, status("a"))

	w.sync()
	w.states("b=merged")
	occur("b", w.now)
	w.now = w.now.Add(w.options.Config.DeployGrace.Duration)
	occur("c", w.now)
	w.sync()
	w.states("b=deployed c=deployed")
	assert.Equal(t, report.Resolved, status("b"))
	assert.Equal(t, report.Regressed, status("c"), "it came back between the end of the grace period and the sync")
}
