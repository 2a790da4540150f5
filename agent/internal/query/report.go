package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Report joins the view to a cycle and to the answers that are stored now. No list in it is nil.
func (v *View) Report(ctx context.Context, last store.Cycle) (*report.Report, error) {
	findings, err := v.findings(ctx)
	if err != nil {
		return nil, err
	}
	sources := append([]diagnostics.Reading{}, last.Readings...)
	for i := range sources {
		sources[i].Skipped = append([]diagnostics.Skip{}, sources[i].Skipped...)
	}
	rules := []report.Mute{}
	for _, m := range v.rules {
		rules = append(rules, v.shown(m))
	}
	fixes, err := v.fixes(ctx)
	if err != nil {
		return nil, err
	}
	branch, err := v.state.Ledger.FixBranch(ctx)
	if err != nil {
		return nil, err
	}
	omitted, stream := v.rest(ctx)
	return &report.Report{
		Schema: report.Schema, Now: v.query.Now, Findings: findings, Omitted: omitted, Stream: stream, Sessions: v.sessionsInScope(), Sources: sources,
		Incidents: v.incidents(), Muted: v.muted, MuteRules: rules, Fixes: fixes, Branch: branch,
		Model: last.Model, Searched: append([]redact.Text{}, last.Searched...), LastCycle: last.Ran, LastWatch: last.Watched,
		Notifications: last.Notifications, Fleet: v.fleet,
	}, nil
}

func (v *View) incidents() []finding.Incident {
	var open []finding.Finding
	for _, entry := range v.entries {
		if entry.Open() {
			open = append(open, entry.Finding.Finding)
		}
	}
	return append([]finding.Incident{}, diagnostics.Incidents(open)...)
}

func (v *View) findings(ctx context.Context) ([]report.Finding, error) {
	complete, err := v.completer(ctx)
	if err != nil {
		return nil, err
	}
	findings := make([]report.Finding, len(v.entries))
	for i, entry := range v.entries {
		findings[i] = complete(entry)
	}
	return findings, nil
}

// completer returns what joins an entry to its answer and its fix.
func (v *View) completer(ctx context.Context) (func(Entry) report.Finding, error) {
	analyses, err := v.state.Ledger.Analyses(ctx)
	if err != nil {
		return nil, err
	}
	fixes, err := v.fixes(ctx)
	if err != nil {
		return nil, err
	}
	newest := map[string]string{}
	for _, f := range fixes {
		newest[f.Finding] = f.ID
	}
	return func(e Entry) report.Finding {
		e.Analysis, e.Parts, e.Fix = analyses[e.ID], e.parts(), newest[e.ID]
		return e.Finding
	}, nil
}

// parts keeps what adding up loses: which call, time and command belong to which session.
func (e Entry) parts() []report.Part {
	parts := []report.Part{}
	if len(e.Sessions) < 2 {
		return parts
	}
	for _, s := range e.sourceTotals {
		if f := s.Finding; s.State != ledger.Ended && len(f.Sessions) > 0 {
			parts = append(parts, report.Part{
				Host: s.Host, Sessions: f.Sessions, Severity: f.Severity, Title: f.Title, Count: f.Count,
				FirstSeen: f.FirstSeen, LastSeen: f.LastSeen, Remedy: f.Remedy, Command: f.Command,
			})
		}
	}
	return parts
}

// sessionsInScope returns the most recently active first.
func (v *View) sessionsInScope() []finding.Session {
	sessions := []finding.Session{}
	for _, session := range v.sessions {
		if v.query.Sources == nil || v.query.Sources[session.Source] {
			if v.fleet != nil {
				session.Host = cmp.Or(session.Host, v.fleet.Host)
			}
			session.Health.Risks = append([]redact.Text{}, session.Health.Risks...)
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, func(a, b finding.Session) int {
		return cmp.Or(b.LastActive.Compare(a.LastActive), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Source, b.Source))
	})
	return sessions
}
