package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestLife(t *testing.T) {
	const day = 24 * time.Hour
	// A step is a cycle. It publishes a sighting unless state is empty, and then expects a status and a revision.
	type step struct {
		at       time.Duration
		state    ledger.State
		count    int64
		critical bool
		unread   bool
		want     report.Status
		revision int
	}
	for name, steps := range map[string][]step{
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
	} {
		t.Run(name, func(t *testing.T) {
			r, err := redact.New(redact.Options{})
			require.NoError(t, err)
			l, err := ledger.Open(t.Context(), "", r)
			require.NoError(t, err)
			defer l.Close()
			source := ledger.IDOf("/app.log")
			for i, s := range steps {
				now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(s.at)
				f := finding.Finding{ID: finding.ID(finding.LogError), Severity: finding.Warning, Count: s.count}
				if s.critical {
					f.Severity = finding.Critical
				}
				if s.state != "" {
					require.NoError(t, l.Publish(t.Context(), now, []ledger.Sighting{{Finding: f, Source: source, State: s.state}}))
				}
				require.NoError(t, l.ResolveQuiet(t.Context(), now, 7*day, map[ledger.SourceID]bool{source: s.unread}))
				records, err := l.Findings(t.Context(), now, ledger.Filter{Closed: true})
				require.NoError(t, err)
				got := append(records, ledger.Record{})[0]
				assert.Equal(t, s.want, got.Status, "step %d", i)
				assert.Equal(t, s.revision, got.Revision, "step %d", i)
			}
		})
	}
}

func TestEndedConditionLendsOnlyItsCountAndStart(t *testing.T) {
	early, late := time.Unix(100, 0), time.Unix(200, 0)
	merged, ended := ledger.Merge([]ledger.Sighting{
		{State: ledger.Ended, Finding: finding.Finding{Count: 2, Severity: finding.Critical, Title: redact.Const("then"), FirstSeen: early}},
		{State: ledger.Live, Finding: finding.Finding{Count: 1, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: late}},
	})
	assert.False(t, ended)
	assert.Equal(t, finding.Finding{Count: 3, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: early}, merged)
}
