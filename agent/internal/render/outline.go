package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxRemarks bounds the sessions that the count of fine ones singles out.
const maxRemarks = 3

// outline is what a report says, in order. Any string in it may hold watched text, always on one line.
type outline struct {
	verdict string
	// fleet stands right below the verdict.
	fleet    []note
	sections []section
	notes    []note
	closing  []string
}

type section struct {
	heading string
	entries []entry
	briefs  []brief
	// example is the command that shows the first brief in full, for a document. A terminal gives each its own.
	example string
	// limit, unless it is 0, bounds the section in a terminal, and rest sums up what is beyond it.
	limit int
	rest  string
}

// entry is a session that needs a person, a fault or an incident.
type entry struct {
	label, headline, age string
	lines                []string
	command              string
	// runOn says where, if the command is for another host.
	runOn string
	// severity and trend are those of its finding, if it has one.
	severity finding.Severity
	trend    string
	// An incident's other findings, timeline and explanation follow its lines.
	linked      []brief
	timeline    []timelineRow
	explanation string
}

// brief is something that asks for no action, and so gets one line. A detail goes below that.
type brief struct {
	label, place, text, id, age, detail string
	trend, command                      string
	severity                            finding.Severity
}

// note is one remark below the findings. One without a label belongs to the one before it.
type note struct {
	label, text string
	// list holds paths, each for a line of its own.
	list    []string
	command string
}

// outliner turns one report into an outline.
type outliner struct {
	triage
	hints
	rep *report.Report
	// explained names the finding for which each explanation was given, and advised the remedies given. Neither is
	// printed twice.
	explained map[string]string
	advised   map[string]bool
}

func outlinerOf(rep *report.Report, opt Options) outliner {
	t := triageOf(rep)
	t.link(incidentsOf(rep))
	return outliner{t, hintsFor(rep, t.sessions, opt), rep, map[string]string{}, map[string]bool{}}
}

func outlineOf(rep *report.Report, opt Options) outline {
	o := outlinerOf(rep, opt)
	needs := section{heading: "Needs you"}
	for _, n := range o.needs {
		needs.entries = append(needs.entries, o.needEntry(n))
	}
	sections := slices.Concat([]section{needs, o.incidentSection()}, o.faultSections(), []section{o.fixSection(), o.section("Worth knowing", nil, o.minor)})
	if opt.History {
		sections = append(sections, o.historySection())
	}
	sections = append(sections, o.closedSections()...)
	return outline{
		verdict:  o.verdict(),
		fleet:    o.fleet.notes(),
		sections: slices.DeleteFunc(sections, func(s section) bool { return len(s.entries)+len(s.briefs) == 0 }),
		notes:    slices.Concat(o.fine(), o.historyNote(), o.filteredNote(), o.beyondNote(), o.mutedNotes(), assumed(rep.Sources), unread(rep.Sources), unsent(rep), o.gettingStarted()),
		closing:  filled(o.model(), lastRuns(rep), opt.Remark),
	}
}

func (o outliner) section(heading string, full, lesser []report.Finding) section {
	s := section{heading: heading}
	for _, f := range full {
		s.entries = append(s.entries, o.faultEntry(f))
	}
	for _, f := range lesser {
		s.briefs = append(s.briefs, o.brief(f))
	}
	if len(lesser) > 0 {
		s.example = o.own("show", o.findingID(lesser[0]))
	}
	return s
}

func (o outliner) historySection() section {
	var told []entry
	linked := map[string]bool{}
	for _, in := range o.pastIncidents {
		told = append(told, o.incidentEntry(in))
		maps.Copy(linked, idSet(in.members))
	}
	lone := slices.DeleteFunc(slices.Clone(o.history), func(f report.Finding) bool { return linked[f.ID] })
	split := slices.IndexFunc(lone, func(f report.Finding) bool { return f.Severity == finding.Info })
	if split < 0 {
		split = len(lone)
	}
	s := o.section("History", lone[:split], lone[split:])
	s.entries = append(told, s.entries...)
	for _, left := range o.abandoned {
		s.briefs = append(s.briefs, brief{
			label: "WAITING", place: sessionPlace(left), text: waiting(left), age: ago(o.now, left.LastActive),
			command: o.own("sessions", o.sessionID(left)),
		})
	}
	return s
}

func (o outliner) historyNote() []note {
	var parts []string
	if n := o.historyCount(); n > 0 {
		parts = append(parts, counted(n, "fault"))
	}
	if n := len(o.abandoned); n > 0 {
		parts = append(parts, counted(n, "unanswered question"))
	}
	if parts == nil || o.opt.History {
		return nil
	}
	text := strings.Join(parts, " and ") + " in sessions inactive for over 24 hours."
	if o.opt.Unsaved {
		text += " Add --history to list them."
	}
	return []note{{label: "HISTORY", text: text, command: o.own("report --history", o.filterFlags())}}
}

// fine counts today's sessions that need nobody, and singles out those that soon may.
func (o outliner) fine() []note {
	states := map[finding.SessionState]int{}
	for _, s := range o.calm {
		states[s.State]++
	}
	var parts []string
	for _, state := range []finding.SessionState{finding.Working, finding.Idle, finding.Ended} {
		if n := states[state]; n > 0 && parts == nil {
			parts = append(parts, counted(n, "session")+" "+string(state))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	notes := o.remarks()
	if o.rep.Filtered != nil { // it may hide what ails them
		return notes
	}
	if more := len(notes) - maxRemarks; more > 0 {
		notes = append(notes[:maxRemarks], note{text: fmt.Sprintf("And %d more like these.", more), command: o.own("sessions")})
	}
	if parts != nil {
		notes = slices.Insert(notes, 0, note{text: strings.Join(parts, ", ") + "."})
	}
	if len(notes) > 0 {
		notes[0].label = "FINE"
	}
	return notes
}

func (o outliner) remarks() (notes []note) {
	due := map[string]bool{}
	for _, f := range o.handovers {
		s := o.sessions.of(f.Sessions)[0]
		due[s.ID] = true
		text := joined(" ", sessionPlace(s), "·", sentence(flat(f.Title)), o.remedy(f), runOn(o.homeOf(f))) // the remedy names a saved note
		notes = append(notes, note{text: text, command: o.fitted(f)})
	}
	for _, s := range o.calm {
		if s.Health.Status == finding.Degraded && s.State != finding.Ended && !due[s.ID] {
			notes = append(notes, note{text: joined(": ", sessionPlace(s)+" is degraded", risks(s)) + "."})
		}
	}
	return notes
}
