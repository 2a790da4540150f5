package web

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// overviewLimits bound the lists of an overview, which says how many more there are.
type overviewLimits struct{ needs, items, minor int }

var servedLimits = overviewLimits{needs: 5, items: 9, minor: 5}

type overviewView struct {
	*report.Report
	Doc   render.Document
	Tiles []tile
	// CutOff says that the fleet could not be asked, for which the page has a banner.
	CutOff bool
	Chart  chart
	// Needs come before Items, and LaterNeeds after them.
	Needs, LaterNeeds needs
	Items             []group
	Minor             rows
	// MoreItems counts those that were left out, and MoreCritical the critical among them. MoreLink leads to them.
	MoreItems, MoreCritical, MoreMinor int
	MoreLink                           string
}

// tile is a count, with the page that lists exactly what it counts.
type tile struct {
	Count      int
	Name, Link string
	Tone       render.Tone
}

// needs is a list of sessions that need a person, with how many More were left out of it.
type needs struct {
	Heading string
	Rows    []need
	More    int
}

// need is the entry of a session that needs a person, with what it links to.
type need struct {
	render.Entry
	Need triage.Need
}

// Acts reports whether the entry's command does more than to show what the page links to.
func (n need) Acts() bool {
	return len(n.Need.Findings) > 0 && (!n.Need.Findings[0].Command.IsZero() || n.Command.Line == n.Need.Command.String())
}

// current leaves out closed findings, and history unless it is asked for.
func current(rep *report.Report, opt view.Options) []report.Finding {
	return slices.DeleteFunc(slices.Clone(rep.Findings), func(f report.Finding) bool { return !f.Open() || f.History && !opt.History })
}

func overviewOf(rep *report.Report, ranked *view.View, opt view.Options, limit overviewLimits) overviewView {
	findings := current(rep, opt)
	w := windowOf(findings, rep.Now)
	o := overviewView{
		Report: rep, Doc: ranked.Report(), Chart: w.chart(findings...), CutOff: !rep.FleetStatus().Error.IsZero(),
		MoreMinor: max(len(ranked.Minor)-limit.minor, 0), MoreLink: "/findings?history=hide",
	}
	if opt.History {
		o.MoreLink = "/findings?status=open"
	}
	o.Tiles = tilesOf(rep, ranked, opt.History, o.MoreLink)
	o.Minor.Rows = rowsOf(ranked, ranked.Minor[:len(ranked.Minor)-o.MoreMinor], w)
	o.Needs.Heading, o.LaterNeeds.Heading = "Needs you", ranked.LaterNeedsHeading()
	for i, entry := range ranked.NeedEntries() {
		list := &o.Needs
		if i >= ranked.Leading() {
			list = &o.LaterNeeds
		}
		if len(list.Rows) < limit.needs {
			list.Rows = append(list.Rows, need{entry, ranked.Needs[i]})
		} else {
			list.More++
		}
	}
	items := ranked.WithRoomForNews(ranked.Items, limit.items)
	shown := min(len(items), limit.items)
	for _, item := range items[:shown] {
		if item.Incident != nil {
			o.Items = append(o.Items, incidentOf(ranked, *item.Incident, w))
		} else {
			o.Items = append(o.Items, group{rows: rows{Rows: rowsOf(ranked, item.Findings(), w)}})
		}
	}
	o.MoreItems = len(items) - shown + ranked.OmittedFaults(finding.Warning)
	o.MoreCritical = triage.Critical(items[shown:]) + ranked.OmittedFaults(finding.Critical)
	return o
}

// tilesOf counts what the lists of the page hold. list is the address of the open findings.
func tilesOf(rep *report.Report, ranked *view.View, history bool, list string) []tile {
	count := func(picks func(report.Class) bool) int {
		return rep.Counts().Sum(func(c report.Class) bool { return c.Open() && (history || !c.History) && picks(c) })
	}
	news := "/findings?status=new"
	if !history {
		news += "&history=hide"
	}
	return []tile{
		{count(func(c report.Class) bool { return c.Severity == finding.Critical }), "Critical findings", list + "&only=critical", render.Critical},
		{count(func(c report.Class) bool { return c.Severity == finding.Warning }), "Warnings", list + "&only=warning", render.Warning},
		{count(func(c report.Class) bool { return c.Status == report.New }), "New findings", news, ""},
		{len(ranked.Needs), "Sessions need you", "/sessions?show=needs", render.Warning},
		{len(query.Live(ranked.Trees.Roots, rep.Now)), "Live sessions", "/sessions?show=live", ""},
		{view.Pending(rep.Fixes), "Fixes to review", "/fixes?state=pending", render.Good},
	}
}

func (v *visit) overview() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	return v.show("Overview", overviewOf(rep, v.ranked, v.rendering(), servedLimits))
}
