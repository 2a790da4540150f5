package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/snagwatch/snagwatch/agent/internal/mcp"
)

func (p *program) mcpCommand() *cobra.Command {
	var home string
	var now time.Time
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let a coding agent ask about its own session and project",
		Long: `Mcp is a read-only Model Context Protocol server on standard input and output. Your agent starts it,
and can then ask for its session's health, its checkpoint, and its project's open findings.

It scans nothing, so keep snagwatch watch running. Nothing from a private source is in an answer.`,
		Example: `  claude mcp add --scope user snagwatch -- snagwatch mcp
  codex mcp add snagwatch -- snagwatch mcp`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.loadRedactor(home); err != nil {
				return err
			}
			dir, err := p.stateFolder()
			if err != nil {
				return err
			}
			folder, err := os.Getwd()
			if err != nil {
				return fmt.Errorf("find the working directory: %w; start the server in the project's folder", err)
			}
			if term.IsTerminal(int(os.Stdin.Fd())) {
				fmt.Fprintln(os.Stderr, "snagwatch: waiting for an MCP client. An agent should start this command; see `snagwatch mcp --help`. Ctrl-C ends it.")
			}
			ctx, release := untilSignal(cmd.Context())
			defer release()
			return mcp.Server{
				Fleet:      p.fleetURL,
				ConfigFile: string(p.configFile), StateDir: dir, Folder: folder, Home: home, Version: version(),
				Getenv: os.Getenv, Now: func() time.Time { return orPresent(now) },
			}.Serve(ctx)
		},
	}
	cmd.Flags().Var((*pathFlag)(&home), "home", "write `DIR` as ~, as a scan with this flag does")
	addNowFlag(cmd, &now)
	return cmd
}
