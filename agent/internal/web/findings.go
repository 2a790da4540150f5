package web

import (
	"cmp"
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
)

type statusTab struct {
	tab
	Count int
}

type findingsView struct {
	rows
	Paging   paging
	Search   query.Query
	Statuses []statusTab
	Choices  []choice
	// Rules is empty but on the tab of muted findings.
	Rules    []query.Rule
	Filtered bool
	// Scanned says that a cycle has run, here or on a host of the fleet.
	Scanned bool
}

// Offers reports whether the list may hold findings of this status, which may be "open".
func (f findingsView) Offers(status string) bool {
	shown := f.Search.Status
	return shown == "all" || shown == status || status == "open" && shown != "muted" && shown != "resolved"
}

// listSearch is the routes' search, with the parameters that only the page has.
func (q *params) listSearch() query.Query {
	search := q.search()
	if only := q.choice("only", severities); only != "" {
		search.OnlySeverity = search.Filter.Severity.UnmarshalText([]byte(only)) == nil
	}
	search.NoHistory = q.choice("history", []string{"hide"}) != ""
	return search
}

func (v *visit) findings() error {
	q := v.params
	search := q.listSearch()
	search.Host = v.host
	found, p, err := v.search(v.r.Context(), v.reader, q, search)
	if err != nil {
		return err
	}
	rep, page := found.Report, found.Page
	v.ranked = view.New(rep, v.rendering())
	body := findingsView{
		rows: rows{Rows: rowsOf(v.ranked, page, windowOf(page, rep.Now)), Selectable: true}, Paging: p, Search: search,
		Scanned:  rep.LastCycle != nil || len(rep.FleetStatus().Hosts) > 0,
		Filtered: search.Words != "" || search.Filter != report.Filter{} || search.OnlySeverity || search.NoHistory,
		Choices: []choice{
			newChoice(q.values, "only", "Severity", "Any severity", "critical=Critical", "warning=Warning", "info=Info"),
			newChoice(q.values, "kind", "Kind", "Any kind").with(kindsOf(rep, search.Filter.Kind)),
			newChoice(q.values, "history", "History", "With history", "hide=Without history"),
			newChoice(q.values, "sort", "Order", "Most urgent first", "recent=Latest first", "count=Most frequent first"),
		},
	}
	if q.values.Get("severity") != "" { // the routes take it too, and a filter must not be hidden
		body.Choices = append(body.Choices, newChoice(q.values, "severity", "Least severity", "No least severity",
			"info=At least info", "warning=At least warning", "critical=At least critical"))
	}
	if search.Status == string(report.Muted) {
		body.Rules = found.Rules
	}
	for _, status := range statuses {
		if current := status == cmp.Or(search.Status, "open"); current || status != string(report.Ongoing) { // which is most of the open ones
			body.Statuses = append(body.Statuses, statusTab{tab{status, q.with("status", status), current}, found.Count(status)})
		}
	}
	return v.show("Findings", body)
}

// search returns the page of findings that a request asks for.
func (s *server) search(ctx context.Context, d *query.Reader, q *params, search query.Query) (query.Found, paging, error) {
	offset, limit, err := q.window()
	if err != nil {
		return query.Found{}, paging{}, err
	}
	search.Now = s.now()
	search.Offset, search.Limit = offset, limit
	found, err := d.Search(ctx, search)
	return found, q.paging(offset, limit, found.Count(search.Status)), err
}

// kindsOf returns the kinds that there are findings of, and the one that is asked for.
func kindsOf(rep *report.Report, asked string) []string {
	kinds := []string{asked}
	for class := range rep.Counts() {
		kinds = append(kinds, string(class.Kind))
	}
	return distinct(kinds)
}
