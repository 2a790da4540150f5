// Package triage ranks a report's findings and sessions by what they ask of a person. It chooses no words.
package triage

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// Recent is how long after its last activity a session still counts as one of today's.
	Recent = 24 * time.Hour
	// MaxNamed bounds the findings that a report names for one session.
	MaxNamed = 4
	// A session has recovered from an event once it has worked for recoveredAfter beyond it, or once it has moved at
	// all, come to rest, and the event is settledAfter old.
	recoveredAfter, settledAfter = 5 * time.Minute, time.Hour
)

// Triage is a report's findings and sessions, sorted into lists. Each list has its worst first, and is otherwise in the
// report's order.
type Triage struct {
	Now   time.Time
	Trees Trees
	Needs []Need
	// Faults need fixing but block no session, Minor findings ask for nothing, and Closed ones are muted or resolved.
	Faults, Minor, History, Closed []report.Finding
	// Checkpoints are those that are due in sessions with no other finding to show.
	Checkpoints []report.Finding
	// The findings of Incidents are not among Faults, Minor and History. Those of PastIncidents stay in History.
	Incidents, PastIncidents []Incident
	// Items is Incidents and Faults in one list.
	Items []Item
	// Calm holds today's other sessions, and Abandoned those that have waited for a person since before today.
	Calm, Abandoned []finding.Session

	allIncidents []Incident
	// faultsByRoot is worked out when first asked for, since only lists of sessions need it.
	faultsByRoot func() map[string][]*report.Finding
}

// Need is a root session that needs a person.
type Need struct {
	finding.Session
	// Findings are as [Triage.InTree] gives them. There are none if the session only waits for an answer.
	Findings []report.Finding
	// FirstCause is a finding's id, if some of the findings are an incident of this session alone.
	FirstCause string
}

// New sorts a report, which it does not change.
func New(rep *report.Report) *Triage {
	t := &Triage{Now: rep.Now, Trees: newTrees(rep.Sessions), allIncidents: incidentsOf(rep)}
	blockers := map[string][]report.Finding{}
	ranked := slices.SortedStableFunc(slices.Values(rep.Findings), worstFirst)
	t.faultsByRoot = sync.OnceValue(func() map[string][]*report.Finding { return t.indexFaults(ranked) })
	for _, f := range ranked {
		switch {
		case !f.Open():
			t.Closed = append(t.Closed, f)
		case f.History:
			t.History = append(t.History, f)
		case f.Kind == finding.SessionCheckpointDue && len(t.Trees.RootsOf(f)) > 0:
			t.Checkpoints = append(t.Checkpoints, f)
		case f.Severity == finding.Info:
			t.Minor = append(t.Minor, f)
		case !f.Kind.Is(finding.PerSession) || len(t.Trees.RootsOf(f)) == 0:
			t.Faults = append(t.Faults, f)
		case !t.assign(f, blockers):
			t.Minor = append(t.Minor, f)
		}
	}
	for _, s := range t.Trees.Roots {
		switch {
		case blockers[s.ID] != nil || Waits(s) && t.today(s) || t.CanGoOn(s):
			t.addNeed(s, blockers[s.ID])
		case t.today(s):
			t.Calm = append(t.Calm, s)
		case s.State == finding.Waiting:
			t.Abandoned = append(t.Abandoned, s)
		}
	}
	slices.SortStableFunc(t.Needs, func(a, b Need) int { return cmp.Compare(b.severity(), a.severity()) })
	t.placeIncidents()
	t.Items = t.rankItems(ranked)
	return t
}

// Waits reports whether a session has asked its person for something, in the course of a turn or at its end.
func Waits(s finding.Session) bool { return s.State == finding.Waiting || s.Wait.Blocks() }

// CanGoOn reports whether a session that is still open has not been prompted since the limit that stopped it ended today.
func (t *Triage) CanGoOn(s finding.Session) bool {
	since := t.Now.Sub(s.Limit.Ends)
	return !s.State.Over() && s.Limit.Ends.After(s.LastActive) && since >= 0 && since < Recent
}

func worstFirst(a, b report.Finding) int { return cmp.Compare(b.Severity, a.Severity) }

func (t *Triage) today(s finding.Session) bool { return t.Now.Sub(s.LastActive) < Recent }

// assign adds a finding to the blockers of each session that it still blocks, and reports whether there was one.
func (t *Triage) assign(f report.Finding, blockers map[string][]report.Finding) (assigned bool) {
	for _, s := range t.Trees.RootsOf(f) {
		own := t.InTree(f, s)
		if t.blocks(own, s) {
			blockers[s.ID] = append(blockers[s.ID], own)
			assigned = true
		}
	}
	return assigned
}

// InTree returns a finding as it last showed in one root session's tree.
func (t *Triage) InTree(f report.Finding, root finding.Session) report.Finding {
	inTree := func(id string) bool { return t.Trees.Root(t.Trees.ByID[id]).ID == root.ID }
	var own *report.Part
	for i, part := range f.Parts {
		if slices.ContainsFunc(part.Sessions, inTree) && (own == nil || part.LastSeen.After(own.LastSeen)) {
			own = &f.Parts[i]
		}
	}
	if own != nil {
		f.Sessions, f.Severity, f.Title, f.Remedy, f.Command = own.Sessions, own.Severity, own.Title, own.Remedy, own.Command
		f.Count, f.FirstSeen, f.LastSeen = own.Count, own.FirstSeen, own.LastSeen
	}
	if len(t.Trees.RootsOf(f)) > 1 && !strings.Contains(f.Command.String(), root.ID) {
		f.Command = redact.Text{} // it is another session's
	}
	return f
}

// blocks reports whether a finding still keeps a session from going on.
func (t *Triage) blocks(f report.Finding, s finding.Session) bool {
	workedOn := s.LastActive.Sub(f.LastSeen)
	shared := len(t.Trees.RootsOf(f)) > 1
	switch {
	case f.Kind == finding.SessionQuota: // a weekly limit holds a session for days, but only while it is that which stopped it
		return s.Limit.Finding == f.ID
	case f.Severity == finding.Info, !t.today(s) && (shared || t.Now.Sub(f.LastSeen) >= Recent):
		return false
	case f.Kind.Is(finding.Lasting):
		return true
	case workedOn > recoveredAfter, shared && workedOn < -recoveredAfter: // the latter happened in another session
		return false
	}
	atRest := s.State == finding.Idle || s.State == finding.Ended
	return !atRest || workedOn <= 0 || t.Now.Sub(f.LastSeen) < settledAfter
}

// addNeed puts lasting conditions before past events, and the session's due checkpoint last.
func (t *Triage) addNeed(s finding.Session, findings []report.Finding) {
	rank := func(f report.Finding) int {
		if f.Kind.Is(finding.Lasting) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Or(worstFirst(a, b), rank(a)-rank(b)) })
	due := slices.IndexFunc(t.Checkpoints, func(f report.Finding) bool { return slices.Contains(f.Sessions, s.ID) })
	if due >= 0 && findings != nil {
		findings = append(findings, t.Checkpoints[due])
		t.Checkpoints = slices.Delete(t.Checkpoints, due, due+1)
	}
	t.Needs = append(t.Needs, Need{Session: s, Findings: findings})
}

func (n Need) severity() finding.Severity {
	if len(n.Findings) == 0 {
		return finding.Info
	}
	return n.Findings[0].Severity
}

// NeedOf returns why a session needs a person, or nil if it does not.
func (t *Triage) NeedOf(s finding.Session) *Need {
	for i := range t.Needs {
		if t.Needs[i].ID == s.ID {
			return &t.Needs[i]
		}
	}
	return nil
}

// Pick returns the root sessions that match: those that need a person, today's others, and the long inactive.
func (t *Triage) Pick(matches func(finding.Session) bool) (needy, active, old []finding.Session) {
	for _, n := range t.Needs {
		if matches(n.Session) {
			needy = append(needy, n.Session)
		}
	}
	for _, s := range t.Trees.Roots {
		switch {
		case !matches(s) || t.NeedOf(s) != nil:
		case t.today(s):
			active = append(active, s)
		default:
			old = append(old, s)
		}
	}
	order := []finding.SessionState{finding.Stalled, finding.Died, finding.Working, finding.Idle, finding.Ended}
	slices.SortStableFunc(active, func(a, b finding.Session) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
	return needy, active, old
}

// Hosts returns silent hosts first, then degraded ones, those with unreadable sources, those that are away, and the rest.
func Hosts(hosts []report.Host) []report.Host {
	rank := func(h report.Host) int {
		troubles := []bool{h.State == report.HostSilent, h.State == report.HostDegraded, h.Unreadable > 0, h.State == report.HostAway, true}
		return slices.Index(troubles, true)
	}
	return slices.SortedStableFunc(slices.Values(hosts), func(a, b report.Host) int { return rank(a) - rank(b) })
}
