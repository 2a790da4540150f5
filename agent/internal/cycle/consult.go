package cycle

import (
	"context"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/analyst"
	"github.com/snagwatch/snagwatch/agent/internal/desk"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/prompts"
)

// Model is a cycle's way to a model.
type Model struct {
	*analyst.Analyst
	// DryRun words the prompts and sends none.
	DryRun     bool
	Repository analyst.Repository
}

// consult has the model explain what is news.
func (c Cycle) consult(ctx context.Context, seen *observation, view *desk.View) {
	asking, cancel := context.WithDeadline(ctx, seen.modelEnds)
	defer cancel()
	explain := c.Model.Explain
	if c.Model.DryRun {
		explain = c.Model.Preview
	}
	seen.Model = explain(asking, seen.now, c.cases(seen, view.Shareable(seen.private)))
}

// cases chooses the findings that are worth a model's time.
func (c Cycle) cases(seen *observation, entries []desk.Entry) []analyst.Case {
	var cases []analyst.Case
	for _, entry := range entries {
		if f := entry.Finding.Finding; f.Severity > finding.Info && (c.History || !entry.History) {
			cases = append(cases, analyst.Case{Finding: f, Revision: entry.Revision, Status: entry.Status, Context: c.surroundings(seen, f)})
		}
	}
	return cases
}

// surroundings returns what reads a finding's context, from this cycle's sources but the private ones.
func (c Cycle) surroundings(seen *observation, f finding.Finding) func(context.Context) prompts.Context {
	return func(ctx context.Context) prompts.Context {
		sources := slices.DeleteFunc(slices.Sorted(maps.Keys(seen.verdict.Covered)), func(key string) bool { return seen.private[key] })
		settings := c.Settings
		settings.Now = seen.now
		around := prompts.Context{Context: diagnostics.ReadContext(ctx, settings, f, sources, seen.verdict.Sessions)}
		c.Model.Repository.AddCode(ctx, f, &around)
		return around
	}
}
