package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxAlso bounds the further findings that a session's entry names.
const maxAlso = 3

// needEntry is about a session's worst finding, and names the others.
func (o outliner) needEntry(n need) entry {
	e := entry{label: "WAITING", headline: sessionName(n.Session), age: ago(o.now, n.LastActive)}
	if len(n.findings) == 0 {
		e.lines, e.command = []string{waiting(n.Session)}, o.own("sessions", o.sessionID(n.Session))
		return e
	}
	f, others := n.findings[0], n.findings[1:]
	command := o.fitted(f)
	if f.Command.IsZero() && resumable(n) {
		command = flat(n.Command)
	}
	e.label, e.age = f.Label(), cmp.Or(ago(o.now, f.LastSeen), e.age)
	if len(f.Parts) > 0 {
		f.Hours = nil // they are of other sessions too
	}
	number := o.toldIn(f)
	if number > 0 {
		f.Analysis = nil // the incident's entry gives it
	}
	f.Hosts = nil // the session's name has its own
	if e = o.described(e, f, flat(f.Title), command); command != "" {
		e.runOn = runOn(o.fleet.elsewhere(n.Host))
	}
	if number > 0 {
		e.lines = append(e.lines, "Part of "+o.incidentName(number)+" below.")
	}
	for _, other := range others[:min(len(others), maxAlso)] {
		lead := "Also:"
		if other.ID == n.origin {
			lead = "Likely first cause:"
		}
		e.lines = append(e.lines, joined(" ", lead, flat(other.Title), bracketed(o.idRemark(other))))
	}
	if more := len(others) - maxAlso; more > 0 {
		e.lines = append(e.lines, fmt.Sprintf("And %d more, which `snagwatch sessions %s` lists.", more, o.sessionID(n.Session)))
	}
	e.lines = filled(append(e.lines, waiting(n.Session))...)
	return e
}

// resumable reports whether resuming is the next step: no process has the session, and its fault would not come back.
func resumable(n need) bool {
	return n.findings[0].Kind.Is(finding.Resumable) && n.State.Over()
}

func (o outliner) faultEntry(f report.Finding) entry {
	e := entry{label: f.Label(), headline: flat(f.Title), age: ago(o.now, f.LastSeen)}
	who, lead := sessionNames(o.sessions.of(f.Sessions), sessionName), ""
	if f.Kind.Is(finding.PerSession) && who != "" {
		e.headline, lead = who, flat(f.Title)
	} else if where := cmp.Or(who, sourceOnHost(f)); where != "" {
		lead = "In " + where
	}
	return o.described(e, f, lead, o.fitted(f))
}

// described adds a finding's lines and command to an entry. With no better command, it is the one that shows the finding.
func (o outliner) described(e entry, f report.Finding, lead, command string) entry {
	var severity, status, id string
	if f.Severity == finding.Critical {
		severity = f.Severity.String()
	}
	if f.Status != report.New && f.Status != report.Ongoing {
		status = string(f.Status)
	}
	if e.command = cmp.Or(command, o.own("show", o.findingID(f))); command != "" {
		id = o.idRemark(f)
	}
	e.severity, e.trend = f.Severity, trend(f.Hours)
	e.runOn = runOn(o.homeOf(f))
	e.lines = filled(joined(" ", lead, bracketed(severity, status, o.times(f), id)), valuesLine(f), spread(f), o.remedy(f), o.explanation(f), fixPointer(o.rep, f))
	return e
}

func (o outliner) idRemark(f report.Finding) string {
	if id := o.findingID(f); id != "" {
		return "id " + id
	}
	return ""
}

func (o outliner) brief(f report.Finding) brief {
	hosts, who := hostsOf(f), sessionNames(o.sessions.of(f.Sessions), sessionPlace)
	if who != "" && len(f.Hosts) == 1 {
		hosts = ""
	}
	return brief{
		label: f.Label(), place: joined(", ", hosts, cmp.Or(who, briefPlace(f))), text: briefText(f),
		id: o.findingID(f), age: ago(o.now, f.LastSeen), detail: joined(" ", newsLine(f), opinion(f)),
		trend: trend(f.Hours), severity: f.Severity, command: o.own("show", o.findingID(f)),
	}
}

// source says where to look for a fault that belongs to no session.
func source(f report.Finding) string {
	switch {
	case f.Location != nil && !f.Location.File.IsZero():
		return frame(finding.Location{File: f.Location.File, Line: f.Location.Line}) // the title names the function
	case len(f.Evidence) > 0:
		return place(f.Evidence[0])
	}
	return ""
}

// remedy is empty if an entry above gave the same one. It does not name again a function that the title names.
func (o outliner) remedy(f report.Finding) string {
	text := flat(f.Remedy)
	if f.Location != nil && strings.Contains(flat(f.Title), flat(f.Location.Function)) {
		text = strings.Replace(text, " at "+flat(f.Location.Function)+":", " at that function:", 1)
	}
	if o.advised[text] {
		return ""
	}
	o.advised[text] = true
	return text
}

func (o outliner) times(f report.Finding) string {
	if f.Count <= 1 {
		return ""
	}
	if first := ago(o.now, f.FirstSeen); first != "" && first != ago(o.now, f.LastSeen) {
		return counted(f.Count, "time") + ", first " + first
	}
	return counted(f.Count, "time")
}

func (o outliner) explanation(f report.Finding) string {
	a := f.Analysis
	if a == nil {
		return ""
	}
	text := sentence(flat(a.Cause))
	if !a.NextStep.IsZero() {
		text += " Next: " + sentence(flat(a.NextStep))
	}
	if a.Harmless {
		text += " " + harmless
	}
	if above, ok := o.explained[text]; ok {
		return joined(" ", fmt.Sprintf("%s: the same as for %s above.", credit(a), above), opinion(f))
	}
	o.explained[text] = joined(" ", f.Label(), cmp.Or(o.findingID(f), `"`+clipped(flat(f.Title), maxTitleBytes)+`"`))
	return credit(a) + ": " + text
}
