package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Each hands work the lane of each repository in turn. One that fails does not stop the others.
func Each(ctx context.Context, o Options, work func(*Lane) error) error {
	var failures []error
	for _, cfg := range o.Config.Lanes() {
		if !o.picks(cfg.Name) {
			continue
		}
		o.Config.Fix = cfg
		lane, err := Open(ctx, o)
		if err == nil {
			err = work(lane)
			lane.Close()
		}
		if err != nil && cfg.Name != "" {
			err = fmt.Errorf("repository %s: %w", cfg.Name, err)
		}
		failures = append(failures, err)
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func (o Options) picks(name string) bool { return o.Only == nil || *o.Only == name }

// RunEach is [Lane.Run] for each repository.
func RunEach(ctx context.Context, o Options, findings privacy.Findings) (spent report.Model, err error) {
	err = Each(ctx, o, func(l *Lane) error {
		usage, err := l.Run(ctx, findings)
		spent.Name = usage.Name
		spent.AddCost(usage)
		return err
	})
	return spent, err
}

// Gather adds one repository's result to those of the others, of which there may be none yet. A finding that has got a
// fix or a prompt in any is not listed as passed over.
func (l *Lane) Gather(all, own *report.Proposals) *report.Proposals {
	if own == nil {
		return all
	}
	if l.cfg.Name != "" {
		for i := range own.Passed {
			own.Passed[i].Reason = redact.Sprintf("In %s: %s", l.redactor.Text(l.cfg.Name), own.Passed[i].Reason)
		}
	}
	if all == nil {
		return own
	}
	all.Fixes = append(all.Fixes, own.Fixes...)
	all.Model.AddCost(own.Model)
	all.Model.Prompts = append(all.Model.Prompts, own.Model.Prompts...)
	for _, passed := range own.Passed {
		if i := slices.IndexFunc(all.Passed, func(p report.Passed) bool { return p.Finding == passed.Finding }); i >= 0 {
			all.Passed[i].Reason = redact.Sprintf("%s. %s", all.Passed[i].Reason, passed.Reason)
		} else {
			all.Passed = append(all.Passed, passed)
		}
	}
	all.Passed = slices.DeleteFunc(all.Passed, func(p report.Passed) bool {
		return slices.ContainsFunc(all.Fixes, func(f report.FixDetail) bool { return f.Finding == p.Finding }) ||
			slices.ContainsFunc(all.Model.Prompts, func(prompt report.Prompt) bool { return prompt.Finding == p.Finding })
	})
	return all
}
