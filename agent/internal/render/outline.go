package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// recent is how long after its last activity a session still counts as one of today's.
const recent = 24 * time.Hour

// outline is what a report says, in order. Any string in it may hold watched text, always on one line.
type outline struct {
	verdict  string
	sections []section
	notes    []note
	closing  []string
}

type section struct {
	heading string
	entries []entry
}

// entry is a finding, or a session that waits for a person.
type entry struct {
	label, headline, age string
	lines                []string
	command              string
}

// note is one labelled remark below the findings.
type note struct {
	label, text string
	// list holds paths, each for a line of its own.
	list    []string
	command string
}

// outliner sorts one report into an outline.
type outliner struct {
	rep      *report.Report
	opt      Options
	sessions sessionIndex
	short    map[string]string
	// needy and touched hold the ids of the sessions that need a person, and of those that any listed fault names.
	needy, touched map[string]bool
	// explained holds the causes given so far. One incident's findings share an explanation.
	explained map[string]string
}

func outlineOf(rep *report.Report, opt Options) outline {
	o := outliner{rep, opt, indexSessions(rep), shortIDs(rep.Findings), map[string]bool{}, map[string]bool{}, map[string]string{}}
	var urgent, faults, minor, history []report.Finding
	worstFirst := func(a, b report.Finding) int { return cmp.Compare(b.Severity, a.Severity) }
	for _, f := range slices.SortedStableFunc(slices.Values(rep.Findings), worstFirst) {
		switch {
		case f.History:
			history = append(history, f)
		case f.Severity == finding.Info:
			minor = append(minor, f)
		case aboutSession(f.Kind) && len(o.sessions.of(f)) > 0:
			urgent = append(urgent, f)
			o.mark(o.needy, f)
		default:
			faults = append(faults, f)
			o.mark(o.touched, f)
		}
	}
	sections := []section{
		{"Needs you", append(o.entries(urgent), o.waiting()...)},
		{"To fix", o.entries(faults)},
		{"Worth knowing", o.entries(minor)},
	}
	if opt.History {
		sections = append(sections, section{"History", o.entries(history)})
	}
	return outline{
		verdict:  o.verdict(faults, len(minor), len(history)),
		sections: slices.DeleteFunc(sections, func(s section) bool { return len(s.entries) == 0 }),
		notes:    slices.Concat(o.fine(), o.history(len(history)), o.gettingStarted(), unread(rep.Sources)),
		closing:  filled(o.model(), o.lastRuns(), opt.Remark),
	}
}

func aboutSession(kind finding.Kind) bool {
	return strings.HasPrefix(string(kind), "session.") || kind == finding.TranscriptDeadStream
}

func (o outliner) mark(set map[string]bool, f report.Finding) {
	for _, s := range o.sessions.of(f) {
		set[s.ID] = true
	}
}

func (o outliner) entries(findings []report.Finding) []entry {
	entries := make([]entry, len(findings))
	for i, f := range findings {
		entries[i] = o.entry(f)
	}
	return entries
}

func (o outliner) entry(f report.Finding) entry {
	e := entry{label: label(f.Kind), headline: flat(f.Title), age: ago(o.rep.Now, f.LastSeen), command: flat(f.Command)}
	who, lead, id := sessionNames(o.sessions.of(f)), "", ""
	if aboutSession(f.Kind) && who != "" {
		e.headline, lead = who, flat(f.Title)
	} else if where := cmp.Or(who, source(f)); where != "" {
		lead = "In " + where
	}
	switch {
	case o.opt.Unsaved:
	case e.command == "":
		e.command = o.opt.Command("show " + o.short[f.ID])
	default:
		id = "id " + o.short[f.ID]
	}
	standing := "(" + joined(", ", f.Severity.String(), string(f.Status), o.times(f), id) + ")"
	e.lines = filled(joined(" ", lead, standing), flat(f.Remedy), o.explanation(f))
	return e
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

func (o outliner) times(f report.Finding) string {
	if f.Count <= 1 {
		return ""
	}
	if first := ago(o.rep.Now, f.FirstSeen); first != "" && first != ago(o.rep.Now, f.LastSeen) {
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
	if above, ok := o.explained[text]; ok {
		return fmt.Sprintf("%s: the same as for %s above.", credit(a), above)
	}
	o.explained[text] = label(f.Kind)
	return credit(a) + ": " + text
}

// current returns the sessions that a person started and that are recent or have a fault listed.
func (o outliner) current() []diagnostics.Session {
	return slices.DeleteFunc(slices.Clone(o.rep.Sessions), func(s diagnostics.Session) bool {
		_, child := o.sessions[s.Parent]
		return !o.needy[s.ID] && (child || o.rep.Now.Sub(s.LastActive) >= recent)
	})
}

// waiting returns an entry for each session that waits for a person, and counts it as needy.
func (o outliner) waiting() (entries []entry) {
	for _, s := range o.current() {
		if s.State != "waiting" {
			continue
		}
		o.needy[s.ID] = true
		line := "It is waiting for your answer."
		if !s.Activity.IsZero() {
			line = "It is waiting for you to approve: " + flat(s.Activity)
		}
		entries = append(entries, entry{label: "WAITING", headline: sessionName(s), age: ago(o.rep.Now, s.LastActive), lines: []string{line}})
	}
	return entries
}
