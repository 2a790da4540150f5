package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestLife(t *testing.T) {
	t.Parallel()
	// A step is a cycle. It publishes a source total unless state is empty, and then expects a status and a revision.
	type step struct {
		at       time.Duration
		state    ledger.State
		count    int64
		critical bool
		unread   bool
		want     report.Status
		revision int
	}
	lives := map[string][]step{
		"new for a day, resolved after a quiet week, regressed on return": {
			{state: ledger.Occurred, count: 2, want: report.New, revision: 1},
			{at: day - time.Second, want: report.New, revision: 1},
			{at: day, state: ledger.Occurred, count: 3, want: report.Ongoing, revision: 1},
			{at: 8*day - time.Second, state: ledger.Occurred, count: 3, want: report.Ongoing, revision: 1},
			{at: 8 * day, want: report.Resolved, revision: 1},
			{at: 9 * day, state: ledger.Occurred, count: 3, want: report.Resolved, revision: 1},
			{at: 9 * day, state: ledger.Occurred, count: 4, want: report.Regressed, revision: 2},
			{at: 10 * day, want: report.Ongoing, revision: 2},
		},
		"tenfold since the last mark": {
			{state: ledger.Occurred, count: 2, want: report.New, revision: 1},
			{state: ledger.Occurred, count: 19, want: report.New, revision: 1},
			{state: ledger.Occurred, count: 20, want: report.Escalating, revision: 2},
			{state: ledger.Occurred, count: 20, want: report.Escalating, revision: 2},
			{at: day, state: ledger.Occurred, count: 199, want: report.Ongoing, revision: 2},
			{at: day, state: ledger.Occurred, count: 200, want: report.Escalating, revision: 3},
		},
		"a severity that rises, not one that falls": {
			{state: ledger.Occurred, count: 1, want: report.New, revision: 1},
			{state: ledger.Occurred, count: 1, critical: true, want: report.Escalating, revision: 2},
			{at: day, state: ledger.Occurred, count: 1, want: report.Ongoing, revision: 2},
		},
		"a condition lasts until it ends": {
			{state: ledger.Live, count: 1, want: report.New, revision: 1},
			{at: 30 * day, want: report.Ongoing, revision: 1},
			{at: 30 * day, state: ledger.Ended, count: 1, want: report.Resolved, revision: 1},
			{at: 31 * day, state: ledger.Live, count: 2, want: report.Regressed, revision: 2},
		},
		"an unread source resolves nothing": {
			{state: ledger.Occurred, count: 1, want: report.New, revision: 1},
			{at: 30 * day, unread: true, want: report.Ongoing, revision: 1},
			{at: 30 * day, want: report.Resolved, revision: 1},
		},
		"withdrawn, it starts afresh": {
			{state: ledger.Occurred, count: 1, want: report.New, revision: 1},
			{at: 2 * day, state: ledger.Occurred},
			{at: 2 * day, state: ledger.Occurred, count: 1, want: report.New, revision: 1},
		},
	}
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		for name, steps := range lives {
			id := finding.ID(finding.LogError, name)
			for i, s := range steps {
				now, seen := t0.Add(s.at), saw(id, "log", s.count).In(s.state)
				if s.critical {
					seen.Finding.Severity = finding.Critical
				}
				if s.state != "" {
					publish(t, l, now, seen)
				}
				require.NoError(t, l.ResolveQuiet(ctx, now, 7*day, map[ledger.SourceID]bool{"log": s.unread}))
				got := append(must(l.Findings(ctx, now, ledger.Filter{Prefix: id, Closed: true}))(t), ledger.Record{})[0]
				assert.Equal(t, s.want, got.Status, "%s: step %d", name, i)
				assert.Equal(t, s.revision, got.Revision, "%s: step %d", name, i)
			}
		}
	})
}

func TestEndedConditionLendsOnlyItsCountAndStart(t *testing.T) {
	t.Parallel()
	early, late := time.Unix(100, 0), time.Unix(200, 0)
	merged, ended := ledger.Merge([]ledger.SourceTotal{
		{State: ledger.Ended, Finding: finding.Finding{Count: 2, Severity: finding.Critical, Title: redact.Const("then"), FirstSeen: early}},
		{State: ledger.Live, Finding: finding.Finding{Count: 1, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: late}},
	})
	assert.False(t, ended)
	assert.Equal(t, finding.Finding{Count: 3, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: early}, merged)
}

func TestOnlyAChangeOfStatusIsToldAsOne(t *testing.T) {
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		for i, want := range []bool{true, false} {
			now, total := t0.Add(time.Duration(i)*time.Second), saw("aa", "log", int64(1+i))
			publish(t, l, now, total)
			assert.Equal(t, want, must(l.ChangedStatus(ctx, now, []ledger.SourceTotal{total}))(t))
		}
	})
}
