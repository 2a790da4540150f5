package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/mcp"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
)

func (p *program) mcpCommand() *cobra.Command {
	var home string
	var now time.Time
	cmd := command("mcp", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		w, err := p.workspace(home)
		if err != nil {
			return err
		}
		folder, err := os.Getwd()
		if err != nil {
			return fmt.Errorf("find the working directory: %w; start the server in the project's folder", err)
		}
		if terminal.Is(os.Stdin) {
			fmt.Fprintln(os.Stderr, "snagwatch: waiting for an MCP client. An agent should start this command; see `snagwatch mcp --help`. Ctrl-C ends it.")
		}
		ctx, release := process.UntilSignal(ctx)
		defer release()
		return mcp.Server{
			ConfigFile: p.configFile, StateDir: w.StateDir, Fleet: p.fleetURL, Folder: folder, Home: home, Version: version(),
			Getenv: os.Getenv, Now: func() time.Time { return orPresent(now) },
		}.Serve(ctx)
	})
	cmd.Flags().Var(pathValue(&home), "home", maskedHome)
	addNowFlag(cmd, &now)
	return cmd
}
