package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/fleet"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var plainName = lazy.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

func (p *program) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Set up a fleet's database and logins, and list or remove its hosts",
		Long: `In a fleet, every host runs watch over its own files, and shares what it finds through PostgreSQL.
A host joins by running scan or watch with --fleet URL, or with fleet.url in its config. The
password is read from SNAGWATCH_FLEET_PASSWORD.`,
		Example: `  snagwatch fleet setup | sudo -u postgres psql
  snagwatch watch --fleet postgres://snagwatch_host@db.example.com/snagwatch
  snagwatch fleet hosts`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(fleetSetupCommand(), fleetLoginCommand(), p.fleetUpgradeCommand(), p.fleetHostsCommand(), p.fleetAssignCommand(),
		p.fleetForgetCommand(), p.fleetLeaveCommand())
	return cmd
}

func fleetSetupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "setup [DATABASE]",
		Short:   "Print the SQL that makes the database and its roles",
		Example: "  snagwatch fleet setup | sudo -u postgres psql",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "snagwatch")[0]
			if !plainName.MatchString(name) {
				return fmt.Errorf("%w: %q is no plain database name; use lower-case letters, digits and underscores", errUsage, name)
			}
			_, err := fmt.Print(postgres.Setup(name))
			return err
		},
	}
}

func fleetLoginCommand() *cobra.Command {
	role := "reporter"
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Print the SQL that makes a login for a host, a group or a person",
		Long: `A reporter writes only the rows of the hosts that use its login. A decider may also mute, resolve and
forget hosts for the whole fleet. A worker may do everything. A login that exists gains the role.`,
		Example: `  snagwatch fleet login build_7 | sudo -u postgres psql
  snagwatch fleet login oncall --role decider | sudo -u postgres psql`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !plainName.MatchString(args[0]) {
				return fmt.Errorf("%w: %q is no plain login name; use lower-case letters, digits and underscores", errUsage, args[0])
			}
			roles := map[string]string{"reporter": postgres.ReporterRole, "decider": postgres.DeciderRole, "worker": postgres.WorkerRole}
			_, err := fmt.Print(postgres.Login(args[0], roles[role]))
			return err
		},
	}
	addChoiceFlag(cmd, &role, "role", "what the login may do", "reporter", "decider", "worker")
	return cmd
}

func (p *program) fleetUpgradeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "upgrade",
		Short: "Bring the fleet's tables and access rules up to this version",
		Long: `Upgrade needs a worker's login, and does in one transaction what that worker's next cycle would. Hosts
with an older version then watch alone until they are upgraded, and catch up afterwards.`,
		Example: "  snagwatch fleet upgrade --fleet postgres://snagwatch_hub@db.example.com/snagwatch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.loadRedactor(); err != nil {
				return err
			}
			if !p.fleet.On() {
				return fmt.Errorf("%w: there is no fleet; add --fleet URL, or set fleet.url in the config", errUsage)
			}
			shared, err := ledger.OpenShared(cmd.Context(), state.ServerOf(p.fleet, os.Getenv), ledger.Identity{}, p.redactor)
			if err != nil {
				return err
			}
			_, err = fmt.Println("The fleet's tables are up to date. Hosts with an older snagwatch watch alone until they are upgraded.")
			return errors.Join(err, shared.Close())
		},
	}
}

func (p *program) fleetAssignCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "assign HOST LOGIN",
		Short:   "Hand a host to another login, with all that it reported",
		Example: "  snagwatch fleet assign build-7 build_7",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				if err := decide.Assign(cmd.Context(), d, args[0], args[1]); err != nil {
					return err
				}
				_, err := fmt.Printf("%s now belongs to the login %s. Put that in its fleet.url.\n", args[0], args[1])
				return err
			})
		},
	}
}

func (p *program) fleetHostsCommand() *cobra.Command {
	format := "text"
	cmd := &cobra.Command{
		Use:     "hosts",
		Short:   "List the hosts, what each reads, and when it last reported",
		Example: "  snagwatch fleet hosts",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				hosts, err := d.Hosts(cmd.Context())
				if err != nil {
					return err
				}
				list := &report.HostList{Schema: report.Schema, Now: time.Now().UTC(), Hosts: hosts}
				return p.printResult(format, list, view.Hosts(list, p.viewOptions()))
			})
		},
	}
	addChoiceFlag(cmd, &format, "format", "how to print the result", "text", "json")
	return cmd
}

func (p *program) fleetForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "forget HOST",
		Short:   "Remove a host that is gone, with all that it reported",
		Example: "  snagwatch fleet forget build-7",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.withReader(cmd.Context(), func(d *query.Reader) error {
				if err := decide.Forget(cmd.Context(), d, args[0]); err != nil {
					return err
				}
				_, err := fmt.Printf("Forgot %s. If it is still running, its next cycle brings it back.\n", args[0])
				return err
			})
		},
	}
}

func (p *program) fleetLeaveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "leave",
		Short: "Take this host out of its fleet",
		Long: `Leave removes this host's findings from the fleet, and lets its state folder stand alone again. It
keeps its own findings and the fleet's mutes. If no fleet is named, only the state folder changes.`,
		Example: "  snagwatch fleet leave",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.leave(cmd.Context()) },
	}
}

func (p *program) leave(ctx context.Context) (err error) {
	if err := p.loadRedactor(); err != nil {
		return err
	}
	dir, err := p.stateFolder()
	if err != nil {
		return err
	}
	st, err := state.OpenExisting(ctx, dir, p.redactor)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	if m, err := st.Store.Membership(ctx); err != nil {
		return err
	} else if m.Fleet == "" {
		return fmt.Errorf("%w: this state folder is in no fleet", errUsage)
	}
	if err := st.Connect(ctx, p.fleet, os.Getenv); err != nil {
		return err
	}
	if st.Fleet != nil && st.Fleet.Err != nil {
		return fmt.Errorf("%w; if that fleet is gone for good, leave it with no --fleet and no fleet.url", st.Fleet.Err)
	}
	was, forgotten, err := fleet.Leave(ctx, st)
	switch {
	case err != nil:
	case forgotten:
		_, err = fmt.Printf("%s has left the fleet. Take out --fleet or fleet.url, or its next cycle joins again.\n", was.Name)
	default:
		_, err = fmt.Printf("This state folder stands alone again. The fleet still lists it, until a worker runs `snagwatch fleet forget %s`.\n", was.Name)
	}
	return err
}
