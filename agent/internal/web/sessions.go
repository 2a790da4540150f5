package web

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionsView struct {
	Trees    [][]view.Member
	Scope    render.Notes
	Verdict  string
	Paging   paging
	Words    string
	Choices  []choice
	Filtered bool
}

// sessionSearch picks root sessions. An empty field picks all.
type sessionSearch struct {
	query.SessionFilter
	// show is "needs" or "live", fault is a kind or "any", and health is a band.
	words, show, fault, health string
}

func (s sessionSearch) picker(ranked *view.View) func(finding.Session) bool {
	terms := query.ParseTerms(s.words)
	return func(root finding.Session) bool {
		faults := ranked.FaultsOf(root)
		isAsked := func(f report.Finding) bool { return s.fault == "any" || s.fault == string(f.Kind) }
		switch {
		case !s.Matches(root),
			s.show == "needs" && ranked.NeedOf(root) == nil,
			s.show == "live" && len(query.Live([]finding.Session{root}, ranked.Now)) == 0,
			s.fault != "" && !slices.ContainsFunc(faults, isAsked),
			s.health != "" && s.health != string(root.Health.Status),
			s.health == string(finding.Healthy) && ranked.Blocker(root) != nil:
			return false
		}
		return len(terms) == 0 || terms.In(sessionTexts(ranked.Trees.Members(root), faults)...)
	}
}

func sessionTexts(members []finding.Session, faults []report.Finding) (texts []string) {
	for _, s := range members {
		texts = append(texts, s.ID, view.SessionName(s), s.Title.String(), s.Requests.First.String(), s.Requests.Last.String(),
			s.Folder.String(), s.Activity.String(), s.Wait.Text.String())
	}
	for _, f := range faults {
		texts = append(texts, f.Label(), f.Title.String())
	}
	return texts
}

func (v *visit) sessions() error {
	if _, err := v.report(false); err != nil {
		return err
	}
	q, ranked := v.params, v.ranked
	search := sessionSearch{
		SessionFilter: q.sessionFilter(), words: q.text("q"), show: q.choice("show", []string{"needs", "live"}),
		fault: q.text("fault"), health: q.choice("health", finding.HealthStatusNames()),
	}
	list := ranked.Sessions(view.Selection{Matches: search.picker(ranked), All: true})
	roots := list.Roots()
	ranked.SortSessions(roots, q.choice("sort", []string{"recent", "fault", "health"}))
	page, p, err := pageOf(q, roots)
	if err != nil {
		return err
	}
	projects, kinds := []string{search.Project}, []string{search.fault}
	for _, s := range ranked.Trees.Roots {
		projects = append(projects, s.Project.String())
		for _, f := range ranked.FaultsOf(s) {
			kinds = append(kinds, string(f.Kind))
		}
	}
	choices := []choice{
		newChoice(q.values, "show", "Need", "All sessions", "needs=Need you", "live=Live"),
		newChoice(q.values, "fault", "Fault", "With or without a fault", "any=Any fault").with(distinct(kinds, "any")),
		newChoice(q.values, "health", "Health", "Any health", "healthy=Healthy", "warning=Under strain", "degraded=Degraded"),
		newChoice(q.values, "project", "Project", "Any project").with(distinct(projects)),
		newChoice(q.values, "agent", "Agent", "Any agent", agents...),
		newChoice(q.values, "state", "State", "Any state", sessionStates...),
		newChoice(q.values, "sort", "Order", "By need", "fault=By fault", "health=By health", "recent=Latest first"),
	}
	return v.show("Sessions", sessionsView{
		Trees: treesOf(ranked, page), Verdict: list.Title(), Paging: p, Words: search.words, Choices: choices, Filtered: search != sessionSearch{},
	})
}

func treesOf(ranked *view.View, roots []finding.Session) (trees [][]view.Member) {
	for _, root := range roots {
		trees = append(trees, ranked.Tree(root))
	}
	return trees
}
