package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/prompts"
)

// matter is what one prompt is about: an incident, or a finding that is in none.
type group struct {
	// cases has the likely first cause first.
	cases    []Case
	timeline []finding.Moment
	// waiting holds the cases that lack an answer. A failure is kept under the first of them.
	waiting []Case
}

// gather links cases, which come worst first, and keeps that order by each matter's worst.
func gather(cases []Case) []group {
	findings, byID := make([]finding.Finding, len(cases)), map[string]Case{}
	for i, c := range cases {
		c.Finding = c.Finding.Numbered()
		findings[i], byID[c.Finding.ID] = c.Finding, c
	}
	incidents := map[string]finding.Incident{}
	for _, incident := range diagnostics.Incidents(findings) {
		for _, id := range incident.Findings {
			incidents[id] = incident
		}
	}
	var groups []group
	for _, f := range findings {
		if _, free := byID[f.ID]; !free {
			continue
		}
		incident, linked := incidents[f.ID]
		if !linked {
			incident.Findings = []string{f.ID}
		}
		m := group{timeline: incident.Timeline}
		for _, id := range incident.Findings {
			m.cases = append(m.cases, byID[id])
			delete(byID, id)
		}
		groups = append(groups, m)
	}
	return groups
}

// subject reads the first cause's context. Where that has no session or no source, the first case that has one lends it.
func (a *Explainer) subject(ctx context.Context, m group) prompts.Subject {
	s := prompts.Subject{Timeline: m.timeline, Status: a.redactor.Text(string(m.cases[0].Status))}
	for _, c := range m.cases {
		s.Findings = append(s.Findings, c.Finding)
	}
	read := func(has func(finding.Finding) bool) (c prompts.Context) {
		if i := slices.IndexFunc(s.Findings, has); i > 0 && m.cases[i].Context != nil {
			c = m.cases[i].Context(ctx)
		}
		return c
	}
	if first := m.cases[0]; first.Context != nil {
		s.Context = first.Context(ctx)
	}
	if other := read(func(f finding.Finding) bool { return len(f.Sessions) > 0 }); other.Session != nil {
		s.Context.Session, s.Context.Steps = other.Session, other.Steps
	}
	if other := read(func(f finding.Finding) bool { return f.Location != nil }); len(other.Code) > 0 {
		s.Context.Code, s.Context.Commits = other.Code, other.Commits
	}
	// An incident that has grown costs one more call, not one more conversation.
	s.MayAsk = a.cfg.MoreRounds > 0 && len(m.waiting) == len(m.cases)
	return s
}

// analysis words an answer for one of the cases that it is about. A quote of another's evidence names that finding.
func (a *Explainer) analysis(answer prompts.Answer, cases []Case, member int) report.Analysis {
	analysis := report.Analysis{
		Cause: answer.Cause, NextStep: answer.NextStep, Confidence: answer.Confidence, Harmless: answer.Harmless, Model: a.redactor.Text(a.cfg.Name),
	}
	for _, quote := range answer.Quotes {
		evidence := quote.Evidence
		if quote.Member != member && quote.Member >= 0 && quote.Member < len(cases) {
			evidence = fmt.Sprintf("%s of %.8s", evidence, cases[quote.Member].Finding.ID)
		}
		analysis.Quotes = append(analysis.Quotes, report.Quote{Evidence: evidence, Text: quote.Text})
	}
	return analysis
}
