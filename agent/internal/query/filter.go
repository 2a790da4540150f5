package query

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// CheckFilter refuses a filter that nothing could ever fit, since its empty report would read as good news.
func CheckFilter(filter report.Filter) error {
	fits := func(kind finding.Kind) bool {
		fits, _ := path.Match(filter.Kind, string(kind))
		return fits
	}
	switch {
	case filter.Kind != "" && !slices.ContainsFunc(finding.Kinds(), fits):
		return fmt.Errorf("--kind %q fits no kind; give a pattern like 'session.*', or one of %v", filter.Kind, finding.Kinds())
	case !doublestar.ValidatePathPattern(filter.Source):
		return fmt.Errorf("--source %q is no valid glob; close its brackets", filter.Source)
	}
	return nil
}

// Narrow takes out of the view's report what the query's filter does not pick, and counts it. Unlike a mute, a filter
// picks a finding that shows in other sources too.
func (v *View) Narrow(ctx context.Context, rep *report.Report) error {
	filter := v.query.Filter
	if filter == (report.Filter{}) {
		return nil
	}
	if err := v.loadSources(ctx); err != nil {
		return err
	}
	inSource := func(s ledger.SourceTotal) bool { return filter.Source == "" || v.takesIn(filter.Source, s) }
	since := filter.Since
	if filter.Within > 0 {
		since = later(since, rep.Now.Add(-filter.Within))
	}
	fits := func(e Entry) bool {
		return !e.LastSeen.Before(since) && e.Severity >= filter.Severity && v.chooses(ledger.Rule{Kind: filter.Kind}, e) && slices.ContainsFunc(e.sourceTotals, inSource)
	}
	findings, sessions, entries := rep.Count(nil), len(rep.Sessions), v.entries
	if len(v.beyond) > 0 { // what fits may be among those that the view does not hold
		narrow := v.anew()
		narrow.pick, narrow.span.SeenSince = fits, since
		err := narrow.fill(ctx)
		if err == nil {
			rep.Findings, err = narrow.findings(ctx)
		}
		if err != nil {
			return err
		}
		entries = narrow.entries
		rep.Omitted, rep.Stream = narrow.rest(ctx)
	}
	picked, touched := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		if fits(e) {
			picked[e.ID] = true
			for _, id := range e.Sessions {
				touched[id] = true
			}
		}
	}
	trees := wholeTrees(rep.Sessions, func(s finding.Session) bool { return touched[s.ID] })
	rep.Findings = slices.DeleteFunc(rep.Findings, func(f report.Finding) bool { return !picked[f.ID] })
	rep.Sessions = slices.DeleteFunc(rep.Sessions, func(s finding.Session) bool { return !trees[s.ID] })
	// What is left of an incident could name the wrong first cause, so its findings then stand alone.
	rep.Incidents = slices.DeleteFunc(rep.Incidents, func(in finding.Incident) bool {
		return slices.ContainsFunc(in.Findings, func(id string) bool { return !picked[id] })
	})
	rep.Filtered = &report.Filtered{
		Flags: v.state.Redactor.Text(v.filterFlags()), Findings: findings - rep.Count(nil), Sessions: sessions - len(rep.Sessions),
	}
	return nil
}

// filterFlags is quoted for a shell.
func (v *View) filterFlags() string {
	filter, day := v.query.Filter, 24*time.Hour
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
