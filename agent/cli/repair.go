package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view/plain"
)

func (p *program) repairCommand() *cobra.Command {
	var yes bool
	var home string
	args := oneArgument("repair takes one session's id, or the path of a transcript; `snagwatch sessions` lists them")
	cmd := command("repair SESSION", args, func(ctx context.Context, args []string) error {
		return process.Interruptible(ctx, "nothing was written", func(ctx context.Context) error { return p.repair(ctx, args[0], home, yes) })
	})
	cmd.ValidArgsFunction = once(orPath(p.offer(suggest.Sessions)))
	cmd.Flags().Var(pathValue(&home), "home", maskedHome)
	cmd.Flags().BoolVar(&yes, "yes", false, "write without asking")
	return cmd
}

func (p *program) repair(ctx context.Context, name, home string, yes bool) error {
	w, err := p.workspace(home)
	if err != nil {
		return err
	}
	repair, err := w.PlanRepair(ctx, time.Now(), name)
	if err != nil {
		return exit.UsageIf(err, query.ErrNoSession, query.ErrManySessions, query.ErrElsewhere)
	}
	agree := func(plan string) error {
		if err := printLine("%s", plan); err != nil || yes || terminal.Confirm(ctx, "Go ahead?") {
			return err
		}
		return errors.New("nothing was written; answer y, or give --yes")
	}
	if chat := repair.Chat; chat != nil {
		if err := agree(plain.ChatPlan(chat)); err != nil {
			return err
		}
		if err := chat.Save(ctx, repair.ChatPath); err != nil {
			return err
		}
		return printLine("%s", plain.ChatSaved(chat, w.Redactor.Path(repair.ChatPath)))
	}
	if !repair.Copy.Done {
		if err := agree(plain.RepairPlan(repair.Copy)); err != nil {
			return err
		}
		if err := repair.Copy.Write(ctx); err != nil {
			return err
		}
	}
	return printLine("%s", plain.Repaired(repair.Copy))
}
