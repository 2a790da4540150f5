package view

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxMomentText and maxMomentPlace bound one line of a timeline, in columns.
const maxMomentText, maxMomentPlace = 200, 28

const likelyCause = "This is the likely first cause."

// entryWriter words the entries of one report, in order. It gives no remedy or explanation twice.
type entryWriter struct {
	*View
	remedies map[string]bool
	// explained names the finding for which each explanation was given.
	explained map[string]string
}

func (v *View) newWriter() entryWriter { return entryWriter{v, map[string]bool{}, map[string]string{}} }

// needEntry is about a session's worst finding, and names the others.
func (w entryWriter) needEntry(n triage.Need) render.Entry {
	if len(n.Findings) == 0 {
		return render.Entry{
			Label: "WAITING", Tone: render.Warning, Headline: SessionName(n.Session), Age: phrase.Ago(w.Now, waitingSince(n.Session)),
			Lines: []string{w.waitingFor(n.Session)}, Command: render.Command{Line: w.command("sessions", w.sessionID(n.Session))},
		}
	}
	f := n.Findings[0]
	command := w.firstStep(f, n.Session)
	f.Hosts = nil // the session's name has its own
	if len(f.Parts) > 0 {
		f.Hours = nil // they are of other sessions too
	}
	incident := w.incidentName(f)
	if incident != "" {
		f.Analysis = nil // the incident's entry gives it
	}
	e := w.entry(f, SessionName(n.Session), phrase.Line(f.Title), command)
	e.Age = cmp.Or(e.Age, phrase.Ago(w.Now, n.LastActive))
	e.Lines = append(e.Lines, phrase.Around("Part of ", incident, ", under Fix once."))
	for _, other := range n.Findings[1:min(len(n.Findings), triage.MaxNamed)] {
		lead := "Also:"
		if other.ID == n.FirstCause {
			lead = "Likely first cause:"
		}
		e.Lines = append(e.Lines, phrase.Join(" ", lead, phrase.Line(other.Title), phrase.Around("(id ", w.findingID(other.ID), ")")))
	}
	if len(n.Findings) > triage.MaxNamed {
		const format = "And %d more, which `snagwatch sessions %s` lists."
		e.Lines = append(e.Lines, fmt.Sprintf(format, len(n.Findings)-triage.MaxNamed, w.sessionID(n.Session)))
	}
	e.Lines = phrase.NonEmpty(append(e.Lines, w.waitingFor(n.Session))...)
	return e
}

// firstStep returns the command, if there is one, that starts to free a root session from a fault.
func (v *View) firstStep(f report.Finding, root finding.Session) render.Command {
	line := v.Command(f).Line
	if f.Command.IsZero() && f.Kind.Is(finding.Resumable) && root.State.Over() {
		line = phrase.Line(root.Command) // no process has the session, and its fault would not come back
	}
	return render.Command{Lead: phrase.If(line != "", runOn(v.OtherHost(root.Host))), Line: line}
}

func (w entryWriter) faultEntry(f report.Finding) render.Entry {
	sessions := w.sessionNames(f, SessionName)
	if f.Kind.Is(finding.PerSession) && sessions != "" {
		return w.entry(f, sessions, phrase.Line(f.Title), w.Command(f))
	}
	return w.entry(f, phrase.Line(f.Title), phrase.Around("In ", w.place(f), ""), w.Command(f))
}

// entry describes a finding, starting with lead. If command is empty, it offers the one that shows the finding.
func (w entryWriter) entry(f report.Finding, headline, lead string, command render.Command) render.Entry {
	id := w.findingID(f.ID)
	details := phrase.Brackets(
		phrase.If(f.Severity == finding.Critical, f.Severity.String()),
		phrase.If(f.Status != report.New && f.Status != report.Ongoing, string(f.Status)),
		w.times(f),
		phrase.If(command.Line != "", phrase.Around("id ", id, "")))
	command.Line = cmp.Or(command.Line, w.command("show", id))
	values := cmp.Or(news(f), phrase.Around("Seen with: ", phrase.Line(finding.List(f.Names())), ""))
	return render.Entry{
		Label: f.Label(), Tone: severityTones[f.Severity], Headline: headline,
		Trend: trend(f.Hours), Age: phrase.Ago(w.Now, f.LastSeen), Command: command,
		Lines: phrase.NonEmpty(phrase.Join(" ", lead, details), values, spread(f), w.remedy(f), w.explanation(f), w.fixPointer(f)),
	}
}

func news(f report.Finding) string {
	return phrase.Around("New: ", phrase.Line(finding.List(f.News)), "")
}

func (v *View) times(f report.Finding) string {
	if f.Count <= 1 {
		return ""
	}
	first := phrase.Ago(v.Now, f.FirstSeen)
	return phrase.Join(", first ", phrase.Count(f.Count, "time"), phrase.If(first != phrase.Ago(v.Now, f.LastSeen), first))
}

// remedy is empty if an earlier entry gave the same one.
func (w entryWriter) remedy(f report.Finding) string {
	text := phrase.Line(f.Remedy)
	if w.remedies[text] {
		return ""
	}
	w.remedies[text] = true
	return text
}

// explanation gives the model's words on a finding, or points to the earlier entry that has the same ones.
func (w entryWriter) explanation(f report.Finding) string {
	a := f.Analysis
	if a == nil {
		return ""
	}
	text := phrase.Sentence(a.Cause) + phrase.Around(" Next: ", phrase.Sentence(a.NextStep), "") + phrase.If(a.Harmless, " "+harmless)
	if above, ok := w.explained[text]; ok {
		return phrase.Join(" ", credit(a)+": the same as for "+above+" above.", opinion(f))
	}
	w.explained[text] = f.Label() + " " + cmp.Or(w.findingID(f.ID), `"`+render.Clip(phrase.Line(f.Title), maxTitle)+`"`)
	return credit(a) + ": " + text
}

// brief is the one line of a finding that asks for no action.
func (v *View) brief(f report.Finding) render.Brief {
	b := v.bareBrief(f)
	sessions := v.sessionNames(f, sessionPlace)
	var file string
	if len(f.Sessions) == 0 && (f.Location != nil || len(f.Evidence) > 0) {
		file = path.Base(filepath.ToSlash(source(f)))
	}
	hosts := phrase.If(sessions == "" || len(f.Hosts) != 1, hostsOf(f)) // a session's place names its host
	b.Place = phrase.Join(", ", hosts, cmp.Or(sessions, file))
	b.Detail = phrase.Join(" ", news(f), opinion(f))
	return b
}

// bareBrief is a finding's line without a place. It leads with the count if the finding belongs to no session.
func (c *commands) bareBrief(f report.Finding) render.Brief {
	id := c.findingID(f.ID)
	return render.Brief{
		Label: f.Label(), Tone: severityTones[f.Severity], ID: id, Command: c.command("show", id),
		Text:  phrase.If(len(f.Sessions) == 0 && f.Count > 1, phrase.Number(f.Count)+"× ") + phrase.Line(f.Title),
		Trend: trend(f.Hours), Age: phrase.Ago(c.fleet.now, f.LastSeen),
	}
}

// place says in which sessions a finding shows, or else in which file and, if it has only one, on which host.
func (v *View) place(f report.Finding) string {
	return cmp.Or(v.sessionNames(f, SessionName), phrase.Join(" on ", source(f), phrase.If(len(f.Hosts) == 1, hostsOf(f))))
}

// Place says where a finding shows, for a row that does not list its hosts.
func (v *View) Place(f report.Finding) string {
	return phrase.Join(", on ", v.place(f), phrase.If(len(f.Hosts) > 1, hostsOf(f)))
}

// source says where to look for a fault that belongs to no session.
func source(f report.Finding) string {
	switch {
	case f.Location != nil && !f.Location.File.IsZero():
		return fileAndLine(f.Location.File, int64(f.Location.Line)) // the title names the function
	case len(f.Evidence) > 0:
		return evidencePlace(f.Evidence[0])
	}
	return ""
}

// fileAndLine writes a position in the form that editors open.
func fileAndLine(file redact.Text, line int64) string {
	return phrase.Line(file) + phrase.If(line > 0, fmt.Sprint(":", line))
}

func evidencePlace(e finding.Evidence) string {
	return fileAndLine(e.Path, e.Line) + phrase.If(e.Line <= 0 && e.Offset > 0, fmt.Sprint(", byte ", e.Offset))
}

// incidentName is how the report refers to the listed incident that holds a finding, if any.
func (v *View) incidentName(f report.Finding) string {
	i := slices.IndexFunc(v.Incidents, func(in triage.Incident) bool { return in.Has(f) })
	switch {
	case i < 0:
		return ""
	case len(v.Incidents) == 1:
		return "the incident"
	}
	return fmt.Sprint("incident ", i+1)
}

func (w entryWriter) incidentEntry(in triage.Incident) render.Entry {
	first := in.Lead()
	lead := in.Findings[first]
	lead.Analysis = nil // it comes last, below the timeline
	e := w.entry(lead, phrase.If(first == 0, "Likely first cause: ")+phrase.Line(lead.Title), phrase.Around("In ", w.place(lead), ""), w.Command(lead))
	latest := slices.MaxFunc(in.Findings, func(a, b report.Finding) int { return a.LastSeen.Compare(b.LastSeen) })
	e.Label, e.Age = "INCIDENT", phrase.Ago(w.Now, latest.LastSeen)
	// Within one source, the list of findings is already in the order of events.
	if slices.ContainsFunc(in.Timeline, func(m finding.Moment) bool { return m.Path != in.Timeline[0].Path }) {
		in.Timeline = in.KeyMoments()
	} else {
		in.Timeline = nil
	}
	e.Related = w.related("Linked to it:", in)
	e.Related.Briefs[0].Detail = phrase.Join(" ", likelyCause, e.Related.Briefs[0].Detail)
	e.Related.Briefs = slices.Delete(e.Related.Briefs, first, first+1)
	for _, f := range in.Findings {
		if f.Analysis != nil {
			e.Explanation = w.explanation(f)
			break
		}
	}
	return e
}

// related gives each of an incident's findings a line, and each moment of its timeline.
func (v *View) related(heading string, in triage.Incident) render.Related {
	r := render.Related{Heading: heading, TimelineHeading: "Timeline (UTC):"}
	for _, f := range in.Findings {
		b := v.brief(f)
		b.Label = phrase.Join(", ", b.Label, phrase.If(f.Severity == finding.Critical, "critical"),
			phrase.If(f.Status == report.Escalating || f.Status == report.Regressed, string(f.Status)))
		b.Detail = phrase.Join(" ", news(f), v.fixPointer(f))
		r.Briefs = append(r.Briefs, b)
	}
	lastDay := ""
	for _, m := range in.Timeline {
		row := render.Moment{Place: render.Clip(momentPlace(m), maxMomentPlace), Text: render.Clip(momentText(in, m), maxMomentText)}
		if !m.Time.IsZero() {
			at := m.Time.UTC()
			day := at.Format(time.DateOnly)
			row.Time = phrase.If(lastDay != "" && lastDay != day, at.Format("01-02 ")) + at.Format(time.TimeOnly)
			lastDay = day
		}
		r.Timeline = append(r.Timeline, row)
	}
	return r
}

// momentPlace names a source briefly. Every Copilot transcript has the same name, so its folder tells them apart.
func momentPlace(m finding.Moment) string {
	folder, name := path.Split(filepath.ToSlash(phrase.Line(m.Path)))
	if name == "events.jsonl" && folder != "" {
		return fmt.Sprintf("%.*s/%s", minPrefix, path.Base(folder), name)
	}
	return name
}

// leadingTime matches the date and time that start most log lines. A timeline has a column for them.
var leadingTime = lazy.MustCompile(`^\[?(?:[\d/-]{5,10}[T ]|(?:[A-Z][a-z]{2} ){1,2}\d{1,2} )\d\d:\d\d:\d\d[\d.,:Z+-]*(?: \d{4}\]|\])? `)

// momentText is a moment's line without its time. A JSON record says little in one line, so its finding's title is used.
func momentText(in triage.Incident, m finding.Moment) string {
	text := leadingTime.ReplaceAllString(phrase.Line(m.Text), "")
	for _, f := range in.Findings {
		if f.ID == m.Finding && (text == "" || text[0] == '{') {
			return phrase.Line(f.Title)
		}
	}
	return text
}
