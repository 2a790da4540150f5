package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// newsGate is --fail-on with --new-only. A cycle dates each change of status with its own time, which tells this run's.
type newsGate struct {
	least finding.Severity
	// before holds the findings' last turns by id, if an earlier run may have had the same time because of --now.
	before map[string]report.StatusChange
}

// gateFor takes --fail-on over from out. Without --new-only it returns nil, which lets everything pass.
func (p *program) gateFor(ctx context.Context, opt agent.Options, out *output, newOnly bool) (gate *newsGate, err error) {
	if !newOnly {
		return nil, nil
	}
	gate = &newsGate{before: map[string]report.StatusChange{}}
	if gate.least.UnmarshalText([]byte(out.failOn)) != nil {
		return nil, fmt.Errorf("%w: --new-only narrows --fail-on; add --fail-on warning, or another severity", errUsage)
	}
	out.failOn = ""
	if opt.Now.IsZero() || slices.Contains(opt.Paths, "-") {
		return gate, nil
	}
	return gate, p.withReader(ctx, func(d *query.Reader) error {
		rep, err := d.Report(ctx, query.Query{Now: opt.Now, Closed: true})
		if err != nil {
			return err
		}
		for f, err := range rep.Every() {
			if err != nil {
				return err
			}
			gate.before[f.ID] = f.LastChange
		}
		return nil
	})
}

// judge returns errFailOn if the cycle that made the report brought news.
func (g *newsGate) judge(rep *report.Report, history bool) error {
	if g == nil {
		return nil
	}
	met := 0
	for f, err := range rep.Every() {
		if err != nil {
			return err
		}
		news := f.LastChange.At.UnixMilli() == rep.Now.UnixMilli() && f.LastChange != g.before[f.ID]
		if news && f.Open() && f.Severity >= g.least && (history || !f.History) {
			met++
		}
	}
	if met > 0 {
		return fmt.Errorf("%w: this run made %d of the findings at %s or worse new, escalating or regressed", errFailOn, met, g.least)
	}
	return nil
}
