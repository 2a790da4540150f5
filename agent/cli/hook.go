package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/service"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// hookLimit is how long an input that never ends, or a disk that does not answer, may hold an agent up.
const hookLimit = 2 * time.Second

// hookCommand never fails, and prints nothing for an agent, which would take an exit code or a text as an order. Nothing
// that can fail may therefore come before its run function, and it reads its flags itself.
func (p *program) hookCommand() *cobra.Command {
	var cmd *cobra.Command
	cmd = command("hook AGENT", cobra.ArbitraryArgs, func(_ context.Context, args []string) error {
		flags := cmd.Flags()
		flags.AddFlagSet(cmd.InheritedFlags())
		flags.ParseErrorsAllowlist.UnknownFlags = true
		err := flags.Parse(args)
		if help, _ := flags.GetBool("help"); help {
			_ = cmd.Help()
			return nil
		}
		if err == nil {
			err = withinLimit(func() error { return p.hook(flags.Arg(0)) })
		}
		if err != nil && terminal.Is(os.Stderr) {
			fmt.Fprintln(os.Stderr, "snagwatch:", err)
		}
		return nil
	})
	cmd.DisableFlagParsing = true
	cmd.PersistentPreRun = func(*cobra.Command, []string) {}
	cmd.ValidArgs = diagnostics.Agents()
	return cmd
}

func withinLimit(work func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the hook failed, which is a bug: %v", cause)
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(hookLimit):
		return errors.New("no event came on standard input; `snagwatch hooks install` has an agent send them")
	}
}

// hook records one event, and notes a failure for `hooks status`. Without the config it cannot know what must be
// masked, so it then treats every session as private.
func (p *program) hook(agent string) error {
	if !slices.Contains(diagnostics.Agents(), agent) {
		return errors.New("name the agent, as in `snagwatch hook claude`")
	}
	var unloaded error
	if p.envFile != "" {
		unloaded = service.EnvFile(p.envFile).Export()
	}
	if unloaded == nil {
		unloaded = p.load()
	}
	if unloaded != nil {
		p.config = config.Default()
		p.config.Sources.Private = []string{"**"}
		p.redactor, _ = p.config.Redactor(os.Getenv) // the built-in rules cannot fail to compile
	}
	stateDir, err := p.stateFolder()
	if err != nil {
		return err
	}
	folder := hooks.Folder(stateDir)
	err = diagnostics.ReceiveHook(diagnostics.Settings{
		Hooks: string(folder), Redactor: p.redactor, Now: time.Now().UTC(),
		Exclude: p.config.Sources.Exclude, Private: p.config.Sources.Private,
	}, agent, os.Stdin)
	if err == nil && unloaded != nil {
		err = errors.New("it could not load the config or the file of variables, and so recorded no text; `snagwatch doctor` says why")
	}
	if err != nil {
		return errors.Join(err, folder.Fail(agent, p.redactor.Text(err.Error())))
	}
	return nil
}
