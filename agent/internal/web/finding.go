package web

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxSourceShares bounds the sources whose counts a finding's page gives.
const maxSourceShares = 50

type findingView struct {
	row
	Scope, Facts render.Notes
	FirstStep    render.Command
	Roots        []finding.Session
	// Only is the session to whose share the finding is narrowed, if any.
	Only *finding.Session
	// Fixes holds all that were proposed for it, the newest first.
	Fixes    []report.Fix
	Incident *group
	Newest   []finding.Evidence
	Stack    []traceRun
	Sources  []query.SourceShare
	// Values holds the slots that Sources does not stand for.
	Values      []finding.Slot
	MoreSources int
}

// traceRun is one line of a trace, with its source if that is known, or else a run of a library's frames.
type traceRun struct {
	Lines   []finding.TraceLine
	Library bool
	Source  locate.Snippet
}

// stackOf folds each run of a library's frames, unless the trace has nothing else.
func stackOf(trace *finding.Trace, sources map[finding.Location]locate.Snippet) (runs []traceRun) {
	folds := slices.ContainsFunc(trace.Frames(), func(f finding.Frame) bool { return f.InApp })
	for _, line := range trace.Lines() {
		run := traceRun{Lines: []finding.TraceLine{line}, Library: folds && line.Library}
		if line.Frame != nil {
			run.Source = sources[line.Frame.Location]
			run.Library = run.Library && run.Source.Lines == nil
			delete(sources, line.Frame.Location) // a recursion shows it once
		}
		if last := len(runs) - 1; run.Library && last >= 0 && runs[last].Library {
			runs[last].Lines = append(runs[last].Lines, line)
		} else {
			runs = append(runs, run)
		}
	}
	return runs
}

// findingOf leaves Scope and Incident empty, since a whole report shows them elsewhere.
func findingOf(ranked *view.View, d query.Detail) findingView {
	f := d.Finding
	body := findingView{
		row:   rowsOf(ranked, []report.Finding{f}, windowOf([]report.Finding{f}, ranked.Now))[0],
		Facts: ranked.FindingFacts(f), FirstStep: ranked.Command(f), Roots: ranked.Trees.RootsOf(f),
		Newest: d.Newest, Stack: stackOf(f.Trace, nil), MoreSources: max(len(d.Sources)-maxSourceShares, 0),
	}
	body.Sources = d.Sources[:len(d.Sources)-body.MoreSources]
	for _, slot := range f.Slots {
		if slot.Name != finding.SourceSlot || d.Sources == nil {
			slot.Values = slot.Latest()
			slices.SortStableFunc(slot.Values, func(a, b finding.Value) int { return cmp.Compare(b.Count, a.Count) })
			body.Values = append(body.Values, slot)
		}
	}
	if proposed := ranked.FixOf(f); proposed != nil {
		body.Fixes = []report.Fix{*proposed}
	}
	return body
}

func (f *findingView) addIncident(ranked *view.View) {
	if in := ranked.IncidentOf(f.Finding); in != nil {
		f.Incident = new(incidentOf(ranked, *in, windowOf(in.Findings, ranked.Now)))
	}
}

// finding takes ?session=, which narrows it to the share of that session's tree.
func (v *visit) finding() error {
	if _, err := v.report(false); err != nil {
		return err
	}
	var tree []finding.Session
	only, narrowed := v.ranked.Trees.ByID[v.params.text("session")]
	if narrowed {
		only = v.ranked.Trees.Root(only)
		tree = v.ranked.Trees.Members(only)
	}
	detail, err := v.reader.Detail(v.r.Context(), v.now(), v.host, v.r.PathValue("id"), tree)
	if err != nil {
		return err
	}
	narrowed = slices.ContainsFunc(tree, func(s finding.Session) bool { return slices.Contains(detail.Sessions, s.ID) })
	if narrowed {
		detail.Finding = v.ranked.InTree(detail.Finding, only)
	}
	body, setup := findingOf(v.ranked, detail), v.Setup()
	body.addIncident(v.ranked)
	body.Stack = stackOf(detail.Trace, fix.Snippets(setup.Config.Lanes(), v.StateDir, setup.Redactor, detail.Finding.Finding))
	if narrowed && detail.Shared {
		body.Only = &only
	}
	// A host that is cut off from its fleet knows no fixes, and has a banner that says so.
	if list, err := fix.List(v.r.Context(), v.reader.State(), v.now()); err == nil {
		body.Fixes = slices.DeleteFunc(list.Fixes, func(f report.Fix) bool { return f.Finding != detail.ID })
		slices.Reverse(body.Fixes)
	} else if v.reader.Authority(v.r.Context()) == nil {
		return err
	}
	return v.show(phrase.Line(detail.Title), body)
}
