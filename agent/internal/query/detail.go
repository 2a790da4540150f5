package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Detail is one finding, with what the sum of its source totals loses.
type Detail struct {
	report.Finding
	// Newest holds the newest evidence first. A log's is one occurrence each; a session's is the steps of one.
	Newest []finding.Evidence
	// Sources counts it by source, the most first. It leaves out those that have no evidence to be named by.
	Sources []SourceShare
	// Shared says that the whole finding is in other sessions too, beside those that it was asked for.
	Shared bool
}

// SourceShare is one source's count of a finding.
type SourceShare struct {
	Host     string
	Path     redact.Text
	Count    int64
	LastSeen time.Time
}

// DetailOf returns the detail that a finding's sum alone can give.
func DetailOf(f report.Finding) Detail {
	return Detail{Finding: f, Newest: newestEvidence(f.Finding, f.Evidence)}
}

// Detail is [Reader.FindingOn] in detail. If any of these sessions has the finding, it is added up from their share alone.
func (d *Reader) Detail(ctx context.Context, now time.Time, host, idPrefix string, sessions []finding.Session) (Detail, error) {
	page, err := d.Find(ctx, Query{Now: now, Host: host, IDs: []string{idPrefix}})
	if err != nil {
		return Detail{}, err
	}
	if err := page.loadAnswers(ctx); err != nil {
		return Detail{}, err
	}
	r := page.Findings[0]
	whole := r.Finding.Finding
	theirs := slices.DeleteFunc(slices.Clone(r.SourceTotals), func(total ledger.SourceTotal) bool {
		return !slices.ContainsFunc(sessions, func(s finding.Session) bool { return slices.Contains(total.Finding.Sessions, s.ID) })
	})
	if len(theirs) > 0 {
		r = r.With(theirs)
	}
	detail := Detail{Finding: r.Finding, Shared: !every(whole.Sessions, func(id string) bool {
		return slices.ContainsFunc(sessions, func(s finding.Session) bool { return s.ID == id })
	})}
	var evidence []finding.Evidence
	for _, total := range r.SourceTotals {
		if f := total.Finding; len(f.Evidence) > 0 {
			evidence = append(evidence, f.Evidence...)
			detail.Sources = append(detail.Sources, SourceShare{total.Host, f.Evidence[len(f.Evidence)-1].Path, f.Count, f.LastSeen})
		}
	}
	slices.SortStableFunc(detail.Sources, func(a, b SourceShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), b.LastSeen.Compare(a.LastSeen))
	})
	// One source total may speak for many sessions, as that of a shared obstacle does.
	inTheirs := slices.DeleteFunc(slices.Clone(evidence), func(e finding.Evidence) bool {
		return !slices.ContainsFunc(sessions, func(s finding.Session) bool { return d.state.Redactor.Text(s.Source) == e.Path })
	})
	if len(inTheirs) > 0 {
		evidence = inTheirs
	}
	detail.Newest = newestEvidence(whole, evidence)
	return detail, nil
}

// newestEvidence returns the newest of some evidence, with the ids that it has in the whole finding, which a model's quotes cite.
func newestEvidence(whole finding.Finding, evidence []finding.Evidence) []finding.Evidence {
	evidence = slices.Clone(evidence)
	slices.Reverse(evidence)
	slices.SortStableFunc(evidence, func(a, b finding.Evidence) int { return b.Time.Compare(a.Time) })
	evidence = evidence[:min(len(evidence), finding.MaxEvidence)]
	for i, e := range evidence {
		evidence[i].ID = ""
		for _, cited := range whole.Evidence {
			if cited.Host == e.Host && cited.Path == e.Path && cited.Offset == e.Offset && cited.Text == e.Text {
				evidence[i].ID = cited.ID
			}
		}
	}
	return evidence
}
