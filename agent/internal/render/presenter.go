package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Presenter gives HTML templates the wording and the triage of the other formats. What it returns is plain text.
type Presenter struct{ o outliner }

// Fact is a named value.
type Fact struct{ Name, Value string }

// Note is a remark, with the command that follows from it. One without a label belongs to the one before it.
type Note struct {
	Label, Text, Command string
	List                 []string
}

// Card is a session that needs a person, or a fault. Finding is nil if a session only waits.
type Card struct {
	Label, Headline, Age, RunOn, Command string
	Lines                                []string
	Finding                              *report.Finding
	Session                              string
}

// Present words a report.
func Present(rep *report.Report, opt Options) Presenter {
	return Presenter{outlinerOf(rep, opt)}
}

// Verdict is the report in one line.
func (p Presenter) Verdict() string { return p.o.verdict() }

// Needs returns a card for each session that needs a person, the most urgent first.
func (p Presenter) Needs() (cards []Card) {
	for _, n := range p.o.needs {
		c := card(p.o.needEntry(n))
		if c.Session = n.ID; len(n.findings) > 0 {
			c.Finding = &n.findings[0]
		}
		cards = append(cards, c)
	}
	return cards
}

func card(e entry) Card {
	return Card{Label: e.label, Headline: e.headline, Age: e.age, RunOn: e.runOn, Command: e.command, Lines: e.lines}
}

// Faults returns what is to be fixed once, the worst first.
func (p Presenter) Faults() []report.Finding {
	return slices.SortedStableFunc(slices.Values(p.o.faults), faultOrder)
}

// Incident is findings that are probably one event, with the likely first cause first.
type Incident struct {
	Findings []report.Finding
	Timeline []finding.Moment
}

// Incidents returns those that need a person, the worst first. Their findings are not among the faults.
func (p Presenter) Incidents() []Incident { return publicIncidents(p.o.incidents) }

// IncidentsWith returns the incidents that a finding is part of.
func (p Presenter) IncidentsWith(f report.Finding) []Incident {
	return publicIncidents(slices.DeleteFunc(incidentsOf(p.o.rep), func(in incident) bool { return !in.has(f) }))
}

func publicIncidents(incidents []incident) (list []Incident) {
	for _, in := range incidents {
		list = append(list, Incident{in.members, in.timeline})
	}
	return list
}

// Minor returns the open findings that ask for nothing.
func (p Presenter) Minor() []report.Finding { return p.o.minor }

// Footer returns the remarks below the findings, and the closing lines.
func (p Presenter) Footer() ([]Note, []string) {
	o := outlineOf(p.o.rep, p.o.opt)
	return publicNotes(o.notes), o.closing
}

func publicNotes(notes []note) (list []Note) {
	for _, n := range notes {
		list = append(list, Note{Label: n.label, Text: n.text, Command: n.command, List: n.list})
	}
	return list
}

// publicFacts leaves out the facts with these names, for which a page has a better form.
func publicFacts(facts []fact, without ...string) (list []Fact) {
	for _, f := range facts {
		if !slices.Contains(without, f.name) {
			list = append(list, Fact{f.name, f.value})
		}
	}
	return list
}

// Ago says how long before the report something happened.
func (p Presenter) Ago(t time.Time) string { return ago(p.o.now, t) }

// Stamp writes an instant in UTC.
func (Presenter) Stamp(t time.Time) string { return stamp(t) }

// Label names a finding's kind in a word or two.
func (Presenter) Label(f report.Finding) string { return f.Label() }

// Place says in which sessions or file a finding shows.
func (p Presenter) Place(f report.Finding) string {
	where := cmp.Or(sessionNames(p.SessionsOf(f), sessionName), sourceOnHost(f))
	if len(f.Hosts) > 1 {
		return joined(", on ", where, hostsOf(f))
	}
	return where
}

// RunOn says where a finding's command must be run, if that is on another host.
func (p Presenter) RunOn(f report.Finding) string { return runOn(p.o.homeOf(f)) }

// Elsewhere reports whether a session is another host's.
func (p Presenter) Elsewhere(s finding.Session) bool { return p.o.fleet.elsewhere(s.Host) != "" }

// FleetNotes say which hosts the report is of.
func (p Presenter) FleetNotes() []Note { return publicNotes(p.o.fleet.notes()) }

// Caveats say so only if that is not all of them.
func (p Presenter) Caveats() []Note { return publicNotes(p.o.fleet.caveats()) }

// HostSources says what a host reads, and what is missing from its share.
func (Presenter) HostSources(h report.Host) string { return hostSources(h) }

// Command is a finding's own first step, if it has one.
func (p Presenter) Command(f report.Finding) string { return p.o.fitted(f) }

// SessionsOf returns the known root sessions that a finding touches.
func (p Presenter) SessionsOf(f report.Finding) []finding.Session {
	return p.o.sessions.of(f.Sessions)
}

// FindingFacts says where a finding stands in its life.
func (p Presenter) FindingFacts(f report.Finding) []Fact {
	return publicFacts(facts(p.o.rep, f), "Standing", "Session", "Fix", "What to do", "By hour", "By day", "Host", "Seen on", "")
}

// FixStanding says in a sentence where a fix is.
func (Presenter) FixStanding(f report.Fix) string { return fixStanding(f) }

// SessionName names a session as its owner knows it.
func (Presenter) SessionName(s finding.Session) string { return sessionName(s) }

func (p Presenter) lister() lister { return lister{triage: p.o.triage, hints: p.o.hints, rep: p.o.rep} }

// SessionFacts describes one session.
func (p Presenter) SessionFacts(s finding.Session) []Fact {
	return publicFacts(p.lister().facts(s), "Finding", "Sub-agent", "Title", "State", "Health", "Risks")
}

// SessionSteps returns the ways to take a session's work up again.
func (p Presenter) SessionSteps(s finding.Session) []Note {
	return publicNotes(p.lister().steps(s))
}

// Roots returns the trees that a selection picks, in the order of the list of sessions, with that list's verdict.
func (p Presenter) Roots(sel Selection) (roots []finding.Session, verdict string) {
	l := listerOf(p.o.rep, sel, p.o.opt)
	if roots = slices.Concat(l.needy, l.others); sel.All {
		roots = append(roots, l.old...)
	}
	return roots, l.fleet.verdict(l.verdict())
}

// Member is a session's row in a tree.
type Member struct {
	finding.Session
	Depth         int
	NeedsYou      bool
	Name, Place   string
	Remarks       []string
	TokensInBrief string
}

// Tree returns a session and all below it, each before its own sub-agents.
func (p Presenter) Tree(s finding.Session) []Member { return p.members(s, 0) }

func (p Presenter) members(s finding.Session, depth int) []Member {
	tokens := treeTokens(p.o.sessions.tree(s))
	m := Member{
		Session: s, Depth: depth, Name: cmp.Or(flat(s.Title), s.ID), Place: joined(" · ", sessionPlace(s), s.Agent),
		NeedsYou: p.lister().need(s) != nil, Remarks: p.lister().remarks(s), TokensInBrief: compact(tokens.Input + tokens.Output),
	}
	members := []Member{m}
	for _, child := range p.o.sessions.children[s.ID] {
		members = append(members, p.members(child, depth+1)...)
	}
	return members
}

// Event is a line of a session's timeline. Finding is empty unless it is about one.
type Event struct {
	At                      time.Time
	Text, Finding, Severity string
}

// Timeline returns when the faults of a session's tree began and last showed, and when each member last moved.
func (p Presenter) Timeline(s finding.Session) (events []Event) {
	members, root := p.o.sessions.tree(s), p.o.sessions.root(s)
	for _, f := range p.o.rep.Findings {
		if !slices.ContainsFunc(members, func(m finding.Session) bool { return slices.Contains(f.Sessions, m.ID) }) {
			continue
		}
		f = p.o.share(f, root)
		events = append(events, Event{f.FirstSeen, flat(f.Title), f.ID, f.Severity.String()})
		if f.LastSeen.After(f.FirstSeen) {
			events = append(events, Event{f.LastSeen, "Last seen, of " + counted(f.Count, "time") + ": " + strings.ToLower(f.Label()), f.ID, f.Severity.String()})
		}
	}
	for _, m := range members[1:] {
		events = append(events, Event{At: m.LastActive, Text: joined(" ", "Sub-agent", sessionTitle(m), "last moved, and is", string(m.State))})
	}
	events = append(events, Event{At: s.LastActive, Text: joined(": ", "Last activity", flat(s.Activity))})
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events
}
