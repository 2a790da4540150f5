package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxUnchanged bounds, in a terminal, the findings that an earlier digest has told of.
const maxUnchanged = 5

// DigestText writes a digest for a terminal.
func DigestText(w io.Writer, d *report.Digest, opt Options) error {
	o, t := digestOutline(d, opt), newTerminal(opt)
	t.title(o.verdict)
	t.prose(period(d))
	t.footer(o.fleet, nil)
	for _, s := range o.sections {
		t.section(s)
	}
	t.footer(o.notes, o.closing)
	return t.flush(w)
}

// DigestMarkdown is [DigestText] as a document.
func DigestMarkdown(w io.Writer, d *report.Digest, opt Options) error {
	o := digestOutline(d, opt)
	var doc document
	doc.printf("# snagwatch: %s\n\n%s\n", o.verdict, period(d))
	doc.notes(o.fleet)
	for _, s := range o.sections {
		doc.section(s)
	}
	doc.footer(o.notes, o.closing)
	return doc.flush(w)
}

// DigestJSON writes the whole digest.
func DigestJSON(w io.Writer, d *report.Digest, _ Options) error { return writeJSON(w, d) }

// digestVerdict is a digest in one line, with no watched text. It calls all well only if the last cycle had sources
// and read them in full, and nothing is open.
func digestVerdict(d *report.Digest) string {
	count := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return humanize.Comma(int64(n)) + " " + what
	}
	open := joined(", ", count(len(d.New), "new"), count(len(d.Worse), "worse"), count(len(d.Unchanged), "still open"),
		count(d.Withheld, "open in private sources"))
	var blind string
	fleet := coverage{Fleet: d.Fleet}
	switch {
	case fleet.deserted():
		return "digest: " + noHosts
	case d.LastCycle == nil && !fleet.othersToo():
		return "digest: " + fleet.verdict("nothing has been scanned yet.")
	case d.Unreadable > 0:
		blind = counted(d.Unreadable, "source") + " could not be read."
	case d.Sources == 0 && !fleet.othersToo():
		blind = "The last cycle found nothing to read."
	}
	standing := joined(" ", sentence(open), awaiting(d.Awaiting), blind, fleet.blind(0))
	switch {
	case standing != "":
	case d.Skipped > 0:
		standing = "nothing that was read needs you. " + counted(d.Skipped, "source") + " not read in full."
	case fleet.cutOff():
		standing = "nothing on it needs you."
	case d.History+d.Muted > 0:
		standing = "nothing needs you now."
	default:
		standing = "all is well."
	}
	return joined(" ", "digest:", fleet.verdict(standing), sentence(count(len(d.Resolved), "resolved")))
}

func period(d *report.Digest) string {
	if d.Since == nil {
		return "The first digest: everything up to " + stamp(d.Now) + "."
	}
	return fmt.Sprintf("From %s to %s.", stamp(*d.Since), stamp(d.Now))
}

// digester turns one digest into an outline.
type digester struct {
	*report.Digest
	hints
}

func digestOutline(d *report.Digest, opt Options) outline {
	ids := prefixesOf(slices.Concat(d.New, d.Worse, d.Unchanged, d.Resolved), func(c report.Change) string { return c.ID })
	g := digester{d, hints{opt: opt, findingIDs: ids, fleet: coverage{d.Fleet, d.Now, opt}}}
	unchanged := g.changes("Still open", d.Unchanged)
	unchanged.limit = maxUnchanged
	sections := []section{g.fixFirst(), g.changes("New", d.New), g.changes("Worse", d.Worse), g.approvals(), unchanged, g.changes("Resolved", d.Resolved)}
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.entries)+len(s.briefs) == 0 })
	if i := slices.IndexFunc(sections, func(s section) bool { return len(s.briefs) > 0 && s.example == "" }); i >= 0 {
		sections[i].example = g.own("show", sections[i].briefs[0].id)
	}
	return outline{verdict: digestVerdict(d), fleet: g.fleet.notes(), sections: sections, notes: g.notes(), closing: filled(g.model(), g.runs(), opt.Remark)}
}

func (g digester) changes(heading string, changes []report.Change) section {
	s := section{heading: heading}
	for _, c := range changes {
		f := report.Finding{Finding: finding.Finding{ID: c.ID, Kind: c.Kind, Severity: c.Severity, Title: c.Title, Count: c.Count}, Hosts: c.Hosts}
		var severity, turn string
		if c.Severity != finding.Warning {
			severity = c.Severity.String()
		}
		if heading == "Worse" {
			turn = string(c.LastChange.Status)
		}
		s.briefs = append(s.briefs, brief{
			label: f.Label(), place: joined(", ", severity, turn, hostsOf(f)), text: briefText(f), id: g.findingID(f), age: ago(g.Now, c.LastSeen),
			severity: c.Severity, command: g.own("show", g.findingID(f)),
		})
	}
	return s
}

func (g digester) fixFirst() section {
	s := section{heading: "Fix first, in the model's opinion"}
	for i, p := range g.FixFirst {
		s.entries = append(s.entries, entry{
			label: strings.ToUpper(humanize.Ordinal(i + 1)), headline: flat(p.Title), lines: filled(sentence(flat(p.Why))),
			command: g.own("show", g.findingIDs.short(p.Finding, minPrefix)),
		})
	}
	return s
}

func (g digester) approvals() section {
	s := section{heading: "Awaiting approval"}
	for _, f := range g.Awaiting {
		s.entries = append(s.entries, entry{
			label: "FIX", headline: flat(f.Title), lines: filled("For: "+flat(f.Fault), fixStanding(f)), command: g.opt.FixCommand("show", shortHash(f.ID)),
		})
	}
	return s
}

func (g digester) notes() (notes []note) {
	if g.History > 0 {
		notes = append(notes, note{label: "HISTORY", text: counted(g.History, "fault") + " in sessions inactive for over 24 hours.", command: g.own("report --history")})
	}
	if g.Muted > 0 {
		notes = append(notes, note{label: "MUTED", text: counted(g.Muted, "finding") + " left out.", command: g.own("report --closed")})
	}
	if g.Unreadable+g.Skipped+g.Withheld > 0 {
		notes = append(notes, note{label: "MORE", text: "The report names what is only counted here.", command: g.own("report")})
	}
	return notes
}

func (g digester) model() string {
	switch m := g.Model; {
	case !m.Error.IsZero():
		return usage(m) + " Its summary is missing: " + sentence(flat(m.Error))
	case m.Calls > 0:
		return usage(m)
	}
	return ""
}

func (g digester) runs() string {
	scanned := lastRuns(&report.Report{Now: g.Now, LastCycle: g.LastCycle, Fleet: g.Fleet})
	if g.Next == nil {
		return joined(" ", scanned, "No digest is scheduled: set `schedule` under `[digest]` in the config.")
	}
	return joined(" ", scanned, "The first cycle from "+stamp(*g.Next)+" makes the next digest.")
}
