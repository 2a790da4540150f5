package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/instruct"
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
		failures = append(failures, With(ctx, o, cfg, work))
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func (o Options) picks(name string) bool { return o.Only == nil || *o.Only == name }

// With hands work the lane of cfg, which is one of the config's. An error names the repository.
func With(ctx context.Context, o Options, cfg config.Fix, work func(*Lane) error) (err error) {
	defer func() {
		if err != nil && cfg.Name != "" {
			err = fmt.Errorf("repository %s: %w", cfg.Name, err)
		}
	}()
	lanes := o.Config.Lanes()
	o.Config.Fix = cfg
	lane, err := Open(ctx, o)
	if err != nil {
		return err
	}
	defer lane.Close()
	if o.Only == nil {
		lane.lanes = lanes
	}
	var names []string
	for _, configured := range lanes {
		names = append(names, configured.Name)
	}
	if err := lane.everywhere.RetireBranches(ctx, names); err != nil {
		return err
	}
	return work(lane)
}

// Gather adds one repository's result to those of the others, of which there may be none yet. A finding that has got a
// fix or a prompt in any is not listed as passed over.
func (l *Lane) Gather(all, own *report.Proposals) *report.Proposals {
	if own == nil {
		return all
	}
	isGeneral := func(reason redact.Text) bool {
		return reason == instruct.OtherProject || reason == needsModel || reason == notInCode
	}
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
