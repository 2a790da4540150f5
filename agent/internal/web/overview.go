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

// maxOverviewRows bounds each list of the served overview, which says how many more there are.
const maxOverviewRows = 8

type overviewView struct {
	*report.Report
	Doc                              render.Document
	Critical, Warning, Live, Pending int
	// CutOff says that the fleet could not be asked, for which the page has a banner.
	CutOff                bool
	Chart                 chart
	Needs                 []need
	Events                []triage.Incident
	Faults, Minor         rows
	MoreNeeds, MoreEvents int
}

// need is the entry of a session that needs a person, with what it links to.
type need struct {
	render.Entry
	Need triage.Need
}

// rows is a list of findings, with how many More were left out of it.
type rows struct {
	Rows []row
	More int
}

type row struct {
	report.Finding
	Place string
	Chart chart
}

func rowsOf(ranked *view.View, findings []report.Finding, limit int, w window) rows {
	list := rows{More: max(len(findings)-limit, 0)}
	for _, f := range findings[:len(findings)-list.More] {
		list.Rows = append(list.Rows, row{f, ranked.Place(f), w.chart(f)})
	}
	return list
}

// current leaves out closed findings, and history unless it is asked for.
func current(rep *report.Report, opt view.Options) []report.Finding {
	return slices.DeleteFunc(slices.Clone(rep.Findings), func(f report.Finding) bool { return !f.Open() || f.History && !opt.History })
}

func overviewOf(rep *report.Report, ranked *view.View, opt view.Options, limit int) overviewView {
	findings := current(rep, opt)
	w, events := windowOf(findings, rep.Now), ranked.Incidents
	o := overviewView{
		Report: rep, Doc: ranked.Report(), Live: len(query.Live(rep.Sessions, rep.Now)), Chart: w.chart(findings...),
		MoreNeeds: max(len(ranked.Needs)-limit, 0),
		Events:    events[:min(len(events), limit)], MoreEvents: max(len(events)-limit, 0),
		Faults: rowsOf(ranked, ranked.Faults, limit, w), Minor: rowsOf(ranked, ranked.Minor, limit, w),
	}
	o.CutOff = !rep.FleetStatus().Error.IsZero()
	for i, entry := range ranked.NeedEntries()[:len(ranked.Needs)-o.MoreNeeds] {
		o.Needs = append(o.Needs, need{entry, ranked.Needs[i]})
	}
	for class, n := range rep.Counts() {
		switch {
		case !class.Open() || class.History && !opt.History:
		case class.Severity == finding.Critical:
			o.Critical += n
		case class.Severity == finding.Warning:
			o.Warning += n
		}
	}
	for _, f := range rep.Fixes {
		if f.State == "pending" {
			o.Pending++
		}
	}
	return o
}

func (v *visit) overview() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	return v.show("Overview", overviewOf(rep, view.New(rep, v.rendering()), v.rendering(), maxOverviewRows))
}
