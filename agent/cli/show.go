package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) showCommand() *cobra.Command {
	var now time.Time
	var format string
	var prompt bool
	args := oneArgument("show takes one finding's id; `snagwatch report` lists them")
	cmd := command("show ID", args, func(ctx context.Context, args []string) error {
		if prompt && p.host != "" {
			return exit.Usagef("a model is asked once for the whole fleet; leave out --host or --prompt")
		}
		show := p.show
		if prompt {
			show = p.showPrompts
		}
		err := p.read(ctx, func(reader *query.Reader) error { return show(ctx, reader, args[0], orPresent(now), format) })
		return exit.UsageIf(err, query.ErrNotFound, query.ErrAmbiguous)
	})
	cmd.ValidArgsFunction = once(p.offer(suggest.Findings(func(report.Finding) bool { return true })))
	addNowFlag(cmd, &now)
	cmd.Flags().BoolVar(&prompt, "prompt", false, "print instead what a model was sent about it and, redacted, what came back")
	addFormatFlag(cmd, &format, richFormats...)
	return cmd
}

func (p *program) showPrompts(ctx context.Context, reader *query.Reader, id string, now time.Time, format string) error {
	exchanges, err := reader.Exchanges(ctx, now, id)
	if err != nil {
		return err
	}
	return p.printResult(format, exchanges, view.Exchanges(exchanges))
}

func (p *program) show(ctx context.Context, reader *query.Reader, id string, now time.Time, format string) error {
	f, err := reader.FindingOn(ctx, now, p.host, id)
	if err != nil {
		return err
	}
	rep, err := reader.Report(ctx, query.Query{Now: now, Host: p.host})
	if err != nil {
		return err
	}
	v := view.New(rep, p.viewOptions())
	if format == "html" {
		return web.Finding(os.Stdout, v, f)
	}
	if format == "markdown" {
		return p.printDocument(format, v.Brief(f))
	}
	return p.printResult(format, v.FindingJSON(f), v.Finding(f))
}
