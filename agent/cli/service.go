package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/service"
)

func (p *program) serviceCommand() *cobra.Command {
	return parentCommand("service",
		p.servicePlanCommand("print", (*service.Plan).Print),
		p.servicePlanCommand("install", (*service.Plan).Install),
		command("remove", cobra.NoArgs, removeService),
	)
}

// servicePlanCommand returns a verb with the flags of watch, but for --now: a service's time must move.
func (p *program) servicePlanCommand(name string, carryOut func(*service.Plan, context.Context) error) *cobra.Command {
	var opt agent.Options
	var cmd *cobra.Command
	cmd = command(name+" [PATH...]", cobra.ArbitraryArgs, func(ctx context.Context, paths []string) error {
		s, err := service.Own()
		if err != nil {
			return err
		}
		a, err := p.open(opt) // it finds now what would stop watch from starting
		if err != nil {
			return err
		}
		defer a.Close()
		watch := service.Watch{
			Config: p.config, Redactor: p.redactor, Flags: givenFlags(cmd), Paths: paths,
			ConfigFile: p.configFile, StateDir: p.stateDir, EnvFile: p.envFile, Fleet: p.fleetURL, Host: p.host,
		}
		watch.Config.Choose(chosenModel(opt))
		watch.Config.Fleet = p.fleet
		plan, err := s.Plan(watch)
		if err != nil {
			return err
		}
		return carryOut(plan, ctx)
	})
	addWatchFlags(cmd, &opt)
	return cmd
}

// givenFlags returns the values of the verb's own flags that were given.
func givenFlags(cmd *cobra.Command) (given []service.Flag) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Changed || f.Name == "help" {
			return
		}
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			given = append(given, service.Flag{Name: f.Name, Value: value})
		}
	})
	return given
}

func removeService(ctx context.Context, _ []string) error {
	s, err := service.Own()
	if err != nil {
		return err
	}
	removed, err := s.Remove(ctx)
	if removed {
		fmt.Printf("snagwatch: stopped the service and deleted %s\nThe state, the config and the file of secrets are left as they are.\n", s.File)
	} else if err == nil {
		fmt.Printf("snagwatch: no service is installed at %s\n", s.File)
	}
	return err
}
