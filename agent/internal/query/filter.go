package query

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// CheckFilter refuses a filter that nothing could ever fit, since its empty report would read as good news.
func CheckFilter(filter report.Filter) error {
	fits := func(kind finding.Kind) bool { return fitsKind(filter.Kind, kind) }
	switch {
	case filter.Kind != "" && !slices.ContainsFunc(finding.Kinds(), fits):
		return fmt.Errorf("--kind %q fits no kind; give a pattern like 'session.*', or one of %v", filter.Kind, finding.Kinds())
	case !doublestar.ValidatePathPattern(filter.Source):
		return fmt.Errorf("--source %q is no valid glob; close its brackets", filter.Source)
	}
	return nil
}

// Narrow takes out of the page's report what a filter does not pick, and counts it.
func (p *Page) Narrow(ctx context.Context, rep *report.Report, filter report.Filter) error {
	if filter == (report.Filter{}) {
		return nil
	}
	q := p.query
	q.Filter = filter
	narrow, err := p.find(ctx, q)
	if err != nil {
		return err
	}
	findings, sessions := rep.Count(nil), len(rep.Sessions)
	if err := narrow.fillReport(ctx, rep); err != nil {
		return err
	}
	picked, touched := map[string]bool{}, map[string]bool{}
	for _, r := range narrow.Findings {
		picked[r.ID] = true
		for _, id := range r.Sessions {
			touched[id] = true
		}
	}
	trees := privacy.WholeTrees(rep.Sessions, func(s finding.Session) bool { return touched[s.ID] })
	rep.Sessions = slices.DeleteFunc(rep.Sessions, func(s finding.Session) bool { return !trees[s.ID] })
	// What is left of an incident could name the wrong first cause, so its findings then stand alone.
	rep.Incidents = slices.DeleteFunc(rep.Incidents, func(in finding.Incident) bool {
		return slices.ContainsFunc(in.Findings, func(id string) bool { return !picked[id] })
	})
	rep.Filtered = &report.Filtered{
		Flags: p.state.Redactor.Text(filterFlags(filter)), Findings: findings - rep.Count(nil), Sessions: sessions - len(rep.Sessions),
	}
	return nil
}

// filterFlags writes a filter as the flags that make it, quoted for a shell.
func filterFlags(filter report.Filter) string {
	const day = 24 * time.Hour
	var words []string
	add := func(given bool, flag, value string) {
		if given {
			words = append(words, flag, value)
		}
	}
	add(filter.Severity > finding.Info, "--severity", filter.Severity.String())
	add(filter.Kind != "", "--kind", filter.Kind)
	add(filter.Source != "", "--source", filter.Source)
	add(!filter.Since.IsZero(), "--since", filter.Since.Format(time.RFC3339))
	if filter.Within%day == 0 {
		add(filter.Within > 0, "--since", fmt.Sprintf("%dd", filter.Within/day))
	} else {
		add(true, "--since", strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(filter.Within.String()))
	}
	return shellquote.Join(words...)
}
