package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxHostShares bounds the hosts whose counts a finding in full gives. JSON has them all.
	MaxHostShares = 20
	// maxBars bounds a finding's chart. Counts that span more hours than this are drawn by day.
	maxBars = 48
	// maxTrendBars bounds the small chart beside a finding in a list.
	maxTrendBars = 8

	remedyLabel = "What to do"
)

// Finding returns the screen of one finding in full. The report need not hold it.
func (v *View) Finding(f report.Finding) render.Document {
	first := v.Command(f)
	if f.Fix != "" {
		first = render.Command{Line: v.opt.FixCommand("show", ShortHash(f.Fix))}
	}
	doc := render.Document{
		Title: phrase.Line(f.Title),
		Scope: v.fleet.caveats(),
		Facts: v.FindingFacts(f),
		Body:  []render.Block{first},
		Notes: render.Notes{v.decisionNote(f)},
	}
	if in := v.IncidentOf(f); in != nil {
		related := v.related("These findings are probably one event:", *in)
		related.Briefs[0].Detail = phrase.Join(" ", likelyCause, related.Briefs[0].Detail)
		doc.Add("Incident", related)
	}
	if f.Analysis != nil {
		doc.Add("Explanation", analysisFacts(f.Analysis))
	}
	if f.Trace != nil {
		doc.Body = append(doc.Body, render.Section{
			Heading: "Trace", Legend: "Innermost first. A star marks the program's own code.",
			Blocks: []render.Block{render.Quote{Text: f.Trace.Text().String()}},
		})
	}
	if len(f.Evidence) > 0 {
		doc.Add("Evidence", render.Excerpts(each(f.Evidence, v.excerpt)))
	}
	return doc
}

func (v *View) excerpt(e finding.Evidence) render.Excerpt {
	return render.Excerpt{
		Label: e.ID, Place: phrase.Join(" on ", evidencePlace(e), e.Host), Time: phrase.Moment(v.Now, e.Time),
		Text: e.Text.String(), Before: redact.Join(e.Before, "\n").String(), BeforeLabel: "The lines before it:",
	}
}

// decisionNote says what a person can decide about a finding.
func (v *View) decisionNote(f report.Finding) render.Note {
	switch {
	case f.Status == report.Resolved:
		return Next("It is resolved, and comes back if it happens again. For what is open:", v.command("report"))
	case f.Status == report.Muted && f.Mute != nil && !f.Mute.Rule.IsZero():
		return Next("To end the rule that mutes it:", v.command("unmute", phrase.Line(f.Mute.Rule)))
	case f.Status == report.Muted:
		return Next("To have it in reports again:", v.command("unmute", v.findingID(f.ID)))
	}
	text := "If it does not matter, mute it. Once it is dealt with" + v.fleet.everywhere + ":"
	return Next(text, v.command("resolve", v.findingID(f.ID)))
}

// FindingFacts describes a finding, without its evidence or explanation.
func (v *View) FindingFacts(f report.Finding) (facts render.Notes) {
	facts.Add("Id", f.ID)
	facts.Add("Kind", string(f.Kind))
	facts.AddTextOnly("Status", fmt.Sprintf("%s, %s, %s", f.Severity, f.Status, phrase.Count(f.Count, "time"))+phrase.If(f.History, ", history"))
	facts.Add("First seen", phrase.Moment(v.Now, f.FirstSeen))
	facts.Add("Last seen", phrase.Moment(v.Now, f.LastSeen))
	facts = slices.Concat(facts, lessonFacts(f), valueFacts(f), v.statusFacts(f), chartFacts(f.Hours), v.hostFacts(f))
	if at := f.Location; at != nil {
		facts.Add("Location", phrase.Join(" at ", phrase.Line(at.Function), phrase.If(!at.File.IsZero(), fileAndLine(at.File, int64(at.Line)))))
	}
	for _, id := range f.Sessions {
		if s, ok := v.Trees.ByID[id]; ok {
			id = fmt.Sprintf("%s, %s, id %s", SessionName(s), s.State, id)
		}
		facts.AddTextOnly("Session", id)
	}
	if fix := v.FixOf(f); fix != nil {
		facts.AddTextOnly("Fix", phrase.Join(" ", ShortHash(fix.ID), phrase.Sentence(fix.Title), FixStatus(*fix)))
	}
	facts.AddTextOnly(remedyLabel, phrase.Line(f.Remedy))
	return facts
}

// valueFacts gives every slot with its values and their counts. It leaves out a single source, which the evidence names.
func valueFacts(f report.Finding) (facts render.Notes) {
	facts.Add("New", phrase.Line(finding.List(f.News)))
	for _, slot := range f.Slots {
		if slot.Name == finding.SourceSlot && len(slot.Values) == 1 {
			continue
		}
		var values []string
		for _, value := range slot.Latest() {
			values = append(values, phrase.Line(value.Text)+" ("+phrase.Number(value.Count)+")")
		}
		if slot.Many {
			values = append(values, fmt.Sprintf("over %d different ones", finding.MaxValues))
		}
		facts.AddTextOnly("Values", phrase.Line(slot.Name)+": "+strings.Join(values, ", "))
	}
	return facts
}

var changeLabels = map[report.Status]string{
	report.New: "Recorded", report.Escalating: "Escalated", report.Regressed: "Regressed", report.Resolved: "Resolved",
}

// statusFacts says when a finding's status last changed, and who decided what.
func (v *View) statusFacts(f report.Finding) (facts render.Notes) {
	if f.Resolution != nil && f.LastChange.Status == report.Resolved {
		facts.Add("Resolved", decisionText(v.Now, *f.Resolution))
	} else {
		facts.Add(changeLabels[f.LastChange.Status], phrase.Moment(v.Now, f.LastChange.At))
		if f.Resolution != nil {
			facts.Add("Earlier", "resolved "+decisionText(v.Now, *f.Resolution))
		}
	}
	if f.Mute != nil {
		facts.Add("Muted", MuteText(v.Now, *f.Mute))
	}
	return facts
}

func decisionText(now time.Time, d report.Decision) string {
	who := phrase.Around(" by ", phrase.Line(d.By), "") + phrase.Around(" on ", phrase.Line(d.Host), "")
	return phrase.Join(": ", phrase.Ago(now, d.At)+who, phrase.Line(d.Reason))
}

// MuteText says what a mute covers, until when, and who set it and why.
func MuteText(now time.Time, m report.Mute) string {
	end := "with no end"
	if m.Until != nil {
		end = "until " + phrase.Stamp(*m.Until)
	}
	return phrase.Join(", ", phrase.Line(m.Rule), end, "set "+decisionText(now, m.Decision))
}

// hostFacts counts a finding by host.
func (v *View) hostFacts(f report.Finding) (facts render.Notes) {
	if len(f.Hosts) == 1 {
		facts.AddTextOnly("Host", f.Hosts[0].Name)
		return facts
	}
	facts.AddTextOnly("Seen on", hostsOf(f))
	for _, h := range f.Hosts[:min(len(f.Hosts), MaxHostShares)] {
		text := phrase.Join(", last ", h.Name+": "+phrase.Count(h.Count, "time"), phrase.Ago(v.Now, h.LastSeen))
		facts.AddTextOnly("", text+phrase.If(h.Ended, ", ended"))
	}
	if len(f.Hosts) > MaxHostShares {
		facts.AddTextOnly("", "And "+phrase.Number(len(f.Hosts)-MaxHostShares)+" more, which --format json lists.")
	}
	return facts
}

// chartFacts draws a finding's counts up to the last that there is. A single hour has no shape, and gets no chart.
func chartFacts(hours []finding.Hour) (facts render.Notes) {
	if len(hours) < 2 {
		return nil
	}
	first, last := hours[0].Start.UTC(), hours[len(hours)-1].Start.UTC()
	step, unit, layout := time.Hour, "hour", "2006-01-02 15:04"
	if last.Sub(first) >= maxBars*time.Hour {
		step, unit, layout = 24*time.Hour, "day", time.DateOnly
	}
	last = last.Truncate(step)
	counts := make([]int64, min(max(last.Sub(first.Truncate(step))/step, 0)+1, maxBars))
	first = last.Add(-time.Duration(len(counts)-1) * step)
	for _, h := range hours {
		i := int(h.Start.Sub(first) / step)
		if !h.Start.Before(first) && i < len(counts) {
			counts[i] += h.Count
		}
	}
	peak := phrase.Count(slices.Max(counts), "time")
	facts.AddTextOnly("By "+unit, render.Sparkline(counts))
	facts.AddTextOnly("", fmt.Sprintf("%s to %s UTC, at most %s in one %s", first.Format(layout), last.Format(layout), peak, unit))
	return facts
}

// trend draws a finding's counts from the first to the last, in equal steps of whole hours.
func trend(hours []finding.Hour) string {
	if len(hours) < 2 {
		return ""
	}
	index := func(h finding.Hour) int64 { return max(int64(h.Start.Sub(hours[0].Start)/time.Hour), 0) }
	last := index(hours[len(hours)-1])
	step := last/maxTrendBars + 1
	counts := make([]int64, last/step+1)
	for _, h := range hours {
		counts[min(index(h), last)/step] += h.Count
	}
	return render.Sparkline(counts)
}
