package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// The suite is an external test, since it imports packages that import this one.
var ValueID, MarkID = valueID, markID

func (m Members) CameAfter(id string, revision int) bool { return m.cameAfter(id, revision) }

func (s SourceTotal) In(state State) SourceTotal {
	s.State = state
	return s
}

func (s SourceTotal) Absorbing(ids ...string) SourceTotal {
	s.Absorbs = ids
	return s
}

func (s SourceTotal) With(change func(*finding.Finding)) SourceTotal {
	change(&s.Finding)
	return s
}

func TestAHostsClockIsComparedByTheFleets(t *testing.T) {
	now := time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
	resolved := Lifecycle{status: report.Resolved, changedAt: now.UnixMilli(), resolution: "{}", count: 1}
	own := Lifecycle{status: report.New, recordedAt: now.Add(-time.Minute).UnixMilli()}
	grown := totals{count: 2, current: 1}
	for ahead, want := range map[time.Duration]report.Status{0: report.Resolved, time.Hour: report.Regressed} {
		assert.Equal(t, want, HostChange{Own: own, Ahead: ahead}.baseline(resolved, grown, now).next(grown, now).status)
	}
}
