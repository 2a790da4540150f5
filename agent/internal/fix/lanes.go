package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/instruct"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Each hands work the lane of each repository in turn. One that fails does not stop the others.
func Each(ctx context.Context, o Options, work func(*Lane) error) error {
	var failures []error
	var names []string
	lanes := o.Config.Lanes()
	for _, cfg := range lanes {
		names = append(names, cfg.Name)
	}
	for _, cfg := range lanes {
		if !o.picks(cfg.Name) {
			continue
		}
		o.Config.Fix = cfg
		lane, err := Open(ctx, o)
		if err == nil {
			err = errors.Join(lane.forgetRemoved(ctx, names), work(lane))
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

// forgetRemoved takes back the problem of each repository that the config no longer names, since no sync will end it.
func (l *Lane) forgetRemoved(ctx context.Context, names []string) error {
	branches, err := l.everywhere.FixBranch(ctx)
	for _, b := range branches.All() {
		if slices.Contains(names, b.Repository) || b.Problem.IsZero() && len(b.Troubles) == 0 {
			continue
		}
		err = errors.Join(err, l.unlessHeld(ctx, ledger.Branch, func(ctx context.Context) error {
			return l.everywhere.In(b.Repository).SaveFixStatus(ctx, report.Branch{})
		}))
	}
	return err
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
	isGeneral := func(reason redact.Text) bool { return reason == instruct.OtherProject || reason == needsModel }
	for i, passed := range own.Passed {
		if l.cfg.Name != "" && !isGeneral(passed.Reason) {
			own.Passed[i].Reason = redact.Sprintf("In %s: %s", l.redactor.Text(l.cfg.Name), passed.Reason)
		}
	}
	if all == nil {
		return own
	}
	all.Fixes = append(all.Fixes, own.Fixes...)
	all.Model.AddCost(own.Model)
	all.Model.Prompts = append(all.Model.Prompts, own.Model.Prompts...)
	for _, passed := range own.Passed {
		switch i := slices.IndexFunc(all.Passed, func(p report.Passed) bool { return p.Finding == passed.Finding }); {
		case i < 0:
			all.Passed = append(all.Passed, passed)
		case isGeneral(all.Passed[i].Reason):
			all.Passed[i] = passed
		case !isGeneral(passed.Reason):
			all.Passed[i].Reason = redact.Sprintf("%s. %s", all.Passed[i].Reason, passed.Reason)
		}
	}
	all.Passed = slices.DeleteFunc(all.Passed, func(p report.Passed) bool {
		return slices.ContainsFunc(all.Fixes, func(f report.FixDetail) bool { return f.Finding == p.Finding }) ||
			slices.ContainsFunc(all.Model.Prompts, func(prompt report.Prompt) bool { return prompt.Finding == p.Finding })
	})
	return all
}
