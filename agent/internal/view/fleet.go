package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxNamedHosts bounds the hosts that one line names.
const maxNamedHosts = 3

const noHosts = "no host has reported to the fleet yet."

// coverage words which hosts a document covers.
type coverage struct {
	report.Fleet
	wording
	now time.Time
	opt Options
}

// wording is the text that differs between a fleet and a machine on its own.
type wording struct {
	// lastScan and lastWatch come before a time, and everywhere after "dealt with".
	lastScan, lastWatch, everywhere string
	// scope says which hosts a verdict is about.
	scope func(coverage) render.Notes
}

// newCoverage takes a machine on its own, whose fleet is nil, for the whole of a fleet of one.
func newCoverage(fleet *report.Fleet, now time.Time, opt Options) coverage {
	if fleet == nil {
		words := wording{lastScan: "Last scanned ", lastWatch: "Watch last ran ", scope: coverage.aloneNotes}
		return coverage{report.Fleet{Whole: true, Hosts: make([]report.Host, 1)}, words, now, opt}
	}
	words := wording{lastScan: "This host last scanned ", lastWatch: "Watch last ran on this host ", everywhere: " on every host", scope: coverage.fleetNotes}
	return coverage{*fleet, words, now, opt}
}

// cutOff reports whether the fleet could not be asked, so that the report is this host's own.
func (c coverage) cutOff() bool { return !c.Error.IsZero() }

func (c coverage) hasNoHosts() bool { return c.Whole && len(c.Hosts) == 0 }

// hasOthers reports whether any host but this one has a part in the report.
func (c coverage) hasOthers() bool {
	return slices.ContainsFunc(c.Hosts, func(h report.Host) bool { return h.Name != c.Host })
}

// onlyHost is the one host that the report was narrowed to, if any.
func (c coverage) onlyHost() string {
	switch {
	case c.Whole || c.cutOff():
		return ""
	case len(c.Hosts) > 0:
		return c.Hosts[0].Name
	}
	return c.Host
}

// OtherHost returns a host's name, unless it is the one that made the report.
func (v *View) OtherHost(name string) string {
	return phrase.If(name != v.fleet.Host, name)
}

func hostNames(hosts []report.Host, matches func(report.Host) bool) (names []string) {
	for _, h := range hosts {
		if matches(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

func inState(state string) func(report.Host) bool {
	return func(h report.Host) bool { return h.State == state }
}

// gaps is the part of a verdict on what other hosts could not see. silentFindings counts the findings of silence.
func (c coverage) gaps(silentFindings int) string {
	silent := max(countFunc(c.Hosts, inState(report.HostSilent)), silentFindings)
	unread := unreadHosts(c.Hosts, c.Host) // the report names this host's own sources
	degraded := 0
	if c.hasOthers() { // otherwise the report itself says that this host reads nothing
		degraded = countFunc(c.Hosts, inState(report.HostDegraded))
	}
	return phrase.Join(" ", phrase.If(silent > 0, phrase.Plural(silent, "host has", "hosts have")+" stopped reporting."),
		phrase.If(degraded > 0, "Sources are missing on "+phrase.Count(degraded, "host")+"."), unread)
}

func unreadHosts(hosts []report.Host, except string) string {
	n := countFunc(hosts, func(h report.Host) bool { return h.Unreadable > 0 && h.Name != except })
	return phrase.If(n > 0, "Sources could not be read on "+phrase.Count(n, "host")+".")
}

// verdict puts a failure of the fleet, if any, before the rest of a verdict. It names no host and quotes no server.
func (c coverage) verdict(rest string) string {
	if !c.cutOff() {
		return rest
	}
	failure := "the fleet could not be reached, so this host reports alone. "
	if c.Refused {
		failure = "the fleet refuses this host, which reports alone. "
	}
	return failure + strings.ToUpper(rest[:1]) + rest[1:]
}

// notes says which hosts a verdict is about.
func (c coverage) notes() render.Notes { return c.scope(c) }

func (c coverage) aloneNotes() render.Notes {
	if c.opt.Joined.IsZero() {
		return nil
	}
	c.opt.Fleet = phrase.Line(c.opt.Joined)
	const text = "This state folder is in a fleet that neither --fleet nor the config names, so other hosts are missing here. For all hosts:"
	return render.Notes{{Label: "NO FLEET", Tone: render.Critical, Text: text, Command: c.opt.Command("report")}}
}

func (c coverage) fleetNotes() render.Notes {
	if c.cutOff() {
		c.opt.NeedsConfig = true
		text := phrase.Sentence(c.Error) + " Other hosts are missing here, and what this one finds is sent once that is mended."
		return render.Notes{{Label: "NO FLEET", Tone: render.Critical, Text: text, Command: c.opt.Command("doctor")}}
	}
	leftOut := c.SessionsLeftOut
	for _, h := range c.Hosts {
		if h.Name != c.Host { // this host's sessions are all in its own reports
			leftOut += h.SessionsLeftOut
		}
	}
	notes := render.Notes{c.hostsNote()}
	notes.Add("", phrase.IfAny(leftOut, "session", " left out for their number. `snagwatch sessions` on a host lists all of its own."))
	notes.Add("", phrase.Line(c.Note))
	return notes
}

// caveats is notes for the screen of one finding or session. It says nothing if the report covers a whole fleet.
func (c coverage) caveats() render.Notes {
	if c.Whole {
		return nil
	}
	return c.notes()[:1]
}

func (c coverage) hostsNote() render.Note {
	if c.hasNoHosts() {
		return render.Note{Label: "FLEET", Text: "No hosts."}
	}
	if c.onlyHost() != "" {
		text := "Only host " + c.onlyHost() + "."
		if c.hasOthers() {
			h := c.Hosts[0]
			state := phrase.If(h.State != report.HostReporting, ", and is "+h.State)
			text = phrase.Join(" ", text, "It last reported "+phrase.Ago(c.now, h.LastSeen)+state+".", shortfall(h))
		}
		return render.Note{Label: "FLEET", Text: text + " For all hosts:", Command: c.opt.Command("report")}
	}
	list := func(label string, matches func(report.Host) bool) string {
		return phrase.Around(" "+label+": ", firstFew(hostNames(c.Hosts, matches)), ".")
	}
	troubles := list("Silent", inState(report.HostSilent)) +
		list("With no source or a lost one", inState(report.HostDegraded)) +
		list("Away", inState(report.HostAway)) +
		list("With unreadable sources", func(h report.Host) bool { return h.Unreadable > 0 })
	command := phrase.If(troubles != "", c.opt.Command("fleet hosts"))
	return render.Note{Label: "FLEET", Text: phrase.Count(len(c.Hosts), "host") + "." + troubles, Command: command}
}

func firstFew(names []string) string {
	more := len(names) - maxNamedHosts
	return strings.Join(names[:min(len(names), maxNamedHosts)], ", ") + phrase.If(more > 0, " and "+phrase.Number(more)+" more")
}

// hostsOf is a finding's one host, or how many it has. The title of a host's silence names it already.
func hostsOf(f report.Finding) string {
	switch {
	case len(f.Hosts) == 0 || f.Kind == finding.FleetSilent:
		return ""
	case len(f.Hosts) == 1:
		return f.Hosts[0].Name
	}
	return phrase.Count(len(f.Hosts), "host")
}

// spread names the hosts that have a finding most, if it has several.
func spread(f report.Finding) string {
	if len(f.Hosts) < 2 {
		return ""
	}
	names := each(f.Hosts, func(h report.HostShare) string { return h.Name })
	for i := range min(len(names), maxNamedHosts) {
		names[i] += phrase.If(f.Count > int64(len(names)), " "+phrase.Number(f.Hosts[i].Count)+"×")
	}
	ended := countFunc(f.Hosts, func(h report.HostShare) bool { return h.Ended })
	return "On " + hostsOf(f) + ": " + firstFew(names) + "." +
		phrase.If(ended > 0 && f.Status != report.Resolved, fmt.Sprintf(" It has ended on %d of them.", ended))
}

var hostTones = map[string]render.Tone{
	report.HostReporting: render.Good, report.HostDegraded: render.Warning, report.HostSilent: render.Critical,
}

// Hosts returns the screen of a fleet's hosts, with those that need a look first.
func Hosts(list *report.HostList, opt Options) render.Document {
	hosts := triage.Hosts(list.Hosts)
	if len(hosts) == 0 {
		return render.Document{Title: noHosts, Notes: render.Notes{joinNote(opt)}}
	}
	table := render.Table{{Cells: []string{"HOST", "STATE", "LAST REPORT", "PRESENCE", "LOGIN", "VERSION"}}}
	for _, h := range hosts {
		cells := []string{h.Name, h.State, phrase.Ago(list.Now, h.LastSeen), h.Presence, cmp.Or(h.Login, "-"), phrase.Line(h.Version)}
		table = append(table, render.TableRow{Cells: cells, Tone: hostTones[h.State], Detail: HostSources(h)})
	}
	var states []string
	for _, state := range []string{report.HostSilent, report.HostDegraded, report.HostAway, report.HostReporting} {
		n := countFunc(hosts, inState(state))
		states = append(states, phrase.If(n > 0, fmt.Sprint(n, " ", state)))
	}
	example := quoted(hosts[0].Name)
	doc := render.Document{
		Title: phrase.Join(" ", phrase.Count(len(hosts), "host")+": "+phrase.Join(", ", states...)+".", unreadHosts(hosts, "")),
		Body:  []render.Block{table},
		Notes: render.Notes{Next("For one host's findings:", opt.Command("report --host "+example))},
	}
	if hosts[0].State == report.HostSilent {
		doc.Notes = append(doc.Notes, render.Note{Text: "If a silent one is gone for good:", Command: opt.Command("fleet forget " + example)})
	}
	return doc
}

func joinNote(opt Options) render.Note {
	return Next("A host joins with its first scan or watch:", opt.Command("scan"))
}

// HostSources says what a host reads, and what is missing from its share of the fleet.
func HostSources(h report.Host) string {
	var formats []string
	total := 0
	for _, format := range slices.Sorted(maps.Keys(h.Reads)) {
		total += h.Reads[format]
		formats = append(formats, phrase.Number(h.Reads[format])+" "+format)
	}
	reads := "Reads " + phrase.Count(total, "source") + ": " + strings.Join(formats, ", ") + "."
	return phrase.Join(" ", phrase.If(total > 0, reads), shortfall(h))
}

func shortfall(h report.Host) string {
	return phrase.FullStop(phrase.Join("; ",
		phrase.If(h.ReadsNothing(), "It has nothing to read"),
		phrase.IfAny(h.Lost, "source", " lost"),
		phrase.IfAny(h.Unreadable, "source", " could not be read"),
		phrase.IfAny(h.SessionsLeftOut, "older session", " not shared")))
}
