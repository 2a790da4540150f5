package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Report joins the page to a cycle, and to the answers and fixes that are stored now. No list in it is nil.
func (p *Page) Report(ctx context.Context, last store.Cycle) (*report.Report, error) {
	sources := append([]diagnostics.Reading{}, last.Readings...)
	for i := range sources {
		sources[i].Skipped = append([]diagnostics.Skip{}, sources[i].Skipped...)
	}
	rules := []report.Mute{}
	for _, m := range p.rules {
		rules = append(rules, p.reportMute(m))
	}
	fixes, err := p.fixes(ctx)
	if err != nil {
		return nil, err
	}
	branch, err := p.state.Ledger.FixBranch(ctx)
	if err != nil {
		return nil, err
	}
	muted := p.Counts.Sum(func(c report.Class) bool { return c.Status == report.Muted })
	rep := &report.Report{
		Schema: report.Schema, Now: p.query.Now, Sessions: p.sessionsInScope(), Sources: sources,
		Incidents: p.incidents(), Muted: muted, MuteRules: rules, Fixes: fixes, Branch: branch,
		Model: last.Model, Searched: append([]redact.Text{}, last.Searched...), LastCycle: last.Ran, LastWatch: last.Watched,
		Notifications: last.Notifications, Fleet: p.fleet.Report,
	}
	return rep, p.fillReport(ctx, rep)
}

func (p *Page) incidents() []finding.Incident {
	var open []finding.Finding
	for _, r := range p.Findings {
		if r.Open() {
			open = append(open, r.Finding.Finding)
		}
	}
	return append([]finding.Incident{}, diagnostics.Incidents(open)...)
}

// fillReport makes the page's findings those of the report.
func (p *Page) fillReport(ctx context.Context, rep *report.Report) (err error) {
	rep.Findings, err = p.reportFindings(ctx)
	rep.Omitted = p.Omitted
	rep.Stream = nil
	if p.Omitted == nil {
		return err
	}
	rep.Stream = func(yield func(report.Finding, error) bool) {
		for r, err := range p.Every(ctx) {
			p.addAnswers(&r)
			if !yield(r.Finding, err) {
				return
			}
		}
	}
	return err
}

// reportFindings returns the page's findings with their analyses and fixes.
func (p *Page) reportFindings(ctx context.Context) ([]report.Finding, error) {
	if err := p.loadAnswers(ctx); err != nil {
		return nil, err
	}
	findings := make([]report.Finding, len(p.Findings))
	for i, r := range p.Findings {
		findings[i] = r.Finding
	}
	return findings, nil
}

// loadAnswers gives the page's findings the analyses and fixes that are stored now.
func (p *Page) loadAnswers(ctx context.Context) error {
	fixes, err := p.fixes(ctx)
	if err != nil {
		return err
	}
	p.newestFix = map[string]string{}
	for _, f := range fixes {
		p.newestFix[f.Finding] = f.ID
	}
	p.analyses, err = answers.In(p.state.Ledger).Analyses(ctx)
	for i := range p.Findings {
		p.addAnswers(&p.Findings[i])
	}
	return err
}

func (p *Page) addAnswers(r *ledger.Record) {
	r.Analysis = p.analyses[r.ID]
	r.Fix = p.newestFix[r.ID]
}

// sessionsInScope returns the most recently active first.
func (s *snapshot) sessionsInScope() []finding.Session {
	sessions := []finding.Session{}
	for _, session := range s.sessions {
		if s.base.Sources == nil || s.base.Sources[session.Source] {
			session.Host = cmp.Or(session.Host, s.state.Fleet.HostName())
			session.Health.Risks = append([]redact.Text{}, session.Health.Risks...)
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, func(a, b finding.Session) int {
		return cmp.Or(b.LastActive.Compare(a.LastActive), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Source, b.Source))
	})
	return sessions
}
