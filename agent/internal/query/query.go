// Package query answers every question about the state. It changes nothing and takes no lock, so it works while watch runs.
//
// Findings are read in one way: [Find] takes a [Query] and returns a [Page]. A report, a search, a digest and a
// notifier's news are all made from pages.
package query

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// ReportLimit bounds the log errors in a report, and apart from them the findings of all other kinds, so that noise
	// never crowds out a crash or a stuck session.
	ReportLimit = 2000
	// NoLimit is the [Query.Limit] that takes every finding.
	NoLimit = math.MaxInt32
	// HistoryAfter is how long all of a finding's sessions must have been inactive for it to be history.
	HistoryAfter = ledger.HistoryAfter
)

// Query selects, orders and limits findings. With only Now set, it takes the worst open ones.
type Query struct {
	// Now is the instant as of which statuses and history are judged.
	Now time.Time
	// Closed also takes muted and resolved findings.
	Closed bool
	// Sources, unless it is nil, limits findings, their counts and sessions to the sources with these keys.
	Sources map[string]bool
	// Host, unless it is empty, does the same for the hosts of a fleet that have this name.
	Host string

	// IDs holds prefixes of present or former ids. Each must name exactly one finding, open or not. If there are any,
	// the fields below are ignored.
	IDs []string
	// Filter takes the findings that fit it in any of their sources, and Rule those that fit it in all of them.
	Filter report.Filter
	Rule   ledger.Rule
	// OnlySeverity leaves out the findings that are worse than the Filter's severity, and NoHistory those that are history.
	OnlySeverity, NoHistory bool
	// Words are [Terms] that must all stand in what a finding shows, in any of its sources, or in its sessions' names.
	Words string
	// Status, unless it is empty, is one status, "open" or "all". It narrows the page, but not [Page.Counts].
	Status string

	// Order is "recent", "count", or else worst first.
	Order string
	// Offset and Limit choose the page. With a Limit of 0 it holds the findings within [ReportLimit].
	Offset, Limit int

	// changedSince leaves out the findings whose status last changed before it.
	changedSince time.Time
	// anyTotal, unless it is nil, takes only the findings that have a source total which it picks.
	anyTotal func(ledger.SourceTotal) bool
}

// Shows reports whether the query takes findings of this class's status.
func (q Query) Shows(c report.Class) bool {
	switch q.Status {
	case "":
		return q.Closed || c.Open()
	case "open":
		return c.Open()
	}
	return q.Status == "all" || q.Status == string(c.Status)
}

// indexFilter returns the part of the query that the ledger applies in SQL.
func (q Query) indexFilter() ledger.IndexFilter {
	filter := ledger.IndexFilter{Closed: q.Closed, SeenSince: q.Filter.Since, ChangedSince: q.changedSince}
	if q.Filter.Within > 0 {
		filter.SeenSince = later(filter.SeenSince, q.Now.Add(-q.Filter.Within))
	}
	return filter
}

// depth returns how many of each kind's worst findings can be on the page.
func (q Query) depth() int {
	if q.Limit == NoLimit || !q.worstFirst() {
		return NoLimit
	}
	return max(q.Offset+cmp.Or(q.Limit, ReportLimit), ReportLimit)
}

func (q Query) worstFirst() bool { return q.Order != "recent" && q.Order != "count" }

// sort puts rows in the query's order.
func (q Query) sort(rows []ledger.Row) {
	slices.SortFunc(rows, func(a, b ledger.Row) int {
		switch {
		case q.Order == "recent" && !a.LastSeen.Equal(b.LastSeen):
			return b.LastSeen.Compare(a.LastSeen)
		case q.Order == "count" && a.Count != b.Count:
			return cmp.Compare(b.Count, a.Count)
		}
		return a.Compare(b)
	})
}

// cut returns those of the sorted rows that are on the page.
func (q Query) cut(rows []ledger.Row) []ledger.Row {
	rows = rows[min(q.Offset, len(rows)):]
	if q.Limit > 0 {
		return rows[:min(q.Limit, len(rows))]
	}
	taken := map[bool]int{}
	return slices.DeleteFunc(rows, func(row ledger.Row) bool {
		isLogError := row.Kind == finding.LogError
		taken[isLogError]++
		return taken[isLogError] > ReportLimit
	})
}
