package web

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// rows is a list of findings. Selectable gives each a box to tick.
type rows struct {
	Rows       []row
	Selectable bool
}

type row struct {
	report.Finding
	Place string
	Chart chart
	// Role is its part in an incident, if it is shown in one.
	Role string
}

func rowsOf(ranked *view.View, findings []report.Finding, w window) (list []row) {
	for _, f := range findings {
		list = append(list, row{Finding: f, Place: ranked.Place(f), Chart: w.chart(f)})
	}
	return list
}

// group is the rows of one finding, or of an incident with its Timeline.
type group struct {
	rows
	Incident bool
	Timeline []finding.Moment
	Analysis *report.Analysis
}

func incidentOf(ranked *view.View, in triage.Incident, w window) group {
	g := group{rows: rows{Rows: rowsOf(ranked, in.Findings, w)}, Incident: true, Timeline: in.Timeline}
	for i := range g.Rows {
		g.Rows[i].Role = "linked"
	}
	g.Rows[0].Role = "likely first cause"
	lead := g.Rows[in.Lead()]
	g.Rows = slices.Insert(slices.Delete(g.Rows, in.Lead(), in.Lead()+1), 0, lead)
	if i := slices.IndexFunc(in.Findings, func(f report.Finding) bool { return f.Analysis != nil }); i >= 0 {
		g.Analysis = in.Findings[i].Analysis
	}
	return g
}
