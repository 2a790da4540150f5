package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/doctor"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) doctorCommand() *cobra.Command {
	var opt agent.Options
	var sendTest bool
	var format string
	cmd := command("doctor", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if err := checkHome(opt.Home); err != nil {
			return err
		}
		return process.Interruptible(ctx, "not every check was made", func(ctx context.Context) error { return p.doctor(ctx, opt, sendTest, format) })
	})
	cmd.Flags().Var(pathValue(&opt.Home), "home", agentsHome)
	cmd.Flags().BoolVar(&sendTest, "send-test", false, "send a test message through each notifier")
	addModelFlags(cmd, &opt, explainingModel)
	addFormatFlag(cmd, &format)
	return cmd
}

func (p *program) doctor(ctx context.Context, opt agent.Options, sendTest bool, format string) error {
	exam := doctor.Exam{
		ConfigFile: p.configFile, StateDir: p.stateDir, Fleet: p.fleetURL, Host: p.host,
		Home: opt.Home, Model: chosenModel(opt), SendTest: sendTest, Getenv: os.Getenv,
	}
	exam.DryRun = func(ctx context.Context) (*report.Report, error) {
		opt.DryRun = true
		if err := p.prepare(&opt); err != nil {
			return nil, err
		}
		return runOnce(ctx, opt)
	}
	var unprinted error
	exam.Each = func(check doctor.Check) {
		if format == "text" && ctx.Err() == nil {
			_, unprinted = fmt.Print(check.Text())
		}
	}
	result := exam.Run(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if format == "json" {
		unprinted = render.JSON(os.Stdout, result)
	}
	return errors.Join(result.Err(), unprinted)
}
