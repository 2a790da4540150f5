package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// program holds what every verb shares.
type program struct {
	// These are the flags that every verb has.
	configFile, stateDir, envFile, color, fleetURL, host string
	// parsed tells a verb's own errors from cobra's, which are all about usage.
	parsed bool

	// These are set by load. fleet is the config's, with the flags laid over it.
	config   config.Config
	fleet    config.Fleet
	redactor *redact.Redactor
}

// load reads the config. From then on the user's own patterns, and extraHomes, are masked in all that is printed.
func (p *program) load(extraHomes ...string) (err error) {
	p.config, err = config.Load(p.configFile, os.Getenv)
	if err != nil {
		return err
	}
	p.redactor, err = p.config.Redactor(os.Getenv, extraHomes...)
	if err != nil {
		return err
	}
	p.fleet, err = p.config.Fleet.WithFlags(p.fleetURL, p.host, "")
	return err
}

// workspace loads the config, and finds the state folder.
func (p *program) workspace(extraHomes ...string) (w *workspace.Workspace, err error) {
	if err := p.load(extraHomes...); err != nil {
		return nil, err
	}
	w = &workspace.Workspace{Config: p.config, Redactor: p.redactor, Log: terminal.ProgressLogger(p.redactor, fix.Progress), Warn: p.printError}
	w.Config.Fleet = p.fleet
	w.StateDir, err = p.stateFolder()
	return w, err
}

func (p *program) stateFolder() (string, error) {
	if p.stateDir != "" {
		return p.stateDir, nil
	}
	return config.StateDir(os.Getenv)
}

// read loads the config, and hands work a reader of the state.
func (p *program) read(ctx context.Context, work func(*query.Reader) error) error {
	w, err := p.workspace()
	if err != nil {
		return err
	}
	return w.Read(ctx, work)
}

// open loads the config and opens an agent, with the process's environment, streams and shared flags added to opt.
func (p *program) open(opt agent.Options) (*agent.Agent, error) {
	if err := p.prepare(&opt); err != nil {
		return nil, err
	}
	return agent.Open(opt)
}

// prepare is the part of open that fills in the options.
func (p *program) prepare(opt *agent.Options) error {
	if err := cmp.Or(p.load(opt.Home), checkHome(opt.Home)); err != nil {
		return err
	}
	opt.ConfigFile, opt.StateDir = p.configFile, p.stateDir
	opt.Fleet, opt.Host = p.fleetURL, p.host
	opt.Stdin = os.Stdin
	opt.OwnFiles = append(process.OutputFiles(), p.envFile)
	opt.Log = terminal.Logger(p.redactor)
	return nil
}

// runOnce runs one cycle with an agent of its own.
func runOnce(ctx context.Context, opt agent.Options) (*report.Report, error) {
	a, err := agent.Open(opt)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	return a.RunOnce(ctx)
}

// checkHome checks the value of --home, if there is one.
func checkHome(home string) error {
	if home != "" && !isFolder(home) {
		return exit.Usagef("--home does not name a folder that exists; give the one that holds .claude, .codex, .copilot or the like")
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
