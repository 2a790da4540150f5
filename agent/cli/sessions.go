package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/web"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var (
	agentNames    = diagnostics.Agents()
	sessionStates = finding.SessionStateNames()
)

type sessionsOptions struct {
	filter query.SessionFilter
	all    bool
	now    time.Time
	out    output
}

func (p *program) sessionsCommand() *cobra.Command {
	var opt sessionsOptions
	cmd := &cobra.Command{
		Use:   "sessions [ID]",
		Short: "List the agents' sessions, or print one in full, without scanning",
		Long: `Sessions lists what the last scan knew of each session and its sub-agents, those that need you first.
With an ID, or any unique prefix of one, it prints that session in full.`,
		Example: `  snagwatch sessions
  snagwatch sessions --agent claude --project shop --all
  snagwatch sessions --in-state waiting
  snagwatch sessions 6636`,
		Args: func(_ *cobra.Command, args []string) error { return opt.checkArgs(args) },
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := p.checkStateIsNoFilter(); err != nil {
				return err
			}
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				rep, err := d.Report(cmd.Context(), query.Query{Now: orPresent(opt.now), Host: p.host})
				if err != nil {
					return err
				}
				return p.sessions(rep, args, opt)
			})
		},
	}
	addChoiceFlag(cmd, &opt.filter.Agent, "agent", "list only this agent's sessions", agentNames...)
	addChoiceFlag(cmd, &opt.filter.State, "in-state", "list only the sessions in this state", sessionStates...)
	cmd.Flags().StringVar(&opt.filter.Project, "project", "", "list only the sessions of the repository with this `NAME`")
	cmd.Flags().BoolVar(&opt.all, "all", false, "also list closed sub-agents, and sessions that have been inactive for 24 hours")
	addNowFlag(cmd, &opt.now)
	opt.out.addFormatFlag(cmd)
	return cmd
}

func (o *sessionsOptions) checkArgs(args []string) error {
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
	name := filepath.Base(string(p.stateDir))
	here, _ := filepath.Abs(name)
	if _, err := os.Stat(here); err == nil || here != string(p.stateDir) || !slices.Contains(sessionStates, name) {
		return nil
	}
	return fmt.Errorf("%w: --state names the folder of snagwatch's own data, and there is no folder %q; to filter, use --in-state %s", errUsage, name, name)
}

func (p *program) sessions(rep *report.Report, args []string, opt sessionsOptions) error {
	v := view.New(rep, p.viewOptions())
	if len(args) == 1 {
		s, err := query.PickSession(rep.Sessions, args[0])
		if err != nil {
			return fmt.Errorf("%w: %w", errUsage, err)
		}
		if opt.out.format == "html" {
			return web.Session(os.Stdout, v, s)
		}
		return p.printResult(opt.out.format, v.SessionJSON(s), v.Session(s))
	}
	if err := opt.filter.Check(rep.Sessions); err != nil {
		return fmt.Errorf("%w: %w", errUsage, err)
	}
	sel := view.Selection{Matches: opt.filter.Matches, All: opt.all}
	for _, flag := range [][2]string{{"--agent", opt.filter.Agent}, {"--project", opt.filter.Project}, {"--in-state", opt.filter.State}} {
		if flag[1] != "" {
			sel.Flags = append(sel.Flags, shellquote.Join(flag[0], p.redactor.Text(flag[1]).OneLine().String()))
		}
	}
	switch opt.out.format {
	case "json":
		return render.JSON(os.Stdout, v.Sessions(sel).JSON())
	case "html":
		return web.Sessions(os.Stdout, v, sel)
	}
	return p.printDocument(opt.out.format, v.Sessions(sel).Document())
}
