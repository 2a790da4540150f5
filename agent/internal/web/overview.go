package web

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxOverviewRows bounds each list of the served overview, which says how many more there are.
const maxOverviewRows = 8

type overviewView struct {
	*report.Report
	Verdict                          string
	Critical, Warning, Live, Pending int
	// CutOff says that the fleet could not be asked, for which the page has a banner.
	CutOff                bool
	Chart                 chart
	Needs                 []render.Card
	Events                []render.Incident
	Faults, Minor         rows
	MoreNeeds, MoreEvents int
	Notes                 []render.Note
	Closing               []string
}

// rows is a list of findings, with how many More were left out of it.
type rows struct {
	Rows []row
	More int
}

type row struct {
	report.Finding
	Chart chart
}

func rowsOf(findings []report.Finding, limit int, w window) rows {
	list := rows{More: max(len(findings)-limit, 0)}
	for _, f := range findings[:len(findings)-list.More] {
		list.Rows = append(list.Rows, row{f, w.chart(f)})
	}
	return list
}

// current leaves out closed findings, and history unless it is asked for.
func current(rep *report.Report, opt render.Options) []report.Finding {
	return slices.DeleteFunc(slices.Clone(rep.Findings), func(f report.Finding) bool { return !f.Open() || f.History && !opt.History })
}

func overviewOf(rep *report.Report, say render.Presenter, opt render.Options, limit int) overviewView {
	findings := current(rep, opt)
	w, needs, events := windowOf(findings, rep.Now), say.Needs(), say.Incidents()
	o := overviewView{
		Report: rep, Verdict: say.Verdict(), Live: len(query.Live(rep.Sessions, rep.Now)), Chart: w.chart(findings...),
		Needs: needs[:min(len(needs), limit)], MoreNeeds: max(len(needs)-limit, 0),
		Events: events[:min(len(events), limit)], MoreEvents: max(len(events)-limit, 0),
		Faults: rowsOf(say.Faults(), limit, w), Minor: rowsOf(say.Minor(), limit, w),
	}
	o.CutOff = rep.Fleet != nil && !rep.Fleet.Error.IsZero()
	o.Notes, o.Closing = say.Footer()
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
	rep, say, err := v.report(false)
	if err != nil {
		return err
	}
	return v.show(screen{Template: "overview", Title: "Overview", Say: say, Body: overviewOf(rep, say, v.Render, maxOverviewRows)})
}
