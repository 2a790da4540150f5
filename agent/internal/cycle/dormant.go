package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// find reads the findings. A verdict leaves out the dormant sessions, so it adds those that the cycle needs: all, or
// for a brief report only the ones that it can name.
func (c Cycle) find(ctx context.Context, seen *observation, q query.Query) (*query.Page, error) {
	dormant := seen.verdict.Dormant
	if c.Brief && c.Filter == (report.Filter{}) {
		page, err := query.Find(ctx, c.State, seen.verdict.Sessions, q)
		if err != nil {
			return nil, err
		}
		if !page.MutesByProject() {
			added, err := c.recall(ctx, seen, dormant.SourcesOf(page.SessionsNamed(c.History)))
			page.AddSessions(added)
			return page, err
		}
	}
	if _, err := c.recall(ctx, seen, dormant.Sources()); err != nil {
		return nil, err
	}
	return query.Find(ctx, c.State, seen.verdict.Sessions, q)
}

// recall adds the stored sessions of dormant sources to the verdict, once each, and returns those that it added.
func (c Cycle) recall(ctx context.Context, seen *observation, sources []string) ([]finding.Session, error) {
	sources = slices.DeleteFunc(sources, func(source string) bool {
		known := seen.recalled[source]
		seen.recalled[source] = true
		return known
	})
	sessions, err := c.State.Store.SessionsOf(ctx, sources)
	seen.verdict.Sessions = append(seen.verdict.Sessions, sessions...)
	return sessions, err
}

// withFaults puts the errors of judging into the readings.
func withFaults(readings, faults []diagnostics.Reading) []diagnostics.Reading {
	if len(faults) == 0 {
		return readings
	}
	at := map[string]int{}
	for i, reading := range readings {
		at[reading.Path.String()] = i
	}
	for _, fault := range faults {
		if i, read := at[fault.Path.String()]; !read {
			readings = append(readings, fault)
		} else if readings[i].Error.IsZero() {
			readings[i].Error = fault.Error
		}
	}
	return readings
}
