package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionsOptions struct {
	filter query.SessionFilter
	all    bool
	now    time.Time
	format string
}

func (p *program) sessionsCommand() *cobra.Command {
	var opt sessionsOptions
	cmd := command("sessions [ID]", opt.checkArgs, func(ctx context.Context, args []string) error {
		if err := p.checkStateIsNoFilter(); err != nil {
			return err
		}
		return p.read(ctx, func(reader *query.Reader) error {
			rep, err := reader.Report(ctx, query.Query{Now: orPresent(opt.now), Host: p.host})
			if err != nil {
				return err
			}
			return p.sessions(rep, args, opt)
		})
	})
	cmd.ValidArgsFunction = once(p.offer(suggest.Sessions))
	addChoiceFlag(cmd, &opt.filter.Agent, "agent", "list only this agent's sessions", diagnostics.Agents()...)
	addChoiceFlag(cmd, &opt.filter.State, "in-state", "list only the sessions in this state", finding.SessionStateNames()...)
	cmd.Flags().StringVar(&opt.filter.Project, "project", "", "list only the sessions of the repository with this `NAME`")
	cmd.Flags().BoolVar(&opt.all, "all", false, "also list closed sub-agents, and sessions that have been inactive for 24 hours")
	addNowFlag(cmd, &opt.now)
	addFormatFlag(cmd, &opt.format, richFormats...)
	return cmd
}

func (o *sessionsOptions) checkArgs(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case len(args) > 1 || args[0] == "":
		return errors.New("sessions takes one session's id, or none")
	case o.filter != query.SessionFilter{}:
		return errors.New("an id names one session; leave out --agent, --project and --in-state")
	}
	return nil
}

// checkStateIsNoFilter catches --state stalled, which would otherwise read as an empty state folder.
func (p *program) checkStateIsNoFilter() error {
	name := filepath.Base(p.stateDir)
	here, _ := filepath.Abs(name)
	if _, err := os.Stat(here); err == nil || here != p.stateDir || !slices.Contains(finding.SessionStateNames(), name) {
		return nil
	}
	return exit.Usagef("--state names the folder of snagwatch's own data, and there is no folder %q; to filter, use --in-state %s", name, name)
}

func (p *program) sessions(rep *report.Report, args []string, opt sessionsOptions) error {
	v := view.New(rep, p.viewOptions())
	if len(args) == 1 {
		s, err := query.PickSession(rep.Sessions, args[0])
		if err != nil {
			return exit.Usage(err)
		}
		if opt.format == "html" {
			return web.Session(os.Stdout, v, s)
		}
		return p.printResult(opt.format, v.SessionJSON(s), v.Session(s))
	}
	if err := opt.filter.Check(rep.Sessions); err != nil {
		return exit.Usage(err)
	}
	sel := view.Selection{Matches: opt.filter.Matches, All: opt.all}
	for _, flag := range [][2]string{{"--agent", opt.filter.Agent}, {"--project", opt.filter.Project}, {"--in-state", opt.filter.State}} {
		if flag[1] != "" {
			sel.Flags = append(sel.Flags, shellquote.Join(flag[0], p.redactor.Text(flag[1]).OneLine().String()))
		}
	}
	switch opt.format {
	case "json":
		return render.JSON(os.Stdout, v.Sessions(sel).JSON())
	case "html":
		return web.Sessions(os.Stdout, v, sel)
	}
	return p.printDocument(opt.format, v.Sessions(sel).Document())
}
