package triage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxKeyMoments bounds [Incident.KeyMoments].
const maxKeyMoments = 6

// Incident is two or more findings that are probably one event, with the likely first cause first.
type Incident struct {
	Findings []report.Finding
	Timeline []finding.Moment
}

// incidentsOf joins a report's incidents to their findings.
func incidentsOf(rep *report.Report) (incidents []Incident) {
	position := make(map[string]int, len(rep.Findings))
	for i := range rep.Findings {
		position[rep.Findings[i].ID] = i
	}
	for _, linked := range rep.Incidents {
		in := Incident{Timeline: linked.Timeline}
		for _, id := range linked.Findings {
			if i, ok := position[id]; ok {
				in.Findings = append(in.Findings, rep.Findings[i])
			}
		}
		if len(in.Findings) > 1 {
			incidents = append(incidents, in)
		}
	}
	return incidents
}

// Has reports whether a finding is part of the incident.
func (in Incident) Has(f report.Finding) bool {
	return slices.ContainsFunc(in.Findings, func(m report.Finding) bool { return m.ID == f.ID })
}

// Severity is that of the incident's worst finding.
func (in Incident) Severity() finding.Severity {
	return slices.MinFunc(in.Findings, worstFirst).Severity
}

// Lead returns the index of the finding that heads the incident: its likely first cause, unless another is worse.
func (in Incident) Lead() int {
	worst := in.Severity()
	return slices.IndexFunc(in.Findings, func(f report.Finding) bool { return f.Severity == worst })
}

// KeyMoments returns each finding's first moment. If those are too many, each source's first is preferred.
func (in Incident) KeyMoments() (kept []finding.Moment) {
	chosen, findings, sources := map[int]bool{}, map[string]bool{}, map[string]bool{}
	for _, anySource := range []bool{false, true} {
		for i, m := range in.Timeline {
			if len(chosen) < maxKeyMoments && !findings[m.Finding] && (anySource || !sources[m.Path.String()]) {
				chosen[i], findings[m.Finding], sources[m.Path.String()] = true, true, true
			}
		}
	}
	for i, m := range in.Timeline {
		if chosen[i] {
			kept = append(kept, m)
		}
	}
	return kept
}

// IncidentOf returns the incident that a finding is part of, whether or not a report lists it, or nil.
func (t *Triage) IncidentOf(f report.Finding) *Incident {
	for i, in := range t.allIncidents {
		if in.Has(f) {
			return &t.allIncidents[i]
		}
	}
	return nil
}

// placeIncidents decides where each incident is shown. One that lies wholly in a session that needs a person stays in
// that session's entry, and one that asks nothing of anybody stays as its separate findings.
func (t *Triage) placeIncidents() {
	// No finding is in two incidents, so the lists can be thinned once, at the end.
	faults, minor, listed := idSet(t.Faults), idSet(t.Minor), map[string]bool{}
	for _, in := range t.allIncidents {
		within := slices.IndexFunc(t.Needs, func(n Need) bool { return t.confined(in, n) })
		needed := slices.ContainsFunc(t.Needs, func(n Need) bool { return slices.ContainsFunc(n.Findings, in.Has) })
		switch {
		case within >= 0:
			t.Needs[within].FirstCause = cmp.Or(t.Needs[within].FirstCause, in.Findings[0].ID)
		case needed || in.hasAny(faults):
			t.Incidents = append(t.Incidents, in)
			maps.Copy(listed, idSet(in.Findings))
		case !in.hasAny(minor):
			t.PastIncidents = append(t.PastIncidents, in)
		}
	}
	isListed := func(f report.Finding) bool { return listed[f.ID] }
	t.Faults = slices.DeleteFunc(t.Faults, isListed)
	t.Minor = slices.DeleteFunc(t.Minor, isListed)
	t.History = slices.DeleteFunc(t.History, isListed)
}

// LoneHistory returns the findings of History that are part of no past incident.
func (t *Triage) LoneHistory() []report.Finding {
	linked := map[string]bool{}
	for _, in := range t.PastIncidents {
		maps.Copy(linked, idSet(in.Findings))
	}
	return slices.DeleteFunc(slices.Clone(t.History), func(f report.Finding) bool { return linked[f.ID] })
}

func idSet(findings []report.Finding) map[string]bool {
	ids := make(map[string]bool, len(findings))
	for _, f := range findings {
		ids[f.ID] = true
	}
	return ids
}

func (in Incident) hasAny(ids map[string]bool) bool {
	return slices.ContainsFunc(in.Findings, func(f report.Finding) bool { return ids[f.ID] })
}

// confined reports whether a session's entry names all of an incident, and no other session has a part in it.
func (t *Triage) confined(in Incident, n Need) bool {
	named := Incident{Findings: n.Findings[:min(len(n.Findings), MaxNamed)]}
	return !slices.ContainsFunc(in.Findings, func(f report.Finding) bool { return !named.Has(f) || len(t.Trees.RootsOf(f)) > 1 })
}
