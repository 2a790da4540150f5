package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// muteTerms are how long the page can mute for. 0 is until unmuted.
var muteTerms = map[string]time.Duration{"1h": time.Hour, "1d": 24 * time.Hour, "7d": 7 * 24 * time.Hour, "30d": 30 * 24 * time.Hour, "": 0}

// choice is a select of a filter form. Any is the wording of no choice.
type choice struct {
	Name, Label, Any, Value string
	Values                  []string
}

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
	Filtered bool
	// Scanned says that a cycle has run, here or on a host of the fleet.
	Scanned bool
}

func (v *visit) findings() error {
	q := v.params
	search := q.search()
	search.Host = v.host
	found, p, err := v.search(v.r.Context(), v.reader, q, search)
	if err != nil {
		return err
	}
	rep, page := found.Report, found.Page
	body := findingsView{
		rows: rowsOf(view.New(rep, v.rendering()), page, len(page), windowOf(page, rep.Now)), Paging: p, Search: search, Scanned: rep.LastCycle != nil || len(rep.FleetStatus().Hosts) > 0,
		Filtered: search.Words != "" || search.Filter.Kind != "" || search.Filter.Severity > 0,
		Choices: []choice{
			{"severity", "Severity, at least", "Any severity", q.values.Get("severity"), severities[1:]},
			{"kind", "Kind", "Any kind", search.Filter.Kind, kindsOf(rep, search.Filter.Kind)},
			{"sort", "Order", "Worst first", search.Order, orders[1:]},
		},
	}
	for _, status := range []string{"open", "new", "escalating", "regressed", "muted", "resolved", "all"} {
		body.Statuses = append(body.Statuses, statusTab{tab{status, q.with("status", status), status == cmp.Or(search.Status, "open")}, found.Count(status)})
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
	slices.Sort(kinds)
	return slices.DeleteFunc(slices.Compact(kinds), func(kind string) bool { return kind == "" })
}

type findingView struct {
	row
	Scope, Facts render.Notes
	FirstStep    render.Command
	Roots        []finding.Session
	Proposal     *report.Fix
	Incident     *triage.Incident
}

// findingOf leaves Scope and Incident empty, since a whole report shows them elsewhere.
func findingOf(ranked *view.View, f report.Finding) findingView {
	return findingView{
		row:       row{f, ranked.Place(f), windowOf([]report.Finding{f}, ranked.Now).chart(f)},
		Facts:     ranked.FindingFacts(f),
		FirstStep: ranked.Command(f),
		Roots:     ranked.Trees.RootsOf(f),
		Proposal:  ranked.FixOf(f),
	}
}

func (v *visit) finding() error {
	f, err := v.reader.FindingOn(v.r.Context(), v.now(), v.host, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	ranked := view.New(rep, v.rendering())
	body := findingOf(ranked, f)
	body.Incident = ranked.IncidentOf(f)
	return v.show(phrase.Line(f.Title), body)
}

// decider is who a decision on the page is recorded under. The token names no person.
const decider = "the token's holder"

func (v *visit) decideFinding() error {
	actions := map[string]struct {
		act    func(context.Context, *query.Reader, decide.Order) (decide.Outcome, error)
		notice string
	}{
		"mute":    {decide.Mute, "Muted. It goes on being counted."},
		"unmute":  {decide.Unmute, "Unmuted."},
		"resolve": {decide.Resolve, "Resolved. If it occurs again, it comes back as regressed."},
	}
	form, id := v.r.PostForm, v.r.PathValue("id")
	action, known := actions[form.Get("action")]
	term, knownTerm := muteTerms[form.Get("for")]
	if !known || !knownTerm {
		return refusal{http.StatusBadRequest, "That is no decision that this page offers, so nothing was changed."}
	}
	order := decide.Order{IDs: []string{id}, For: term, By: decider + ", on the page", Reason: form.Get("reason"), Now: v.now()}
	out, err := action.act(v.r.Context(), v.reader, order)
	if err != nil {
		return err
	}
	if len(out.Changed) == 0 {
		action.notice = "It is as it was: that had been done already, or a mute rule covers it."
	}
	if v.inFleet() && len(out.Changed) > 0 {
		action.notice += " That holds for every host."
	}
	return v.done(withHost("/findings/"+url.PathEscape(id), v.host), action.notice)
}
