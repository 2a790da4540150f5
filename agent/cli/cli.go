// Package cli is snagwatch's command line: flags, exit codes and the terminal, with one file for each verb.
package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const overview = `snagwatch reads the transcripts of AI coding agents and the logs of ordinary programs,
finds faults, can have a model explain them, and tells you what needs a person.

Exit codes:
  0  it ran, with or without findings
  1  it failed
  2  wrong usage or config
  3  a source could not be read (the report is still written)
  4  --fail-on was met, which outranks 3`

var (
	errUsage      = errors.New("wrong usage")
	errUnreadable = errors.New("the report is incomplete")
	errFailOn     = errors.New("--fail-on was met")
)

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailOn):
		return 4
	case errors.Is(err, errUnreadable):
		return 3
	case errors.Is(err, errUsage), errors.Is(err, config.ErrInvalid), errors.Is(err, query.ErrNoHost), errors.Is(err, state.ErrInFleet):
		return 2
	}
	return 1
}

// Main runs the command that the process's arguments name, and returns its exit code.
func Main() int {
	tuneCollector(os.Getenv)
	p := new(program)
	if cmd, err := p.root().ExecuteC(); err != nil {
		if !p.parsed {
			err = fmt.Errorf("%w: %s\nsee `%s --help`", errUsage, strings.TrimSpace(err.Error()), cmd.CommandPath())
		}
		p.complain(err)
		return exitCode(err)
	}
	return 0
}

// program holds what every verb shares.
type program struct {
	configFile, stateDir, envFile pathFlag
	color, fleetURL, host         string
	// fleet is the config's, with the flags laid over it. It is zero until the config has been loaded.
	fleet config.Fleet
	// connectWait, unless it is zero, bounds the wait for the fleet's database.
	connectWait time.Duration
	// parsed tells a verb's own errors from cobra's, which are all about usage.
	parsed bool
	// redactor is nil until the config has been loaded.
	redactor *redact.Redactor
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:  "snagwatch",
		Long: overview,
		Example: `  snagwatch demo              a report on recorded sessions; needs no setup
  snagwatch scan              your agents' sessions, once
  snagwatch scan app.log      one log
  snagwatch watch             every 10 minutes, until stopped`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			p.parsed = true
			if err := p.checkScope(cmd); err != nil {
				return err
			}
			return p.loadEnvFile()
		},
	}
	root.SetVersionTemplate("snagwatch {{.Version}}\n")
	root.PersistentFlags().Var(&p.configFile, "config", "the config `FILE` (default: the platform's usual place)")
	root.PersistentFlags().Var(&p.stateDir, "state", "the `DIR` that holds cursors, findings and saved reports (default: the platform's usual place)")
	root.PersistentFlags().Var(&p.envFile, "env-file", "set the NAME=VALUE lines of this `FILE`, which only you may read, as environment variables")
	root.PersistentFlags().Var((*scopeFlag)(&p.fleetURL), "fleet", "share findings through the PostgreSQL database at this `URL`")
	root.PersistentFlags().Var((*scopeFlag)(&p.host), "host", "this host's `NAME` in the fleet; for report, show and sessions, the host to show")
	root.AddCommand(p.scanCommand(), p.watchCommand(), p.serveCommand(), p.reportCommand(), p.showCommand(), p.checkpointCommand(), p.sessionsCommand(), p.patternsCommand(), p.redactCommand(),
		p.muteCommand(), p.unmuteCommand(), p.resolveCommand(), p.digestCommand(), p.fixCommand(), p.mcpCommand(), p.initCommand(), p.doctorCommand(), p.serviceCommand(), p.demoCommand(), p.evalCommand(), p.stateCommand(), p.fleetCommand(), versionCommand())
	p.addColorFlag(root)
	p.addCompletion(root)
	arrangeHelp(root)
	return root
}

// complain prints an error, which may quote a path, a config line or a server, through the redactor.
func (p *program) complain(err error) {
	r := p.redactor
	if r == nil {
		// The built-in rules alone cannot fail to compile.
		r, _ = config.Default().Redactor(os.Getenv)
	}
	for line := range strings.Lines(r.Text(err.Error()).String()) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "":
		case line[0] == trimmed[0]:
			fmt.Fprintln(os.Stderr, "snagwatch:", trimmed)
		default: // an item of a list
			fmt.Fprintln(os.Stderr, "   ", trimmed)
		}
	}
}

// logger writes to standard error. Every line carries app=snagwatch, by which a scan knows it for our own.
func (p *program) logger() *slog.Logger {
	mask := func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(p.redactor.Text(a.Value.String()).String())
		}
		return a
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: mask})).With("app", "snagwatch")
}
