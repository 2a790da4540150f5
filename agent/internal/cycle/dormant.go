package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// look reads the findings. A verdict leaves out the dormant sessions, so it adds those that the cycle needs: all, or
// for a brief report only the ones that it can name.
func (c Cycle) look(ctx context.Context, seen *observation, q query.Query) (*query.View, error) {
	dormant := seen.verdict.Dormant
	if c.Brief && c.Filter == (report.Filter{}) {
		view, err := query.Look(ctx, c.State, seen.verdict.Sessions, q)
		if err != nil {
			return nil, err
		}
		if !view.MutesByProject() {
			added, err := c.recall(ctx, seen, append(dormant.SourcesOf(view.SessionsNamed(c.History)), c.guarded(seen)...))
			view.AddSessions(added)
			return view, err
		}
	}
	if _, err := c.recall(ctx, seen, dormant.Sources()); err != nil {
		return nil, err
	}
	return query.Look(ctx, c.State, seen.verdict.Sessions, q)
}

// guarded returns the private dormant sources if anything may leave the machine, since a finding that names one of
// their sessions may not.
func (c Cycle) guarded(seen *observation) (sources []string) {
	if c.Model == nil && c.Notifiers == nil && c.Fix == nil && c.State.Fleet == nil {
		return nil
	}
	for source := range seen.private {
		if seen.verdict.Dormant.Stands(source) {
			sources = append(sources, source)
		}
	}
	return sources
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
