package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestLife(t *testing.T) {
	// A step is a cycle. It publishes a source total unless state is empty, and then expects a status and a revision.
	type step struct {
		at       time.Duration
		state    State
		count    int64
		critical bool
		unread   bool
		want     report.Status
		revision int
	}
	lives := map[string][]step{
		"new for a day, resolved after a quiet week, regressed on return": {
			{state: Occurred, count: 2, want: report.New, revision: 1},
			{at: day - time.Second, want: report.New, revision: 1},
			{at: day, state: Occurred, count: 3, want: report.Ongoing, revision: 1},
			{at: 8*day - time.Second, state: Occurred, count: 3, want: report.Ongoing, revision: 1},
			{at: 8 * day, want: report.Resolved, revision: 1},
			{at: 9 * day, state: Occurred, count: 3, want: report.Resolved, revision: 1},
			{at: 9 * day, state: Occurred, count: 4, want: report.Regressed, revision: 2},
			{at: 10 * day, want: report.Ongoing, revision: 2},
		},
		"tenfold since the last mark": {
			{state: Occurred, count: 2, want: report.New, revision: 1},
			{state: Occurred, count: 19, want: report.New, revision: 1},
			{state: Occurred, count: 20, want: report.Escalating, revision: 2},
			{state: Occurred, count: 20, want: report.Escalating, revision: 2},
			{at: day, state: Occurred, count: 199, want: report.Ongoing, revision: 2},
			{at: day, state: Occurred, count: 200, want: report.Escalating, revision: 3},
		},
		"a severity that rises, not one that falls": {
			{state: Occurred, count: 1, want: report.New, revision: 1},
			{state: Occurred, count: 1, critical: true, want: report.Escalating, revision: 2},
			{at: day, state: Occurred, count: 1, want: report.Ongoing, revision: 2},
		},
		"a condition lasts until it ends": {
			{state: Live, count: 1, want: report.New, revision: 1},
			{at: 30 * day, want: report.Ongoing, revision: 1},
			{at: 30 * day, state: Ended, count: 1, want: report.Resolved, revision: 1},
			{at: 31 * day, state: Live, count: 2, want: report.Regressed, revision: 2},
		},
		"an unread source resolves nothing": {
			{state: Occurred, count: 1, want: report.New, revision: 1},
			{at: 30 * day, unread: true, want: report.Ongoing, revision: 1},
			{at: 30 * day, want: report.Resolved, revision: 1},
		},
		"withdrawn, it starts afresh": {
			{state: Occurred, count: 1, want: report.New, revision: 1},
			{at: 2 * day, state: Occurred},
			{at: 2 * day, state: Occurred, count: 1, want: report.New, revision: 1},
		},
	}
	onBoth(t, func(t *testing.T, l *Ledger, _ opener) {
		for name, steps := range lives {
			id := finding.ID(finding.LogError, name)
			for i, s := range steps {
				now, seen := t0.Add(s.at), saw(id, "log", s.count).in(s.state)
				if s.critical {
					seen.Finding.Severity = finding.Critical
				}
				if s.state != "" {
					publish(t, l, now, seen)
				}
				require.NoError(t, l.ResolveQuiet(ctx, now, 7*day, map[SourceID]bool{"log": s.unread}))
				got := append(must(l.Findings(ctx, now, Filter{Prefix: id, Closed: true}))(t), Record{})[0]
				assert.Equal(t, s.want, got.Status, "%s: step %d", name, i)
				assert.Equal(t, s.revision, got.Revision, "%s: step %d", name, i)
			}
		}
	})
}

func TestEndedConditionLendsOnlyItsCountAndStart(t *testing.T) {
	early, late := time.Unix(100, 0), time.Unix(200, 0)
	merged, ended := Merge([]SourceTotal{
		{State: Ended, Finding: finding.Finding{Count: 2, Severity: finding.Critical, Title: redact.Const("then"), FirstSeen: early}},
		{State: Live, Finding: finding.Finding{Count: 1, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: late}},
	})
	assert.False(t, ended)
	assert.Equal(t, finding.Finding{Count: 3, Severity: finding.Warning, Title: redact.Const("now"), FirstSeen: early}, merged)
}
