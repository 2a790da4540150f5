package ledger

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// ongoingAfter is how long a finding stays new, escalating or regressed before it is ongoing.
	ongoingAfter = 24 * time.Hour
	// escalationFactor is the growth in count, since the last change of status, that makes a finding escalating.
	escalationFactor = 10
)

// totals sum up a finding's source totals.
type totals struct {
	count int64
	// severity is the worst of those that have not ended.
	severity finding.Severity
	// live counts the conditions that hold, and current the source totals that have not ended.
	live, current int64
	// arrivals holds the members of the source totals that have just changed.
	arrivals []arrival
}

// Lifecycle is a row of the findings table. The zero lifecycle is a finding not yet recorded. Times are Unix milliseconds.
type Lifecycle struct {
	// status is what it last changed to, at changedAt. Their columns are mark, marked_at and marked_count.
	status                   report.Status
	changedAt, countAtChange int64
	revision                 int
	severity                 finding.Severity
	count, live              int64
	recordedAt               int64
	resolution               string
	// members is the JSON of its Members.
	members string
	index
}

// Count is how often the finding has occurred.
func (l Lifecycle) Count() int64 { return l.count }

// next returns the lifecycle after its source totals have come to t. The same totals again change nothing.
func (l Lifecycle) next(t totals, now time.Time) Lifecycle {
	members := l.knownMembers()
	if l.status == report.Resolved && l.resolution != "" {
		members.close(l.changedAt)
	}
	news := members.add(t.arrivals, l.revision+1, now)
	inSession := slices.ContainsFunc(t.arrivals, func(a arrival) bool { return a.Session })
	var status report.Status
	switch {
	case t.current == 0:
		if l.status != report.Resolved {
			status = report.Resolved
		}
	case l.status == "":
		status = report.New
	case l.status == report.Resolved:
		// A condition that was resolved by hand may go on counting. Only one that starts is a return.
		if news && l.live == 0 || members.HasAfter(l.revision) || t.live > l.live || t.count > l.count && l.live == 0 {
			status = report.Regressed
		}
	case news, t.live > l.live && inSession, t.severity > l.severity || t.count >= escalationFactor*l.countAtChange:
		status = report.Escalating
	}
	if status != "" {
		l.status, l.changedAt, l.countAtChange = status, now.UnixMilli(), t.count
		if status != report.Resolved {
			l.revision++
		} else {
			l.resolution = ""
		}
	}
	if t.count > l.count || t.live != l.live {
		l.recordedAt = now.UnixMilli()
	}
	l.members = members.encode()
	l.severity, l.count, l.live = t.severity, t.count, t.live
	return l
}

// knownMembers decodes the members. A row from a release that kept none gets [Members.Before] set instead.
func (l Lifecycle) knownMembers() Members {
	if l.members != "" || l.status == "" {
		return decodeMembers(l.members)
	}
	if l.lastSeen > 0 {
		return Members{Before: l.lastSeen / 1000}
	}
	return Members{Before: l.recordedAt}
}

// including returns the lifecycle as if it had always had these totals, so that they cause no change of status.
func (l Lifecycle) including(t totals, now time.Time) Lifecycle {
	members := l.knownMembers()
	members.add(t.arrivals, 0, now)
	l.members = members.encode()
	l.countAtChange += max(t.count-l.count, 0)
	l.severity, l.count, l.live = t.severity, t.count, t.live
	return l
}

// statusAt returns the status as of now. Ongoing is never stored, so that the passing of a day writes nothing.
func (l Lifecycle) statusAt(now time.Time) report.Status {
	if l.status != report.Resolved && now.Sub(time.UnixMilli(l.changedAt)) >= ongoingAfter {
		return report.Ongoing
	}
	return l.status
}
