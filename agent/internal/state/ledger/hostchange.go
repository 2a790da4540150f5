package ledger

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// clockSlack is the least difference between two clocks that is not put down to a slow answer.
const clockSlack = 5 * time.Second

// HostChange is what one host has just sent of one of a fleet's findings.
type HostChange struct {
	Totals []SourceTotal
	// Own is the finding's lifecycle in the host's own ledger.
	Own Lifecycle
	// Login is the host's, or empty if it may decide for the whole fleet.
	Login string
	// Joining is set until the host has once shared all that it has.
	Joining bool
	// Ahead is how far the fleet's clock is ahead of the host's.
	Ahead time.Duration
}

// AdvanceFromHost is [Advance] for a finding whose source totals a host has changed. It keeps the host's old findings
// from being notified as new: one that a joining host brings keeps its status, and one that is resolved on the host, or
// was last recorded there before a person resolved it in the fleet, neither reopens nor escalates.
func AdvanceFromHost(ctx context.Context, tx sqldb.Executor, id string, now time.Time, sent HostChange) error {
	adjust := func(l Lifecycle, t totals) Lifecycle { return sent.baseline(l, t, now) }
	return advanceFrom(ctx, tx, id, now, change{sourceTotals: sent.Totals, login: sent.Login}, adjust)
}

// baseline returns the lifecycle that the new totals are compared with, given the fleet's.
func (h HostChange) baseline(l Lifecycle, t totals, now time.Time) Lifecycle {
	over := h.Own.status == report.Resolved
	recordedAt := h.Own.recordedAt + h.Ahead.Truncate(clockSlack).Milliseconds()
	switch {
	case l.status == "" && (over || h.Joining):
		return h.Own
	case over, recordedAt < l.resolvedByHandAt():
		return l.including(t, now)
	case l.status != "" && h.Login != "":
		l.members = l.knownMembers().withLongKnown(decodeMembers(h.Own.members), h.Login).encode()
	}
	return l
}

// resolvedByHandAt returns when a person last resolved the finding, even if it has come back since, or else the least time.
func (l Lifecycle) resolvedByHandAt() int64 {
	var decision struct{ At time.Time }
	switch {
	case json.Unmarshal([]byte(l.resolution), &decision) != nil:
		return math.MinInt64
	case l.status == report.Resolved:
		return l.changedAt
	}
	return decision.At.UnixMilli()
}
