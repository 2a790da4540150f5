package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxProjects bounds the projects that the error for an unknown one lists.
const maxProjects = 20

// SessionFilter picks sessions. An empty field picks all.
type SessionFilter struct{ Agent, Project, State string }

// Matches reports whether the filter picks a session. A project's name is matched whole, in any case.
func (f SessionFilter) Matches(s finding.Session) bool {
	return (f.Agent == "" || f.Agent == s.Agent) && (f.State == "" || f.State == string(s.State)) &&
		(f.Project == "" || strings.EqualFold(f.Project, s.Project.String()))
}

// Check fails if there are sessions, and none is of the filter's project. The error names projects in their order.
func (f SessionFilter) Check(sessions []finding.Session) error {
	if len(sessions) == 0 || slices.ContainsFunc(sessions, SessionFilter{Project: f.Project}.Matches) {
		return nil
	}
	var projects []string
	for _, s := range sessions {
		if name := s.Project.OneLine().String(); name != "" && !slices.Contains(projects, name) {
			projects = append(projects, name)
		}
	}
	if len(projects) == 0 {
		return errors.New("no session names its project; leave --project out")
	}
	list := strings.Join(projects[:min(len(projects), maxProjects)], ", ")
	if more := len(projects) - maxProjects; more > 0 {
		list += fmt.Sprintf(", or %d older ones that `snagwatch sessions --all` shows", more)
	}
	return fmt.Errorf("no session is of the project %q; choose from %s", f.Project, list)
}

// PickSession returns the known session that name stands for, as [Reader.Checkpoint] reads names. It takes the latest first.
func PickSession(known []finding.Session, name string) (finding.Session, error) {
	s, err := sessionNamed(name, known)
	if err == nil && s.ID == "" {
		err = fmt.Errorf("no scan has found a session in %s; run `snagwatch scan` on it first", name)
	}
	return s, err
}

// SessionsSince is [Reader.Report] for a list of sessions. It leaves out those that have been inactive since a time.
func (d *Reader) SessionsSince(ctx context.Context, q Query, since time.Time) (*report.Report, error) {
	sessions, err := d.state.Store.SessionsSince(ctx, since)
	if err != nil {
		return nil, err
	}
	page, err := Find(ctx, d.state, sessions, q)
	if err != nil {
		return nil, err
	}
	last, err := page.lastCycle(ctx)
	if err != nil {
		return nil, err
	}
	return page.Report(ctx, last)
}

// SessionsNamed returns the sessions of the page's findings, but for those of history unless it is asked for.
func (p *Page) SessionsNamed(history bool) (ids []string) {
	for _, r := range p.Findings {
		if history || !r.History {
			ids = append(ids, r.Sessions...)
		}
	}
	return ids
}

// MutesByProject reports whether the page's findings depend on the projects of their sessions.
func (p *Page) MutesByProject() bool {
	return slices.ContainsFunc(p.rules, func(m ledger.Mute) bool { return m.Rule.Project != "" })
}

// MutesIn reports whether a mute would hide a finding of this kind in one of the page's sessions.
func (p *Page) MutesIn(kind finding.Kind, s finding.Session) bool {
	r := ledger.Record{SourceTotals: []ledger.SourceTotal{{Source: ledger.IDOf(s.Source), State: ledger.Live}}}
	r.Kind, r.Sessions = kind, []string{s.ID}
	if kind == finding.SessionQuota {
		r.ID = s.Limit.Finding
	}
	return p.MuteOf(r) != nil
}

// AddSessions shows the page sessions that have been inactive for a day. They change no finding, unless
// [Page.MutesByProject].
func (p *Page) AddSessions(sessions []finding.Session) {
	p.sessions = slices.Concat(p.sessions, sessions)
	for _, session := range sessions {
		p.projects[session.ID] = session.Project.String()
	}
}
