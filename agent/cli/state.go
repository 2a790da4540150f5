package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view/plain"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
)

func (p *program) stateCommand() *cobra.Command {
	cmd := p.stateInfoCommand("state", false)
	cmd.AddCommand(
		p.stateInfoCommand("info", false),
		p.stateInfoCommand("check", true),
		command("backup DEST", oneArgument("state backup takes the name of one new folder"), p.onState(backUpState)),
		command("repair", cobra.NoArgs, p.onState(repairState)),
	)
	return cmd
}

// onState runs work on the state folder until a signal comes.
func (p *program) onState(work func(context.Context, *workspace.Workspace, []string) error) runFunc {
	return func(ctx context.Context, args []string) error {
		w, err := p.workspace()
		if err != nil {
			return err
		}
		return process.Interruptible(ctx, "run the command again", func(ctx context.Context) error { return work(ctx, w, args) })
	}
}

// stateInfoCommand returns a verb that lists the folder, and fails if a database cannot be used. If thorough, it reads
// every page.
func (p *program) stateInfoCommand(name string, thorough bool) *cobra.Command {
	var format string
	cmd := command(name, cobra.NoArgs, p.onState(func(ctx context.Context, w *workspace.Workspace, _ []string) error {
		entries, err := state.Inspect(ctx, w.StateDir, thorough)
		if err != nil {
			return err
		}
		w.WarnOfDamage()
		info := plain.StateOf(ctx, w.StateDir, entries, w.Redactor)
		if format == "json" {
			err = render.JSON(os.Stdout, info)
		} else {
			err = printLine("%s", info.Text(thorough))
		}
		var problem error
		for _, entry := range entries {
			problem = cmp.Or(problem, entry.Problem)
		}
		if thorough && len(entries) == 0 {
			problem = fmt.Errorf("%s holds no state to check: run a scan first, or name the folder with --state", w.StateDir)
		}
		return cmp.Or(err, state.Explain(w.StateDir, problem))
	}))
	addFormatFlag(cmd, &format)
	return cmd
}

func backUpState(ctx context.Context, w *workspace.Workspace, args []string) error {
	dest, err := absPath(args[0])
	if err != nil {
		return err
	}
	if err := state.Backup(ctx, w.StateDir, dest, terminal.Logger(w.Redactor)); err != nil {
		return exit.UsageIf(err, state.ErrDestination)
	}
	return printLine("Backed up to %s\nTo restore: stop watch, move %s away, and copy the backup into its place.", dest, w.StateDir)
}

func repairState(ctx context.Context, w *workspace.Workspace, _ []string) error {
	done, err := state.Repair(ctx, w.StateDir, terminal.Logger(w.Redactor))
	if err != nil {
		return err
	}
	said := "No damage was found, and nothing was changed."
	if done.Folder != "" {
		said = strings.Join(append(done.Account, "The damaged files are in "+done.Folder), "\n")
	}
	return printLine("%s", w.Redactor.Text(said))
}
