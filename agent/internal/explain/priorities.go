package explain

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// Priority is the model's reason to fix a finding early.
type Priority struct {
	// Finding is the id of one of the findings that were given.
	Finding string
	Why     redact.Text
}

// FixFirst has the model choose up to three of the open findings, which come worst first. It
// makes at most one call, within the daily caps, and neither heeds nor starts a backoff. If that fails there are no
// priorities, and the second result's Error says why.
func (a *Explainer) FixFirst(ctx context.Context, now time.Time, findings privacy.Findings) ([]Priority, report.Model) {
	open := findings.All()
	r := a.newRound(now)
	if a.cfg.Name == "" || len(open) == 0 {
		return nil, r.result
	}
	faults := make([]prompts.OpenFault, len(open))
	for i, f := range open {
		faults[i] = prompts.OpenFault{Finding: f.Finding.Finding, Status: a.redactor.Text(string(f.Status))}
		if f.Analysis != nil {
			faults[i].Cause = f.Analysis.Cause
		}
	}
	var chosen []prompts.Priority
	prompt, err := prompts.Rank(a.redactor, faults, a.style())
	if err == nil {
		chosen, err = askOnce(ctx, r, prompt.Prompt, prompt.Check)
	}
	if err != nil {
		r.result.Error = r.reason(ctx, advise(err))
		return nil, r.result
	}
	var priorities []Priority
	for _, p := range chosen {
		priorities = append(priorities, Priority{Finding: open[p.Fault].ID, Why: p.Why})
	}
	return priorities, r.result
}
