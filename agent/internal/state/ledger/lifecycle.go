package ledger

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// markLasts is how long a finding stays new, escalating or regressed before it is ongoing.
	markLasts = 24 * time.Hour
	// escalationFactor is the growth in count, since the last mark, that makes a finding escalating.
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

// lifecycle is a row of the findings table. The zero lifecycle is a finding not yet recorded. Times are Unix milliseconds.
type lifecycle struct {
	mark                  report.Status
	markedAt, markedCount int64
	revision              int
	severity              finding.Severity
	count, live           int64
	recordedAt            int64
	resolution            string
	// members is the JSON of its Members.
	members string
	index
}

// next returns the lifecycle after its source totals have come to t. The same totals again change nothing.
func (l lifecycle) next(t totals, now time.Time) lifecycle {
	members := l.knownMembers()
	if l.mark == report.Resolved && l.resolution != "" {
		members.close(l.markedAt)
	}
	news := members.add(t.arrivals, l.revision+1, now)
	inSession := slices.ContainsFunc(t.arrivals, func(a arrival) bool { return a.Session })
	var mark report.Status
	switch {
	case t.current == 0:
		if l.mark != report.Resolved {
			mark = report.Resolved
		}
	case l.mark == "":
		mark = report.New
	case l.mark == report.Resolved:
		// A condition that was resolved by hand may go on counting. Only one that starts is a return.
		if news && l.live == 0 || members.HasAfter(l.revision) || t.live > l.live || t.count > l.count && l.live == 0 {
			mark = report.Regressed
		}
	case news, t.live > l.live && inSession, t.severity > l.severity || t.count >= escalationFactor*l.markedCount:
		mark = report.Escalating
	}
	if mark != "" {
		l.mark, l.markedAt, l.markedCount = mark, now.UnixMilli(), t.count
		if mark != report.Resolved {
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

// knownMembers dates a finding that an earlier release recorded, so that what it had then is no news.
func (l lifecycle) knownMembers() Members {
	if l.members != "" || l.mark == "" {
		return decodeMembers(l.members)
	}
	if l.lastSeen > 0 {
		return Members{Before: l.lastSeen / 1000}
	}
	return Members{Before: l.recordedAt}
}

// including returns the lifecycle that has long had these totals, so that coming to them is no turn.
func (l lifecycle) including(t totals, now time.Time) lifecycle {
	members := l.knownMembers()
	members.add(t.arrivals, 0, now)
	l.members = members.encode()
	l.markedCount += max(t.count-l.count, 0)
	l.severity, l.count, l.live = t.severity, t.count, t.live
	return l
}

// status is worked out on reading, so that a day's passing writes nothing.
func (l lifecycle) status(now time.Time) report.Status {
	if l.mark != report.Resolved && now.Sub(time.UnixMilli(l.markedAt)) >= markLasts {
		return report.Ongoing
	}
	return l.mark
}
