package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// incident is findings that are probably one event, with the likely first cause first.
type incident struct {
	members  []report.Finding
	timeline []finding.Moment
}

// incidentsOf joins a report's incidents to their findings, the worst and then the latest first.
func incidentsOf(rep *report.Report) (incidents []incident) {
	byID := make(map[string]report.Finding, len(rep.Findings))
	for _, f := range rep.Findings {
		byID[f.ID] = f
	}
	for _, linked := range slices.Backward(rep.Incidents) {
		in := incident{timeline: linked.Timeline}
		for _, id := range linked.Findings {
			if f, ok := byID[id]; ok {
				in.members = append(in.members, f)
			}
		}
		if len(in.members) > 1 {
			incidents = append(incidents, in)
		}
	}
	slices.SortStableFunc(incidents, func(a, b incident) int { return cmp.Compare(b.severity(), a.severity()) })
	return incidents
}

func (in incident) has(f report.Finding) bool {
	return slices.ContainsFunc(in.members, func(m report.Finding) bool { return m.ID == f.ID })
}

func (in incident) severity() finding.Severity {
	return slices.MinFunc(in.members, worstFirst).Severity
}

// link takes each incident's findings out of the other lists. A session that needs a person keeps its entry, which
// alone tells an incident that lies wholly in that session. One that asks nothing of anybody stays as its findings.
func (t *triage) link(incidents []incident) {
	// No finding is in two incidents, so the lists can be thinned once, at the end, and not once for each.
	faults, minor, told := idSet(t.faults), idSet(t.minor), map[string]bool{}
	for _, in := range incidents {
		within := slices.IndexFunc(t.needs, func(n need) bool { return t.confined(in, n) })
		needed := slices.ContainsFunc(t.needs, func(n need) bool { return slices.ContainsFunc(n.findings, in.has) })
		switch {
		case within >= 0:
			if t.needs[within].origin == "" {
				t.needs[within].origin = in.members[0].ID
			}
		case needed || in.meets(faults):
			t.incidents = append(t.incidents, in)
			maps.Copy(told, idSet(in.members))
		case !in.meets(minor):
			t.pastIncidents = append(t.pastIncidents, in)
		}
	}
	isTold := func(f report.Finding) bool { return told[f.ID] }
	t.faults, t.minor, t.history = slices.DeleteFunc(t.faults, isTold), slices.DeleteFunc(t.minor, isTold), slices.DeleteFunc(t.history, isTold)
}

func idSet(findings []report.Finding) map[string]bool {
	ids := make(map[string]bool, len(findings))
	for _, f := range findings {
		ids[f.ID] = true
	}
	return ids
}

func (in incident) meets(ids map[string]bool) bool {
	return slices.ContainsFunc(in.members, func(m report.Finding) bool { return ids[m.ID] })
}

// confined reports whether a session's entry names all of an incident, and no other session has a part in it.
func (t *triage) confined(in incident, n need) bool {
	named := incident{members: n.findings[:min(len(n.findings), 1+maxAlso)]}
	return !slices.ContainsFunc(in.members, func(f report.Finding) bool { return !named.has(f) || len(t.sessions.of(f.Sessions)) > 1 })
}

// toldIn returns the number of the incident whose entry tells a finding, or 0.
func (t *triage) toldIn(f report.Finding) int {
	return 1 + slices.IndexFunc(t.incidents, func(in incident) bool { return in.has(f) })
}

func (o outliner) incidentName(number int) string {
	if len(o.incidents) == 1 {
		return "the incident"
	}
	return fmt.Sprintf("incident %d", number)
}

func (o outliner) incidentCount() string {
	critical := 0
	for _, in := range o.incidents {
		if in.severity() == finding.Critical {
			critical++
		}
	}
	switch n := len(o.incidents); {
	case n == 0:
		return ""
	case critical == n:
		return counted(n, "critical incident") + "."
	case critical > 0:
		return fmt.Sprintf("%s, %d critical.", counted(n, "incident"), critical)
	default:
		return counted(n, "incident") + "."
	}
}

func (o outliner) incidentSection() section {
	s := section{heading: "Incidents"}
	for i, in := range o.incidents {
		e := o.incidentEntry(in)
		if len(o.incidents) > 1 {
			e.label = fmt.Sprint("INCIDENT ", i+1)
		}
		s.entries = append(s.entries, e)
	}
	return s
}

func (o outliner) incidentEntry(in incident) entry {
	cause := in.members[0]
	last := slices.MaxFunc(in.members, func(a, b report.Finding) int { return a.LastSeen.Compare(b.LastSeen) }).LastSeen
	e := entry{label: "INCIDENT", headline: "Likely first cause: " + flat(cause.Title), age: ago(o.now, last)}
	var lead string
	if where := cmp.Or(sessionNames(o.sessions.of(cause.Sessions), sessionName), sourceOnHost(cause)); where != "" {
		lead = "In " + where
	}
	cause.Analysis = nil
	e = o.described(e, cause, lead, o.fitted(cause))
	for _, f := range in.members[1:] {
		e.linked = append(e.linked, o.member(f))
	}
	// Within one source, the list of findings is already in the order of events.
	if slices.ContainsFunc(in.timeline, func(m finding.Moment) bool { return m.Path != in.timeline[0].Path }) {
		e.timeline = in.rows(firstMoments(in.timeline))
	}
	if i := slices.IndexFunc(in.members, func(f report.Finding) bool { return f.Analysis != nil }); i >= 0 {
		e.explanation = o.explanation(in.members[i])
	}
	return e
}

// member is the one line of a finding in an incident.
func (o outliner) member(f report.Finding) brief {
	b := o.brief(f)
	b.detail = joined(" ", newsLine(f), fixPointer(o.rep, f))
	if f.Severity == finding.Critical {
		b.label += ", critical"
	}
	if f.Status == report.Escalating || f.Status == report.Regressed {
		b.label += ", " + string(f.Status)
	}
	return b
}

// incidentAround returns a finding's incident in full, for show.
func incidentAround(rep *report.Report, f report.Finding, opt Options) (e entry, ok bool) {
	incidents := incidentsOf(rep)
	i := slices.IndexFunc(incidents, func(in incident) bool { return in.has(f) })
	if i < 0 {
		return e, false
	}
	o := outlinerOf(rep, opt)
	for n, member := range incidents[i].members {
		b := o.member(member)
		if n == 0 {
			b.detail = joined(" ", "This is the likely first cause.", b.detail)
		}
		e.linked = append(e.linked, b)
	}
	e.timeline = incidents[i].rows(incidents[i].timeline)
	return e, true
}
