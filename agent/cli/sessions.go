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
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionsOptions struct {
	filter query.SessionFilter
	all    bool
	follow bool
	now    time.Time
	format string
}

func (p *program) sessionsCommand() *cobra.Command {
	var opt sessionsOptions
	cmd := command("sessions [ID]", opt.checkArgs, func(ctx context.Context, args []string) error {
		if err := p.checkStateIsNoFilter(); err != nil {
			return err
		}
		if opt.follow {
			return p.followSessions(ctx, opt)
		}
		return p.read(ctx, func(reader *query.Reader) error {
			rep, err := p.sessionsReport(ctx, reader, opt, len(args) == 1)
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
	cmd.Flags().BoolVar(&opt.follow, "follow", false, "keep the list up to date, until q or Ctrl-C")
	addNowFlag(cmd, &opt.now)
	addFormatFlag(cmd, &opt.format, append(slices.Clone(richFormats), "line")...)
	return cmd
}

func (o *sessionsOptions) checkArgs(_ *cobra.Command, args []string) error {
	switch {
	case o.follow && o.format != "text" && o.format != "line":
		return errors.New("--follow goes only with --format text or line")
	case o.follow && !o.now.IsZero():
		return errors.New("--follow goes by the clock; leave out --now")
	case len(args) == 0:
		return nil
	case o.follow || o.format == "line":
		return errors.New("--follow and --format line are for the list of sessions; leave out the id, or narrow the list with --project")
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

// sessionsReport reads only today's sessions for the views that are asked again and again.
func (p *program) sessionsReport(ctx context.Context, reader *query.Reader, opt sessionsOptions, one bool) (*report.Report, error) {
	// One session's next step also depends on the faults that a person has closed, which JSON does not list.
	q := query.Query{Now: orPresent(opt.now), Host: p.host, Closed: one && opt.format != "json"}
	if opt.format == "line" || opt.follow && !opt.all {
		return reader.SessionsSince(ctx, q, q.Now.Add(-triage.Recent))
	}
	return reader.Report(ctx, q)
}

func (p *program) selection(opt sessionsOptions) view.Selection {
	sel := view.Selection{Matches: opt.filter.Matches, All: opt.all}
	for _, flag := range [][2]string{{"--agent", opt.filter.Agent}, {"--project", opt.filter.Project}, {"--in-state", opt.filter.State}} {
		if flag[1] != "" {
			sel.Flags = append(sel.Flags, shellquote.Join(flag[0], p.redactor.Text(flag[1]).OneLine().String()))
		}
	}
	return sel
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
	sel := p.selection(opt)
	if opt.format == "line" {
		dir, err := p.stateFolder()
		if err != nil {
			return err
		}
		return printLine("%s", v.Sessions(sel).Line(state.Watched(dir)))
	}
	if err := opt.filter.Check(rep.Sessions); err != nil {
		return exit.Usage(err)
	}
	switch opt.format {
	case "json":
		return render.JSON(os.Stdout, v.Sessions(sel).JSON())
	case "html":
		return web.Sessions(os.Stdout, v, sel)
	}
	return p.printDocument(opt.format, v.Sessions(sel).Document())
}
