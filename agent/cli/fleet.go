package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

func (p *program) fleetCommand() *cobra.Command {
	forget := command("forget HOST", cobra.ExactArgs(1), p.fleetForget)
	forget.ValidArgsFunction = once(p.offer(suggest.Hosts))
	return parentCommand("fleet",
		command("setup [DATABASE]", cobra.MaximumNArgs(1), fleetSetup),
		fleetLoginCommand(),
		command("upgrade", cobra.NoArgs, p.fleetUpgrade),
		p.fleetHostsCommand(),
		command("assign HOST LOGIN", cobra.ExactArgs(2), p.fleetAssign),
		forget,
		command("leave", cobra.NoArgs, p.fleetLeave),
	)
}

var plainName = lazy.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// printSQL prints SQL that holds a name of this sort, unless the name would need quoting.
func printSQL(sort, name, sql string) error {
	if !plainName.MatchString(name) {
		return exit.Usagef("%q is no plain %s name; use lower-case letters, digits and underscores", name, sort)
	}
	_, err := fmt.Print(sql)
	return err
}

func fleetSetup(_ context.Context, args []string) error {
	name := append(args, "snagwatch")[0]
	return printSQL("database", name, postgres.Setup(name))
}

func fleetLoginCommand() *cobra.Command {
	role := "reporter"
	roles := map[string]string{"reporter": postgres.ReporterRole, "decider": postgres.DeciderRole, "worker": postgres.WorkerRole}
	cmd := command("login NAME", cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		return printSQL("login", args[0], postgres.Login(args[0], roles[role]))
	})
	addChoiceFlag(cmd, &role, "role", "what the login may do", "reporter", "decider", "worker")
	return cmd
}

func (p *program) fleetUpgrade(ctx context.Context, _ []string) error {
	if err := p.load(); err != nil {
		return err
	}
	if err := workspace.UpgradeFleet(ctx, p.fleet, p.redactor); err != nil {
		return err
	}
	return printLine("The fleet's tables are up to date. Hosts with an older snagwatch watch alone until they are upgraded.")
}

func (p *program) fleetHostsCommand() *cobra.Command {
	var format string
	cmd := command("hosts", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		return p.read(ctx, func(reader *query.Reader) error {
			hosts, err := reader.Hosts(ctx)
			if err != nil {
				return err
			}
			list := &report.HostList{Schema: report.Schema, Now: time.Now().UTC(), Hosts: hosts}
			return p.printResult(format, list, view.Hosts(list, p.viewOptions()))
		})
	})
	addFormatFlag(cmd, &format)
	return cmd
}

func (p *program) fleetAssign(ctx context.Context, args []string) error {
	host, login := args[0], args[1]
	if err := p.read(ctx, func(reader *query.Reader) error { return decide.Assign(ctx, reader, host, login) }); err != nil {
		return err
	}
	return printLine("%s now belongs to the login %s. Put that in its fleet.url.", host, login)
}

func (p *program) fleetForget(ctx context.Context, args []string) error {
	if err := p.read(ctx, func(reader *query.Reader) error { return decide.Forget(ctx, reader, args[0]) }); err != nil {
		return err
	}
	return printLine("Forgot %s. If it is still running, its next cycle brings it back.", args[0])
}

func (p *program) fleetLeave(ctx context.Context, _ []string) error {
	w, err := p.workspace()
	if err != nil {
		return err
	}
	host, forgotten, err := w.LeaveFleet(ctx)
	if err != nil {
		return err
	}
	if forgotten {
		return printLine("%s has left the fleet. Take out --fleet or fleet.url, or its next cycle joins again.", host)
	}
	return printLine("This state folder stands alone again. The fleet still lists it, until a worker runs `snagwatch fleet forget %s`.", host)
}
