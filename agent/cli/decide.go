package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view/plain"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) muteCommand() *cobra.Command {
	var order decide.Order
	cmd := p.decisionCommand("mute", &order, decide.Mute, plain.Muted)
	cmd.ValidArgsFunction = p.offer(openFindings)
	cmd.Flags().Var(durationValue(&order.For), "for", "end the mute after this `DURATION`, like 12h or 7d (default: never)")
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` with the mute")
	return cmd
}

func (p *program) unmuteCommand() *cobra.Command {
	cmd := p.decisionCommand("unmute", new(decide.Order), decide.Unmute, plain.Unmuted)
	cmd.ValidArgsFunction = p.offer(suggest.Findings(func(f report.Finding) bool { return f.Mute != nil }))
	return cmd
}

func (p *program) resolveCommand() *cobra.Command {
	var order decide.Order
	cmd := p.decisionCommand("resolve", &order, decide.Resolve, plain.Resolved)
	cmd.ValidArgsFunction = p.offer(suggest.Findings(func(f report.Finding) bool { return f.Status != report.Resolved }))
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` with the findings")
	return cmd
}

func (p *program) reopenCommand() *cobra.Command {
	cmd := p.decisionCommand("reopen", new(decide.Order), decide.Reopen, plain.Reopened)
	cmd.ValidArgsFunction = p.offer(suggest.Findings(decide.Reopenable))
	return cmd
}

// decisionCommand returns a verb with the flags that all decisions share. It carries the order out, and says what that did.
func (p *program) decisionCommand(
	name string, order *decide.Order,
	carryOut func(context.Context, *query.Reader, decide.Order) (decide.Outcome, error),
	say func(decide.Order, decide.Outcome) string,
) *cobra.Command {
	cmd := command(name+" [ID...]", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		order.IDs = ids
		order.Kind = strings.ToLower(order.Kind)
		order.By = process.User()
		order.Now = orPresent(order.Now)
		return p.read(ctx, func(reader *query.Reader) error {
			outcome, err := carryOut(ctx, reader, *order)
			if err != nil {
				return exit.UsageIf(err, query.ErrRefused, query.ErrNotFound, query.ErrAmbiguous)
			}
			return printLine("%s", say(*order, outcome))
		})
	})
	flags := cmd.Flags()
	flags.Var(wordValue(&order.Kind), "kind", "choose the findings of this `KIND`, or of a pattern like 'session.*'")
	flags.Var(wordValue(&order.Project), "project", "choose the findings whose sessions are all of the project of this `NAME`")
	flags.Var(sourceValue(&order.Source), "source", "choose the findings seen only in this `PATH`: a file, a folder, a glob, or a bare file name")
	flags.Var(durationValue(&order.OlderThan), "older-than", "choose the findings last seen at least this `DURATION` ago")
	flags.BoolVar(&order.DryRun, "dry-run", false, "print what would change, and change nothing")
	addNowFlag(cmd, &order.Now)
	return cmd
}
