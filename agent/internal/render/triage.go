package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// recent is how long after its last activity a session still counts as one of today's.
	recent = 24 * time.Hour
	// A session has gone on from an event once it has worked for goneOnAfter beyond it, or once it has moved at all,
	// come to rest, and the event is settledAfter old.
	goneOnAfter, settledAfter = 5 * time.Minute, time.Hour
)

// triage sorts a report's findings and sessions by what they ask of a person. Each list has its worst first.
type triage struct {
	now      time.Time
	sessions sessionIndex
	needs    []need
	// faults are fixed once, minor ones ask for nothing, and handovers are checkpoints that are due in calm sessions.
	faults, minor, handovers, history []report.Finding
	// incidents and pastIncidents are filled by link. The findings of past ones stay in history.
	incidents, pastIncidents []incident
	// closed ones are muted or resolved.
	closed []report.Finding
	// calm holds today's other sessions, and abandoned those that have waited for a person since before today.
	calm, abandoned []finding.Session
}

// need is a session that needs a person.
type need struct {
	finding.Session
	// findings are worded for this session. There are none if it only waits.
	findings []report.Finding
	// origin is the id of the likely first cause, if some of the findings are an incident of this session alone.
	origin string
}

func triageOf(rep *report.Report) triage {
	t := triage{now: rep.Now, sessions: indexSessions(rep)}
	troubles := map[string][]report.Finding{}
	for _, f := range slices.SortedStableFunc(slices.Values(rep.Findings), worstFirst) {
		switch {
		case !f.Open():
			t.closed = append(t.closed, f)
		case f.History:
			t.history = append(t.history, f)
		case f.Kind == finding.SessionCheckpointDue && len(t.sessions.of(f.Sessions)) > 0:
			t.handovers = append(t.handovers, f)
		case f.Severity == finding.Info:
			t.minor = append(t.minor, f)
		case !f.Kind.Is(finding.PerSession) || len(t.sessions.of(f.Sessions)) == 0:
			t.faults = append(t.faults, f)
		case !t.assign(f, troubles):
			t.minor = append(t.minor, f)
		}
	}
	for _, s := range t.sessions.roots {
		switch {
		case troubles[s.ID] != nil || s.State == finding.Waiting && t.today(s):
			t.addNeed(s, troubles[s.ID])
		case t.today(s):
			t.calm = append(t.calm, s)
		case s.State == finding.Waiting:
			t.abandoned = append(t.abandoned, s)
		}
	}
	slices.SortStableFunc(t.needs, func(a, b need) int { return cmp.Compare(b.urgency(), a.urgency()) })
	return t
}

func worstFirst(a, b report.Finding) int { return cmp.Compare(b.Severity, a.Severity) }

func (t *triage) today(s finding.Session) bool { return t.now.Sub(s.LastActive) < recent }

// assign adds a finding to the troubles of each session that it still holds up, and reports whether there was one.
func (t *triage) assign(f report.Finding, troubles map[string][]report.Finding) (assigned bool) {
	for _, s := range t.sessions.of(f.Sessions) {
		if share := t.share(f, s); t.holdsUp(share, s) {
			troubles[s.ID], assigned = append(troubles[s.ID], share), true
		}
	}
	return assigned
}

// share returns a finding as it last showed in one root session's tree.
func (t *triage) share(f report.Finding, root finding.Session) report.Finding {
	inTree := func(id string) bool { return t.sessions.root(t.sessions.byID[id]).ID == root.ID }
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
	if len(t.sessions.of(f.Sessions)) > 1 && !strings.Contains(f.Command.String(), root.ID) {
		f.Command = redact.Text{} // it is another session's
	}
	return f
}

func (t *triage) holdsUp(f report.Finding, s finding.Session) bool {
	beyond, shared := s.LastActive.Sub(f.LastSeen), len(t.sessions.of(f.Sessions)) > 1
	switch {
	case f.Severity == finding.Info, !t.today(s) && (shared || t.now.Sub(f.LastSeen) >= recent):
		return false
	case f.Kind.Is(finding.Lasting):
		return true
	case beyond > goneOnAfter, shared && beyond < -goneOnAfter: // the latter happened in another session
		return false
	}
	atRest := s.State == finding.Idle || s.State == finding.Ended
	return !atRest || beyond <= 0 || t.now.Sub(f.LastSeen) < settledAfter
}

// addNeed puts what is true now before what once happened, and takes in the session's due checkpoint.
func (t *triage) addNeed(s finding.Session, findings []report.Finding) {
	rank := func(f report.Finding) int {
		if !f.Kind.Is(finding.Lasting) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Or(worstFirst(a, b), cmp.Compare(rank(a), rank(b))) })
	if i := slices.IndexFunc(t.handovers, func(f report.Finding) bool { return slices.Contains(f.Sessions, s.ID) }); i >= 0 && findings != nil {
		findings = append(findings, t.handovers[i])
		t.handovers = slices.Delete(t.handovers, i, i+1)
	}
	t.needs = append(t.needs, need{Session: s, findings: findings})
}

func (n need) urgency() finding.Severity {
	if len(n.findings) == 0 {
		return finding.Info
	}
	return n.findings[0].Severity
}

// waiting says what a session that waits for a person is waiting for.
func waiting(s finding.Session) string {
	switch {
	case s.State != finding.Waiting:
		return ""
	case s.Activity.IsZero():
		return "It is waiting for your answer."
	}
	return "It is waiting for you: " + flat(s.Activity)
}
