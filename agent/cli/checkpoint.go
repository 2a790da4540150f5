package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
)

func (p *program) checkpointCommand() *cobra.Command {
	var opt agent.Options
	format := "markdown"
	args := oneArgument("checkpoint takes one session's id, or the path of a transcript; `snagwatch sessions` lists them")
	cmd := command("checkpoint SESSION", args, func(ctx context.Context, args []string) error { return p.checkpoint(ctx, args[0], opt, format) })
	cmd.ValidArgsFunction = once(orPath(p.offer(suggest.Sessions)))
	addChoiceFlag(cmd, &format, "format", "how to print the note; text is Markdown too", "markdown", "json", "text")
	cmd.Flags().Var(pathValue(&opt.Home), "home", maskedHome)
	cmd.Flags().BoolVar(&opt.DryRun, "dry-run", false, "send nothing; with a model, show the exact prompt on standard error")
	addNowFlag(cmd, &opt.Now)
	addModelFlags(cmd, &opt, "have the model of this `NAME` reword the note")
	return cmd
}

func (p *program) checkpoint(ctx context.Context, name string, opt agent.Options, format string) error {
	w, err := p.workspace(opt.Home)
	if err != nil {
		return err
	}
	p.config.Choose(chosenModel(opt))
	if err := p.config.Validate(); err != nil {
		return err
	}
	w.Config.Model = p.config.Model
	note, err := w.Checkpoint(ctx, orPresent(opt.Now), name)
	if err != nil {
		return exit.UsageIf(err, query.ErrNoSession, query.ErrManySessions, query.ErrElsewhere)
	}
	if w.Config.Model.Name != "" {
		if err := w.Reword(ctx, note, opt.DryRun); err != nil {
			p.printError(fmt.Errorf("the note is not reworded: %w", err))
		}
	}
	if format == "json" {
		return checkpoint.WriteJSON(os.Stdout, note)
	}
	return render.Markdown(os.Stdout, checkpoint.Document(note))
}
