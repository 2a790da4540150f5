package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/query"
)

func (p *program) reportCommand() *cobra.Command {
	var q query.Query
	var failOn exit.FailOn
	var format string
	cmd := command("report", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		q.Now = orPresent(q.Now)
		q.Host = p.host
		return p.read(ctx, func(reader *query.Reader) error { return p.report(ctx, reader, q, failOn, format) })
	})
	addNowFlag(cmd, &q.Now)
	addHistoryFlag(cmd, &failOn.History)
	cmd.Flags().BoolVar(&failOn.History, "all", false, "the same as --history")
	cmd.Flags().BoolVar(&q.Closed, "closed", false, "also list muted and resolved findings, and the mutes made with selectors")
	addFilterFlags(cmd, &q.Filter)
	addFormatFlag(cmd, &format, richFormats...)
	addFailOnFlag(cmd, &failOn.Severity)
	return cmd
}

func (p *program) report(ctx context.Context, reader *query.Reader, q query.Query, failOn exit.FailOn, format string) error {
	rep, err := reader.Report(ctx, q)
	if err != nil {
		return err
	}
	viewOpt := p.viewOptions()
	viewOpt.History = failOn.History
	viewOpt.Closed = q.Closed
	viewOpt.Joined = p.unnamedFleet(ctx)
	if err := p.printReport(format, rep, viewOpt); err != nil {
		return err
	}
	if err := failOn.Check(rep); err != nil || failOn.Severity == "" || reader.FleetErr() == nil {
		return err
	}
	return fmt.Errorf("%w: --fail-on saw only this host, as the fleet could not be reached", exit.ErrIncomplete)
}
