package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) fixProposeCommand() *cobra.Command {
	var again, dryRun bool
	l := new(lane)
	cmd := &cobra.Command{
		Use:   "propose [FINDING]",
		Short: "Have the model write a fix and a test, and prove them in the sandbox",
		Long: `Propose asks for a fix to one finding, or else to each open finding that maps to the repository's code
and has none yet, the worst first. It pushes nothing. A finding that is private, muted, resolved or
history is never sent. Requests count towards the model's daily caps.`,
		Example: `  snagwatch fix propose
  snagwatch fix propose 91c0 --dry-run
  snagwatch fix propose 91c0 --again --model qwen3-coder --model-url http://localhost:11434/v1`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && strings.TrimSpace(args[0]) == "" {
				return errors.New("fix propose takes one finding's id, or none; `snagwatch report` lists them")
			}
			if again && len(args) == 0 {
				return errors.New("--again is for one finding, so give its id; `snagwatch fix list` shows each fix's finding")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&again, "again", false, "ask although a fix was proposed or rejected before; the reason for a rejection goes to the model")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the exact first prompt for each finding, and send none")
	cmd.Flags().StringVar(&l.model, "model", "", "ask the model of this `NAME`")
	addServerFlags(cmd, &l.provider, &l.modelURL)
	return p.fixVerb(cmd, l, func(ctx context.Context, args []string) error {
		result, err := l.propose(ctx, strings.Join(args, ""), again, dryRun)
		if result == nil || err != nil && len(result.Fixes) == 0 {
			return err
		}
		l.view.DryRun, l.view.ProposeFlags = dryRun, l.proposeFlags(again)
		return errors.Join(printAs(l, result, fixes.Proposals), err)
	})
}

// propose returns what it has got so far even with an error.
func (l *lane) propose(ctx context.Context, finding string, again, dryRun bool) (result *report.Proposals, err error) {
	if err := cmp.Or(l.requireOn(), l.cfg.Validate()); err != nil {
		return nil, err
	}
	if l.cfg.FixModel().Name == "" && !dryRun {
		return nil, fmt.Errorf("%w: a fix needs a model; pass --model NAME, or set name under [model] in the config", errUsage)
	}
	settings := diagnostics.Settings{Redactor: l.redactor, Exclude: l.cfg.Sources.Exclude, Private: l.cfg.Sources.Private, Now: time.Now().UTC()}
	subjects, err := ask(ctx, l, func(d *query.Reader) (privacy.Findings, error) { return d.Subjects(ctx, settings, finding) })
	if err != nil {
		return nil, err
	}
	err = l.withLane(ctx, func(f *fix.Lane) (err error) {
		if dryRun {
			result, err = f.Preview(ctx, subjects, again)
		} else {
			result, err = f.Propose(ctx, subjects, again)
		}
		return err
	})
	return result, err
}

// proposeFlags returns the flags that would send what a dry run showed.
func (l *lane) proposeFlags(again bool) string {
	var flags []string
	if again {
		flags = append(flags, "--again")
	}
	if l.model != "" || l.cfg.FixModel().Name == "" {
		flags = append(flags, "--model", cmp.Or(l.model, "NAME"))
	}
	if l.provider != "" {
		flags = append(flags, "--provider", l.provider)
	}
	if l.modelURL != "" {
		flags = append(flags, "--model-url", l.redactor.Text(l.modelURL).String())
	}
	return shellquote.Join(flags...)
}
