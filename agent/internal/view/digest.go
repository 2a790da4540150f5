package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxUnchanged bounds, in a terminal, the findings that an earlier digest has told of.
const maxUnchanged = 5

// Digest returns the screen of a digest.
func Digest(d *report.Digest, opt Options) render.Document {
	changes := slices.Concat(d.New, d.Worse, d.Unchanged, d.Resolved)
	c := &commands{opt: opt, fleet: newCoverage(d.Fleet, d.Now, opt), findingIDs: newPrefixes(changes, func(c report.Change) string { return c.ID })}
	doc := render.Document{
		Title:    "digest: " + digestVerdict(d, c.fleet),
		Subtitle: "The first digest: everything up to " + phrase.Stamp(d.Now) + ".",
		Scope:    c.fleet.notes(),
		Body: []render.Block{
			c.fixFirstList(d),
			c.changeList("New", d.New, false),
			c.changeList("Worse", d.Worse, true),
			newList("What cost the most", each(d.Costliest, c.costEntry), nil),
			newList("Awaiting approval", each(d.Awaiting, opt.approvalEntry), nil),
			newList("What earlier changes saved", each(d.Merged, opt.effectEntry), nil),
			newList("Trouble with fixes", each(d.Troubles, opt.troubleEntry), nil),
			limited(c.changeList("Still open", d.Unchanged, false), maxUnchanged, "none of them worse"),
			c.changeList("Resolved", d.Resolved, false),
		},
	}
	if d.Since != nil {
		doc.Subtitle = "From " + phrase.Stamp(*d.Since) + " to " + phrase.Stamp(d.Now) + "."
	}
	if d.History > 0 {
		doc.Notes = append(doc.Notes, c.historyNote(phrase.Count(d.History, "fault"), ""))
	}
	if d.Muted > 0 {
		doc.Notes = append(doc.Notes, c.mutedNote(d.Muted, ""))
	}
	if d.Unreadable+d.Skipped+d.Withheld > 0 {
		doc.Notes = append(doc.Notes, render.Note{Label: "MORE", Text: "The report names what is only counted here.", Command: c.command("report")})
	}
	var model string
	if d.Model.Calls > 0 || !d.Model.Error.IsZero() {
		model = Usage(d.Model) + phrase.Around(" Its summary is missing: ", phrase.Sentence(d.Model.Error), "")
	}
	schedule := "No digest is scheduled: set `schedule` under `[digest]` in the config."
	if d.Next != nil {
		schedule = "The first cycle from " + phrase.Stamp(*d.Next) + " makes the next digest."
	}
	scanned := c.fleet.lastRuns(d.LastCycle, nil)
	doc.Closing = phrase.NonEmpty(model, phrase.Join(" ", scanned, schedule), opt.Remark)
	return doc
}

// digestVerdict is a digest in one line, with no watched text. It calls all well only if the last cycle had sources
// and read them in full, and nothing is open.
func digestVerdict(d *report.Digest, fleet coverage) string {
	var gaps string
	switch {
	case fleet.hasNoHosts():
		return noHosts
	case d.LastCycle == nil && !fleet.hasOthers():
		return fleet.verdict(notScanned)
	case d.Unreadable > 0:
		gaps = phrase.Count(d.Unreadable, "source") + " could not be read."
	case d.Sources == 0 && !fleet.hasOthers():
		gaps = "The last cycle found nothing to read."
	}
	count := func(n int, what string) string { return phrase.If(n > 0, phrase.Number(n)+" "+what) }
	open := phrase.Join(", ", count(len(d.New), "new"), count(len(d.Worse), "worse"), count(len(d.Unchanged), "still open"),
		count(d.Withheld, "open in private sources"))
	stuck := phrase.IfAny(len(d.Troubles), "trouble", " with approved fixes.")
	trouble := phrase.Join(" ", phrase.FullStop(open), Awaiting(d.Awaiting), stuck, gaps, fleet.gaps(0))
	verdict := cmp.Or(trouble, fleet.quietVerdict(d.Skipped, d.History+d.Muted))
	return phrase.Join(" ", fleet.verdict(verdict), count(len(d.Resolved), "resolved."))
}

// changeList gives each change a line. With showStatus, it says which status the finding changed to.
func (c *commands) changeList(heading string, changes []report.Change, showStatus bool) render.List {
	return newList(heading, nil, each(changes, func(change report.Change) render.Brief {
		f := report.Finding{Hosts: change.Hosts, Finding: finding.Finding{
			ID: change.ID, Kind: change.Kind, Severity: change.Severity, Title: change.Title, Count: change.Count, LastSeen: change.LastSeen,
		}}
		b := c.bareBrief(f)
		b.Place = phrase.Join(", ", phrase.If(f.Severity != finding.Warning, f.Severity.String()),
			phrase.If(showStatus, string(change.LastChange.Status)), hostsOf(f))
		return b
	}))
}

func (c *commands) fixFirstList(d *report.Digest) render.List {
	var entries []render.Entry
	for i, p := range d.FixFirst {
		entries = append(entries, render.Entry{
			Label: strings.ToUpper(humanize.Ordinal(i + 1)), Headline: phrase.Line(p.Title), Lines: phrase.NonEmpty(phrase.Sentence(p.Why)),
			Command: render.Command{Line: c.command("show", c.findingID(p.Finding))},
		})
	}
	return newList("Fix first, in the model's opinion", entries, nil)
}

func (o Options) approvalEntry(f report.Fix) render.Entry {
	return render.Entry{
		Label: "FIX", Headline: InRepository(f.Repository, phrase.Line(f.Title)), Lines: []string{"For: " + phrase.Line(f.Fault), FixStatus(f)},
		Command: render.Command{Line: o.FixCommand("show", ShortHash(f.ID))},
	}
}

func (o Options) troubleEntry(t report.Trouble) render.Entry {
	command := o.FixCommand("list")
	if t.Fix != "" {
		command = o.FixCommand("show", ShortHash(t.Fix))
	}
	return render.Entry{
		Label: strings.ToUpper(string(t.Kind)), Headline: phrase.Sentence(t.Text), Lines: []string{"Since " + phrase.Stamp(t.Since) + "."},
		Command: render.Command{Line: command},
	}
}
