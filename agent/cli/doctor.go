package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/doctor"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) doctorCommand() *cobra.Command {
	var opt agent.Options
	var sendTest bool
	format := "text"
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, sources, fleet, model, sandbox, token and notifiers, and say how to mend each",
		Long: `Doctor tries all that the config names. It moves no cursor and writes nothing to a forge or a fleet.
It runs the config's commands and probes, and sends each model one small request that holds nothing
of yours.

It exits with 0 if no check failed, 2 if the config is bad, 3 if only sources failed, and otherwise 1.`,
		Example: `  snagwatch doctor
  snagwatch doctor --send-test
  snagwatch doctor --env-file ~/.config/snagwatch/service.env --format json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkHome(opt.Home); err != nil {
				return err
			}
			ctx, release := untilSignal(cmd.Context())
			defer release()
			return p.examine(ctx, opt, sendTest, format)
		},
	}
	cmd.Flags().Var((*pathFlag)(&opt.Home), "home", "look for agents' data under `DIR`, ignoring their own location variables")
	cmd.Flags().BoolVar(&sendTest, "send-test", false, "send a test message through each notifier")
	addModelFlags(cmd, &opt)
	addChoiceFlag(cmd, &format, "format", "how to print the result", "text", "json")
	return cmd
}

// diagnosis is doctor's JSON.
type diagnosis struct {
	Schema int            `json:"schema"`
	OK     bool           `json:"ok"`
	Checks []doctor.Check `json:"checks"`
}

func (p *program) examine(ctx context.Context, opt agent.Options, sendTest bool, format string) (unprinted error) {
	result := diagnosis{Schema: report.Schema}
	doctor.Exam{
		ConfigFile: string(p.configFile), StateDir: string(p.stateDir), Home: opt.Home, Getenv: os.Getenv, SendTest: sendTest,
		Fleet: p.fleetURL, Host: p.host,
		Model:  config.Flags(opt.Model, opt.Provider, opt.ModelURL),
		DryRun: func(ctx context.Context) (*report.Report, error) { return p.trialCycle(ctx, opt) },
		Each: func(c doctor.Check) {
			if result.Checks = append(result.Checks, c); format == "text" && ctx.Err() == nil {
				_, unprinted = fmt.Print(checkText(c))
			}
		},
	}.Run(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted; not every check was made")
	}
	verdict := verdictOf(result.Checks)
	if result.OK = verdict == nil; format == "json" {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		unprinted = encoder.Encode(result)
	}
	return errors.Join(verdict, unprinted)
}

func (p *program) trialCycle(ctx context.Context, opt agent.Options) (*report.Report, error) {
	opt.DryRun = true
	opt, err := p.complete(opt)
	if err != nil {
		return nil, err
	}
	a, err := agent.Open(opt)
	if err != nil {
		return nil, err
	}
	rep, err := a.RunOnce(ctx)
	return rep, errors.Join(err, a.Close())
}

func checkText(c doctor.Check) string {
	const indent = "\n                    "
	status, said := string(c.Status), c.Detail.String()
	if c.Status == doctor.Failed || c.Status == doctor.Warning {
		status = strings.ToUpper(status)
	}
	if !c.Name.IsZero() && !strings.HasPrefix(said, c.Name.String()) {
		said = c.Name.String() + ": " + said
	}
	if !c.Mend.IsZero() {
		said += "\n" + c.Mend.String()
	}
	return fmt.Sprintf("%-8s %-10s %s\n", status, c.Area, strings.ReplaceAll(said, "\n", indent))
}

// verdictOf returns the error that gives the exit code.
func verdictOf(checks []doctor.Check) error {
	failed, sources := 0, 0
	for _, c := range checks {
		switch {
		case c.Status != doctor.Failed:
			continue
		case c.Area == doctor.Config:
			return config.ErrInvalid
		case c.Area == doctor.Source:
			sources++
		}
		failed++
	}
	switch failed {
	case 0:
		return nil
	case sources:
		return fmt.Errorf("%w: %d of its sources could not be read", errUnreadable, sources)
	}
	return fmt.Errorf("%d of the checks failed", failed)
}
