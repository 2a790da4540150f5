package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/prompts"
)

// group is what one prompt is about: an incident, or a finding that is in none.
type group struct {
	// findings has the likely first cause first.
	findings []ledger.Record
	timeline []finding.Moment
	// waiting holds the findings that lack an answer. A failure is kept under the first of them.
	waiting []ledger.Record
}

// gather links findings, which come worst first, and keeps that order by each group's worst.
func gather(records []ledger.Record) []group {
	findings := make([]finding.Finding, len(records))
	byID := map[string]ledger.Record{}
	for i, r := range records {
		r.Finding.Finding = r.Numbered()
		findings[i] = r.Finding.Finding
		byID[r.ID] = r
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
		g := group{timeline: incident.Timeline}
		for _, id := range incident.Findings {
			g.findings = append(g.findings, byID[id])
			delete(byID, id)
		}
		groups = append(groups, g)
	}
	return groups
}

// subject reads the first cause's context. Where that has no session or no source, the first finding that has one lends it.
func (r *round) subject(ctx context.Context, g group) prompts.Subject {
	s := prompts.Subject{Timeline: g.timeline, Status: r.redactor.Text(string(g.findings[0].Status))}
	for _, member := range g.findings {
		s.Findings = append(s.Findings, member.Finding.Finding)
	}
	read := func(has func(finding.Finding) bool) prompts.Context {
		i := slices.IndexFunc(s.Findings, has)
		if i <= 0 {
			return prompts.Context{}
		}
		return r.readContext(ctx, s.Findings[i])
	}
	s.Context = r.readContext(ctx, s.Findings[0])
	if other := read(func(f finding.Finding) bool { return len(f.Sessions) > 0 }); other.Session != nil {
		s.Context.Session, s.Context.Steps = other.Session, other.Steps
	}
	if other := read(func(f finding.Finding) bool { return f.Location != nil }); len(other.Code) > 0 {
		s.Context.Code, s.Context.Commits, s.Context.InRepository = other.Code, other.Commits, other.InRepository
	}
	// An incident that has grown costs one more call, not one more conversation.
	s.MayAsk = r.cfg.MoreRounds > 0 && len(g.waiting) == len(g.findings)
	return s
}

// analysis words an answer for one of the findings that it is about. A quote of another's evidence names that finding.
func (a *Explainer) analysis(answer prompts.Answer, findings []ledger.Record, member int) report.Analysis {
	analysis := report.Analysis{
		Cause: answer.Cause, NextStep: answer.NextStep, Confidence: answer.Confidence, Harmless: answer.Harmless, Model: a.redactor.Text(a.cfg.Name),
		Quotes: []report.Quote{},
	}
	for _, quote := range answer.Quotes {
		evidence := quote.Evidence
		if quote.Member != member && quote.Member >= 0 && quote.Member < len(findings) {
			evidence = fmt.Sprintf("%s of %.8s", evidence, findings[quote.Member].ID)
		}
		analysis.Quotes = append(analysis.Quotes, report.Quote{Evidence: evidence, Text: quote.Text})
	}
	return analysis
}
