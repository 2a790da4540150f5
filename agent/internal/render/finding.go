package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	oneEvent    = "These findings are probably one event:"
	traceLegend = "Innermost first. A star marks the program's own code."
)

// FindingText writes one finding in full for a terminal. The report supplies the time and the sessions' names.
func FindingText(w io.Writer, rep *report.Report, f report.Finding, opt Options) error {
	t := newTerminal(opt)
	t.title(flat(f.Title))
	t.footer(coverageOf(rep, opt).caveats(), nil)
	t.printf("\n")
	for _, fact := range facts(rep, f) {
		t.paragraph(fact.name, fact.value)
	}
	t.commandOn(firstStep(rep, f, opt))
	if e, ok := incidentAround(rep, f, opt); ok {
		t.heading("INCIDENT")
		t.links(oneEvent, e)
	}
	if f.Analysis != nil {
		t.heading("EXPLANATION")
		for _, fact := range analysisFacts(f.Analysis) {
			t.paragraph(fact.name, fact.value)
		}
	}
	if f.Trace != nil {
		t.printf("\n%s  %s\n", t.paint(bold, "TRACE"), traceLegend)
		t.quote("  | ", f.Trace.Text().String())
	}
	if len(f.Evidence) > 0 {
		t.printf("\n%s", t.paint(bold, "EVIDENCE"))
	}
	for _, e := range f.Evidence {
		t.printf("\n%s\n", joined("  ", e.ID, placeOnHost(e), moment(rep.Now, e.Time)))
		t.quote("  : ", leadUp(e))
		t.quote("  | ", e.Text.String())
	}
	t.footer(lastStep(rep, f, opt), nil)
	return t.flush(w)
}

// lastStep is what a person can decide about a finding.
func lastStep(rep *report.Report, f report.Finding, opt Options) []note {
	h := hintsFor(rep, indexSessions(rep), opt)
	switch id := h.findingID(f); f.Status {
	case report.Resolved:
		return []note{{label: "NEXT", text: "It is resolved, and comes back if it happens again. For what is open:", command: h.own("report")}}
	case report.Muted:
		if f.Mute != nil && !f.Mute.Rule.IsZero() {
			return []note{{label: "NEXT", text: "To end the rule that mutes it:", command: h.own("unmute", flat(f.Mute.Rule))}}
		}
		return []note{{label: "NEXT", text: "To have it in reports again:", command: h.own("unmute", id)}}
	default:
		text := "If it does not matter, mute it. Once it is dealt with:"
		if rep.Fleet != nil {
			text = "If it does not matter, mute it. Once it is dealt with on every host:"
		}
		return []note{{label: "NEXT", text: text, command: h.own("resolve", id)}}
	}
}

// firstStep is the command that shows a finding's fix, or else the finding's own, with where to run it.
func firstStep(rep *report.Report, f report.Finding, opt Options) (where, command string) {
	if f.Fix != "" {
		return "", opt.FixCommand("show", shortHash(f.Fix))
	}
	h := hintsFor(rep, indexSessions(rep), opt)
	return runOn(h.homeOf(f)), h.fitted(f)
}

func (t *terminal) quote(gutter, text string) {
	for line := range strings.Lines(text) {
		t.printf("%s\n", strings.TrimRight(gutter+line, " \n"))
	}
}

// leadUp returns the lines before a piece of evidence.
func leadUp(e finding.Evidence) string { return redact.Join(e.Before, "\n").String() }

// FindingMarkdown is [FindingText] as a document.
func FindingMarkdown(w io.Writer, rep *report.Report, f report.Finding, opt Options) error {
	var d document
	d.printf("# snagwatch: %s\n", inert(flat(f.Title)))
	d.notes(coverageOf(rep, opt).caveats())
	d.printf("\n")
	for _, fact := range facts(rep, f) {
		d.item(fact.name, fact.value)
	}
	d.commandOn(firstStep(rep, f, opt))
	if e, ok := incidentAround(rep, f, opt); ok {
		d.printf("\n## Incident\n\n")
		d.links(oneEvent, e)
	}
	if f.Analysis != nil {
		d.printf("\n## Explanation\n\n")
		for _, fact := range analysisFacts(f.Analysis) {
			d.item(fact.name, fact.value)
		}
	}
	if f.Trace != nil {
		d.printf("\n## Trace\n\n%s\n", traceLegend)
		d.block("text", f.Trace.Text().String())
	}
	if len(f.Evidence) > 0 {
		d.printf("\n## Evidence\n")
	}
	for _, e := range f.Evidence {
		d.printf("\n%s\n", joined(", ", "**"+e.ID+"**", joined(" on ", code(place(e)), code(e.Host)), moment(rep.Now, e.Time)))
		d.block("text", e.Text.String())
		if before := leadUp(e); before != "" {
			d.printf("\nThe lines before it:\n")
			d.block("text", before)
		}
	}
	return d.flush(w)
}

type fact struct{ name, value string }

func facts(rep *report.Report, f report.Finding) []fact {
	standing := fmt.Sprintf("%s, %s, %s", f.Severity, f.Status, counted(f.Count, "time"))
	if f.History {
		standing += ", history"
	}
	list := []fact{
		{"Id", f.ID},
		{"Kind", string(f.Kind)},
		{"Standing", standing},
		{"First seen", moment(rep.Now, f.FirstSeen)},
		{"Last seen", moment(rep.Now, f.LastSeen)},
	}
	list = slices.Concat(list, valueFacts(f), lifeFacts(rep.Now, f), hostFacts(rep.Now, f))
	if f.Location != nil {
		list = append(list, fact{"Location", frame(*f.Location)})
	}
	index := indexSessions(rep)
	for _, id := range f.Sessions {
		if s, ok := index.byID[id]; ok {
			id = fmt.Sprintf("%s, %s, id %s", sessionName(s), s.State, id)
		}
		list = append(list, fact{"Session", id})
	}
	if fix, ok := fixOf(rep, f); ok {
		list = append(list, fact{"Fix", joined(" ", shortHash(fix.ID), sentence(flat(fix.Title)), fixStanding(fix))})
	}
	return known(append(list, fact{"What to do", flat(f.Remedy)}))
}

func analysisFacts(a *report.Analysis) []fact {
	list := []fact{{"Model", flat(a.Model)}, {"Confidence", a.Confidence}, {"Cause", flat(a.Cause)}, {"Next step", flat(a.NextStep)}}
	if a.Harmless {
		list = append(list, fact{"Opinion", harmless + " That changes neither its severity nor its place."})
	}
	for _, q := range a.Quotes {
		list = append(list, fact{"Quote", q.Evidence + ": " + flat(q.Text)})
	}
	return known(list)
}

func known(list []fact) []fact {
	return slices.DeleteFunc(list, func(f fact) bool { return f.value == "" })
}

// moment writes an instant with its age, or nothing if it is unknown.
func moment(now, t time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case t.After(now):
		return stamp(t)
	}
	return fmt.Sprintf("%s (%s)", stamp(t), ago(now, t))
}
