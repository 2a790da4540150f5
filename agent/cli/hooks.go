package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (p *program) hooksCommand() *cobra.Command {
	var yes bool
	install := p.agentsCommand("install", func(ctx context.Context, agents []hooks.Agent) error { return p.installHooks(ctx, agents, yes) })
	remove := p.agentsCommand("remove", func(ctx context.Context, agents []hooks.Agent) error { return p.removeHooks(ctx, agents, yes) })
	for _, cmd := range []*cobra.Command{install, remove} {
		cmd.Flags().BoolVarP(&yes, "yes", "y", false, "make the changes without asking")
	}
	return parentCommand("hooks", install, remove, p.agentsCommand("status", p.hooksStatus))
}

// agentsCommand returns a verb about the agents that are named, or else about all that are present.
func (p *program) agentsCommand(name string, run func(context.Context, []hooks.Agent) error) *cobra.Command {
	var home string
	cmd := command(name+" [AGENT...]", cobra.ArbitraryArgs, func(ctx context.Context, names []string) error {
		for _, name := range names {
			if _, err := parseChoice(name, diagnostics.Agents()); err != nil {
				return exit.Usagef("%q is no agent: %w", name, err)
			}
		}
		if err := errors.Join(checkHome(home), p.load(home)); err != nil {
			return err
		}
		agents := slices.DeleteFunc(hooks.Agents(home, os.Getenv), func(a hooks.Agent) bool {
			return !slices.Contains(names, a.Name) && (len(names) > 0 || !a.Present)
		})
		if len(agents) == 0 {
			return fmt.Errorf("no agent's settings were found; start an agent once, or name it: %s", strings.Join(diagnostics.Agents(), ", "))
		}
		return run(ctx, agents)
	})
	cmd.Flags().Var(pathValue(&home), "home", "look for agents' settings under `DIR`, ignoring their own location variables")
	cmd.ValidArgs = diagnostics.Agents()
	return cmd
}

// sayOf prints a line about an agent.
func (p *program) sayOf(a hooks.Agent, text string) {
	fmt.Printf("%-9s %s\n", a.Name, strings.ReplaceAll(p.redactor.Text(strings.TrimSpace(text)).String(), "\n", "\n          "))
}

// hookFlags returns the flags that lead a hook to this run's files.
func (p *program) hookFlags() (flags []string, err error) {
	stateDir, err := p.stateFolder()
	if err != nil {
		return nil, err
	}
	if stateDir != hooks.UsualStateDir(os.Getenv) {
		flags = append(flags, "--state", stateDir)
	}
	configFile := p.configFile
	if _, err := os.Stat(config.DefaultFile(os.Getenv)); configFile == "" && err == nil {
		configFile = config.DefaultFile(os.Getenv)
	}
	if configFile != "" && configFile != config.DefaultFile(hooks.HomeOnly(os.Getenv)) {
		flags = append(flags, "--config", configFile)
	}
	if p.envFile != "" {
		flags = append(flags, "--env-file", p.envFile)
	}
	return flags, nil
}

func (p *program) installHooks(ctx context.Context, agents []hooks.Agent, yes bool) error {
	program, err := process.LastingPath()
	if err != nil {
		return err
	}
	flags, err := p.hookFlags()
	if err != nil {
		return err
	}
	plan := func(a hooks.Agent) (hooks.Change, error) {
		return a.Install(slices.Concat([]string{program, "hook", a.Name}, flags))
	}
	return p.changeHooks(ctx, agents, yes, plan, func(c hooks.Change) error {
		switch {
		case c.IsEmpty():
			p.sayOf(c.Agent, "already installed in "+c.File)
		case c.HasCopy():
			p.sayOf(c.Agent, fmt.Sprintf("installed in %s, with a copy in %s\n%s", c.File, c.Copy(), c.Advice))
		default:
			p.sayOf(c.Agent, fmt.Sprintf("installed in %s\n%s", c.File, c.Advice))
		}
		return nil
	})
}

// removeHooks also deletes the events, which nothing would bring up to date any more.
func (p *program) removeHooks(ctx context.Context, agents []hooks.Agent, yes bool) error {
	stateDir, err := p.stateFolder()
	if err != nil {
		return err
	}
	return p.changeHooks(ctx, agents, yes, hooks.Agent.Remove, func(c hooks.Change) error {
		switch {
		case c.IsEmpty():
			p.sayOf(c.Agent, "not installed")
			return nil
		case c.HasCopy():
			p.sayOf(c.Agent, fmt.Sprintf("removed from %s\nIt has other changes since %s was saved, so that copy stays.", c.File, c.Copy()))
		default:
			p.sayOf(c.Agent, "removed from "+c.File)
		}
		return hooks.Folder(stateDir).Forget(c.Name)
	})
}

// changeHooks shows each agent's change, asks once, and makes them. It calls done with each file that is then as it
// should be. One agent's fault holds up no other.
func (p *program) changeHooks(ctx context.Context, agents []hooks.Agent, yes bool, plan func(hooks.Agent) (hooks.Change, error), done func(hooks.Change) error) error {
	var changes []hooks.Change
	var faults []error
	needed := false
	for _, a := range agents {
		change, err := plan(a)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		changes = append(changes, change)
		if !change.IsEmpty() {
			needed = true
			fmt.Println(p.redactor.Diff(change.Diff()))
		}
	}
	if needed && !yes && !terminal.Confirm(ctx, "Make these changes?") {
		return errors.Join(append(faults, errors.New("nothing was changed; answer y, or pass --yes"))...)
	}
	for _, change := range changes {
		err := change.Apply()
		if err == nil {
			err = done(change)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (p *program) hooksStatus(_ context.Context, agents []hooks.Agent) error {
	stateDir, err := p.stateFolder()
	if err != nil {
		return err
	}
	evidence := hooks.Evidence{StateDir: stateDir, UsualStateDir: hooks.UsualStateDir(os.Getenv), Redactor: p.redactor, Now: time.Now()}
	broken := false
	for _, a := range agents {
		status := a.Status(evidence)
		p.sayOf(a, fmt.Sprintf("%s: %s\n%s", status.State, status.Detail, status.Mend))
		broken = broken || status.State == hooks.Broken
	}
	if broken {
		return errors.New("some hooks need mending")
	}
	return nil
}
