// Package cli is snagwatch's command line. Each verb has a file with its flags and its run function, and its help is in
// help.txtar.
package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/service"
)

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int {
	process.TuneCollector(os.Getenv)
	process.StartOnOneProcessor(os.Getenv)
	p := new(program)
	cmd, err := p.root().ExecuteC()
	if err == nil {
		return 0
	}
	if !p.parsed {
		err = exit.Usagef("%s\nsee `%s --help`", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	p.printError(err)
	return exit.Code(err)
}

// Command returns the tree of verbs, from which the man pages and the completions are made.
func Command() *cobra.Command { return new(program).root() }

func (p *program) root() *cobra.Command {
	root := &cobra.Command{Use: "snagwatch", Version: version(), SilenceErrors: true, SilenceUsage: true}
	root.SetVersionTemplate("snagwatch {{.Version}}\n")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		p.parsed = true
		if err := p.checkFleetFlags(cmd); err != nil || p.envFile == "" {
			return err
		}
		return service.EnvFile(p.envFile).Export()
	}
	flags := root.PersistentFlags()
	flags.Var(pathValue(&p.configFile), "config", "the config `FILE` (default: the platform's usual place)")
	flags.Var(pathValue(&p.stateDir), "state", "the `DIR` that holds cursors, findings and saved reports (default: the platform's usual place)")
	flags.Var(pathValue(&p.envFile), "env-file", "set the NAME=VALUE lines of this `FILE`, which only you may read, as environment variables")
	flags.Var(sharedWordValue(&p.fleetURL), "fleet", "share findings through the PostgreSQL database at this `URL`")
	flags.Var(sharedWordValue(&p.host), "host", "this host's `NAME` in the fleet; for report, show and sessions, the host to show")
	p.color = "auto"
	addChoiceFlag(root, &p.color, "color", "when to use colour; auto means on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	flags.AddFlag(root.Flags().Lookup("color"))

	addGroup(root, "Get started:", p.demoCommand(), p.initCommand(), p.doctorCommand())
	addGroup(root, "Watch:", p.scanCommand(), p.watchCommand(), p.serviceCommand(), p.hooksCommand(), p.fleetCommand())
	addGroup(root, "Read what was found:", p.reportCommand(), p.showCommand(), p.sessionsCommand(), p.digestCommand(), p.serveCommand(), p.mcpCommand())
	addGroup(root, "Act on it:", p.checkpointCommand(), p.repairCommand(), p.muteCommand(), p.unmuteCommand(), p.resolveCommand(),
		p.reopenCommand(), p.fixCommand())
	const tools = "Tools:"
	addGroup(root, tools, p.patternsCommand(), p.redactCommand(), p.evalCommand(), p.stateCommand(), p.hookCommand())
	root.SetCompletionCommandGroupID(tools)
	root.SetHelpCommandGroupID(tools)
	root.InitDefaultCompletionCmd()
	addGroup(root, tools, versionCommand())
	root.InitDefaultHelpCmd()
	p.addFlagCompletion(root)
	addHelp(root)
	return root
}

// addGroup adds verbs, which the help lists under a title.
func addGroup(root *cobra.Command, title string, verbs ...*cobra.Command) {
	if !root.ContainsGroup(title) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
	}
	for _, cmd := range verbs {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// runFunc is what a verb does with its arguments.
type runFunc func(ctx context.Context, args []string) error

// command returns a verb. Its help is in help.txtar.
func command(use string, args cobra.PositionalArgs, run runFunc) *cobra.Command {
	cmd := &cobra.Command{Use: use, Args: args}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
	if use == cmd.Name() { // it takes no arguments
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	return cmd
}

// parentCommand returns a verb that only has verbs of its own.
func parentCommand(name string, verbs ...*cobra.Command) *cobra.Command {
	cmd := command(name, cobra.NoArgs, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(verbs...)
	return cmd
}

// oneArgument refuses, with this message, all but one argument that is not empty.
func oneArgument(message string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New(message)
		}
		return nil
	}
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}
