package ledger_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestOneOfRacingMovesWins(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		must(l.Move(ctx, moveOf("p2", proposal.Pending, t0), fixing("aa")))(t)
		must(l.Move(ctx, moveOf("p1", proposal.Pending, t0.Add(time.Minute)), fixing("bb")))(t)
		ledgers, decided, later := []*ledger.Ledger{l, open(), open()}, errors.New("decided"), t0.Add(time.Hour)
		together(9, func(i int) {
			p, err := ledgers[i%len(ledgers)].Move(ctx, moveOf("p2", proposal.Approved, later), func(p *proposal.Proposal) error {
				if p.State != proposal.Pending {
					p.Base = "never stored"
					return decided
				}
				return nil
			})
			assert.True(t, err == nil || errors.Is(err, decided), err)
			assert.Equal(t, proposal.Approved, p.State)
		})
		assert.Equal(t, []report.Move{moveOf("p2", proposal.Pending, t0), moveOf("p2", proposal.Approved, later)}, must(l.Audit(ctx, "p2"))(t))
		all := must(l.Proposals(ctx))(t)
		require.Len(t, all, 2)
		assert.Equal(t, proposal.Proposal{ID: "p2", Finding: "aa", State: proposal.Approved, Created: t0, Changed: later}, all[0])
	})
}

func TestRacingAmendmentsAreAllKeptAndAddNoAuditLine(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		must(l.Move(ctx, moveOf("p1", proposal.Pending, t0), fixing("aa")))(t)
		ledgers := []*ledger.Ledger{l, open(), open()}
		together(9, func(i int) {
			assert.NoError(t, ledgers[i%len(ledgers)].Amend(ctx, "p1", func(p *proposal.Proposal) { p.Revision.Tries++ }))
		})
		assert.Equal(t, 9, must(l.Proposals(ctx))(t)[0].Revision.Tries)
		assert.Len(t, must(l.Audit(ctx, "p1"))(t), 1)
	})
}

func TestOnlyWhatOccursAfterADeploymentRegresses(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("aa", "s", 1), saw("bb", "s", 1))
		must(l.Move(ctx, moveOf("p1", proposal.Deployed, t0.Add(time.Hour)), fixing("aa")))(t)
		must(l.Move(ctx, moveOf("p2", proposal.Deployed, t0.Add(-time.Hour)), fixing("bb")))(t)
		publish(t, l, t0.Add(day), saw("aa", "s", 2))
		expect(t, l, "aa", "resolved r1 x2", "bb", "regressed r2 x1")
		publish(t, l, t0.Add(day), saw("aa", "s", 3).With(func(f *finding.Finding) { f.LastSeen = t0.Add(day) }))
		expect(t, l, "aa", "regressed r2 x3", "bb", "regressed r2 x1")
	})
}

func TestTheLanesOwnRecords(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		require.NoError(t, l.DelayFix(ctx, t0, time.Hour, "aa", "bb"))
		require.NoError(t, l.DelayFix(ctx, t0, day, "bb"))
		assert.Equal(t, map[string]bool{"aa": true, "bb": true}, must(l.DelayedFixes(ctx, t0))(t))
		assert.Equal(t, map[string]bool{"bb": true}, must(l.DelayedFixes(ctx, t0.Add(time.Hour)))(t))
		assert.Empty(t, must(l.DelayedFixes(ctx, t0.Add(-ledger.MaxFixDelay)))(t), "the clock was put back")

		var status struct{ Head string }
		require.NoError(t, l.FixStatus(ctx, &status))
		for _, head := range []string{"one", "two"} {
			require.NoError(t, l.SaveFixStatus(ctx, struct{ Head string }{head}))
			require.NoError(t, l.FixStatus(ctx, &status))
			assert.Equal(t, head, status.Head)
		}
	})
}

func TestTheFirstReleasesProposalsOpenWhole(t *testing.T) {
	t.Parallel()
	const (
		body = `{"id":"p1","finding":"aa","title":"Mend it","state":"pushed","approver":"ann","proof":{"verified":true,"lost":true,
			"incomplete":true,"sandbox":"bubblewrap","steps":[{"name":"tests","passed":true,"took":1500400000,"output":"ok"}],"flaky":["clock"]}}`
		audit  = `{"proposal":"p1","state":"approved","who":"ann","host":"web1","via":"page","reason":"fine","at":"2026-03-01T09:00:00Z"}`
		status = `{"branch":"fixes","pull_request":"url","number":3,"checks":"passing","synced_at":"2026-03-01T09:00:00Z"}`
	)
	at := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	proof := report.Proof{
		Verified: true, Lost: true, Incomplete: true, Sandbox: redact.Const("bubblewrap"), Flaky: []redact.Text{redact.Const("clock")},
		Steps: []report.Step{{Name: redact.Const("tests"), Passed: true, Seconds: 1.5, Output: redact.Const("ok")}},
	}
	approval := report.Move{
		Proposal: "p1", State: proposal.Approved, Via: redact.Const("page"),
		Decision: report.Decision{By: redact.Const("ann"), Host: redact.Const("web1"), Reason: redact.Const("fine"), At: at},
	}
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		require.NoError(t, sqldb.Apply(ctx, l.DB, "write old rows", []sqldb.Statement{
			sqldb.Stmt(`INSERT INTO proposals VALUES ('p1', 'aa', 'pushed', 1, 1, 1, $1)`, body),
			sqldb.Stmt(`INSERT INTO audit VALUES ('p1', 1, $1)`, audit),
			sqldb.Stmt(`INSERT INTO fix_status VALUES (1, $1)`, status),
		}))
		want := proposal.Proposal{ID: "p1", Finding: "aa", Title: redact.Const("Mend it"), State: proposal.Pushed, Approver: approval.By, Proof: proof}
		assert.Equal(t, []proposal.Proposal{want}, must(l.Proposals(ctx))(t))
		branch := report.Branch{Name: redact.Const("fixes"), PullRequest: redact.Const("url"), Checks: "passing", SyncedAt: &at}
		assert.Equal(t, branch, must(l.FixBranch(ctx))(t))

		must(l.Move(ctx, approval, func(*proposal.Proposal) error { return nil }))(t)
		assert.Equal(t, proof, must(l.Proposals(ctx))(t)[0].Proof, "after it was written again")
		assert.Equal(t, []report.Move{approval, approval}, must(l.Audit(ctx, "p1"))(t))
	})
}
