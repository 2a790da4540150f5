package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Options hold what the flags of scan and watch do, and what a program lends to its agent.
// The zero Options watches the agents' data under the user's home folder.
type Options struct {
	// ConfigFile and StateDir default to the platform's usual places. The default config file need not exist.
	ConfigFile, StateDir string
	// Home is where to look for the agents' data, ignoring their own location variables.
	Home string
	// Paths are files, folders and globs. If there are any, nothing else is read, and the report covers only them.
	// With "-", which is Stdin, the cycle starts from an empty state and saves nothing.
	Paths []string
	Stdin io.Reader
	// Now, unless it is zero, is the instant as of which ages are judged, and nothing is probed.
	Now time.Time
	// All reads the whole of a source on first sight, whatever its age or size, and goes back for a skipped head.
	All bool
	// Gate says that an exit code rests on the cycle, so a log's unfinished last line counts if it shows a fault.
	Gate bool
	// History has the model explain, and saved reports list, faults in sessions that are long inactive. All and Paths
	// imply it.
	History bool
	// Filter narrows the report that RunOnce returns. It has no effect on what is read, saved, explained or sent.
	Filter report.Filter
	// Brief lets a cycle's report leave out the sessions that have been inactive for a day, unless a finding that is
	// shown names them, and their unchanged sources. The cycle then costs little more than a stat of each.
	Brief bool
	// Progress, unless it is nil, is told how many bytes of the changed files a cycle has got through. It must not block.
	Progress func(done, total int64)
	// DryRun works on a copy of the state, and puts the prompts in the report instead of sending them.
	DryRun bool
	// Model, Provider, ModelURL and Schedule replace the config's, unless they are empty.
	Model, Provider, ModelURL, Schedule string
	// Fleet is the URL of the PostgreSQL database through which findings are shared. Host is this host's name there, and
	// Presence is always, sleeps or short-lived. They replace the config's, unless they are empty.
	Fleet, Host, Presence string
	// ThisHost limits a report to this host's share of the fleet's findings.
	ThisHost bool
	// Listen, unless it is empty, is where Start or Serve serves the page and the routes: HOST:PORT, or a port on
	// loopback. AllowHosts are further names that they answer to.
	Listen     string
	AllowHosts []string
	// OpenPage, unless it is nil, is called once in a goroutine of its own, with a link that signs one browser in to the page.
	OpenPage func(link string) error
	// PollEvery, if it is above zero, has Start poll the live sessions that often between cycles, and use no file events.
	// Waiting for those would keep the clock of package synctest from moving.
	PollEvery time.Duration
	// OwnFiles are the program's own output, such as its log, which is never read as a source.
	OwnFiles []string
	// Getenv reads the environment. If it is nil, os.Getenv does.
	Getenv func(string) string
	// Log receives redacted notes on waits, changes and failures. If it is nil, they are dropped.
	Log *slog.Logger
}

// setup is all that a reload replaces. A cycle keeps the one that it started with.
type setup struct {
	config.Config
	schedule cron.Schedule
	// digestSchedule is nil when digests are off.
	digestSchedule cron.Schedule
	redactor       *redact.Redactor
	tables         config.Tables
}

func (o Options) load() (*setup, error) {
	cfg, err := config.Load(o.ConfigFile, o.Getenv)
	if err != nil {
		return nil, err
	}
	cfg.Schedule = cmp.Or(o.Schedule, cfg.Schedule)
	cfg.Choose(config.Flags(o.Model, o.Provider, o.ModelURL))
	if cfg.Fleet, err = cfg.Fleet.WithFlags(o.Fleet, o.Host, o.Presence); err != nil {
		return nil, err
	}
	if err := cmp.Or(cfg.Validate(), query.CheckFilter(o.Filter)); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(cmp.Or(o.ConfigFile, config.DefaultFile(o.Getenv))))
	if err != nil && len(cfg.Commands) > 0 {
		return nil, fmt.Errorf("find the config's folder, in which commands run: %w", err)
	}
	s := &setup{Config: cfg, tables: cfg.Tables(dir, os.Environ())}
	if s.schedule, err = config.ParseSchedule(cfg.Schedule); err != nil {
		return nil, err
	}
	if s.digestSchedule, err = cfg.Digest.Parse(); err != nil {
		return nil, err
	}
	if s.redactor, err = cfg.Redactor(o.withToken, o.Home); err != nil {
		return nil, err
	}
	return s, nil
}

// settings say what a cycle reads.
func (o Options) settings(s *setup) diagnostics.Settings {
	own := append([]string{o.StateDir, cmp.Or(o.ConfigFile, config.DefaultFile(o.Getenv))}, o.OwnFiles...)
	settings := diagnostics.Settings{
		Redactor: s.redactor, Paths: o.Paths, Stdin: o.Stdin, Exclude: s.Sources.Exclude, Private: s.Sources.Private,
		Own: slices.DeleteFunc(own, func(path string) bool { return path == "" }),
		All: o.All, Gate: o.Gate, Now: o.Now, Probe: o.Now.IsZero(), Logs: s.tables.Logs, Progress: o.Progress, Poll: o.PollEvery > 0,
		AppHolds: repositoryHolds(o.StateDir, s.Lanes()), Hooks: string(hooks.Folder(o.StateDir)),
	}
	if len(o.Paths) > 0 {
		return settings
	}
	settings.Paths, settings.Commands, settings.Probes, settings.Complete = s.Sources.Paths, s.tables.Commands, s.tables.Probes, true
	agents := len(s.Sources.Paths)+len(s.Commands)+len(s.Probes) == 0 || o.Home != ""
	if s.Sources.Agents != nil {
		agents = *s.Sources.Agents
	}
	if agents {
		settings.Home = o.Home
		if o.Home == "" {
			settings.Home, settings.Getenv = config.Home(o.Getenv), o.Getenv
		}
	}
	return settings
}

// usableStateDir returns the state folder's absolute path, or says why this release cannot use it.
func (o Options) usableStateDir() (dir string, err error) {
	if o.StateDir == "" {
		dir, err = config.StateDir(o.Getenv)
	} else {
		dir, err = filepath.Abs(o.StateDir)
	}
	if err != nil {
		return "", err
	}
	if err := state.Check(context.Background(), dir); err != nil && !state.Passing(err) {
		return "", err
	}
	return dir, nil
}

// openState is the one place where a run that saves nothing differs: it gets a state that is thrown away.
func (o Options) openState(ctx context.Context, r *redact.Redactor) (*state.State, error) {
	switch {
	case o.readsStdin():
		return state.OpenEmpty(ctx, r)
	case o.DryRun:
		return state.OpenCopy(ctx, o.StateDir, r)
	default:
		return state.Open(ctx, o.StateDir, r)
	}
}

// joinFleet connects a state that lasts to the fleet, if there is one. A server that is away is no error.
func (o Options) joinFleet(ctx context.Context, s *setup, st *state.State) error {
	if o.DryRun || o.readsStdin() {
		return nil
	}
	return st.Join(ctx, s.Fleet, o.Getenv)
}

// rendering says how saved reports are written. Their commands name the state folder unless it is the default one.
func (o Options) rendering(s *setup) view.Options {
	options := view.Options{History: o.wantsHistory(), Home: config.Home(o.Getenv), Fleet: o.Fleet, NeedsConfig: s.Fleet.On() && o.Fleet == ""}
	if usual, _ := config.StateDir(o.Getenv); o.StateDir != usual {
		options.State = o.StateDir
	}
	if o.ConfigFile != "" && o.ConfigFile != config.DefaultFile(o.Getenv) {
		options.Config, _ = filepath.Abs(o.ConfigFile) // it has been read, so the working folder is known
	}
	return options
}

// notifiers is nil for a run that saves nothing or whose time is made up, since that must alarm nobody.
func (o Options) notifiers(s *setup, st *state.State, agenda *notify.Agenda) *notify.Notifiers {
	if o.DryRun || o.readsStdin() || !o.Now.IsZero() || len(s.Notify) == 0 && s.Heartbeat == (config.Heartbeat{}) {
		return nil
	}
	return &notify.Notifiers{
		Entries: s.Notify, Heartbeat: s.Heartbeat, Ledger: st.Ledger, Redactor: s.redactor, Getenv: o.Getenv,
		Command: o.rendering(s).Command, Now: st.Now, Log: o.Log, Agenda: agenda,
	}
}

func (o Options) readsStdin() bool { return slices.Contains(o.Paths, "-") }

func (o Options) wantsHistory() bool { return o.History || o.All || len(o.Paths) > 0 }

// digests returns nil if they are off, or if the run saves nothing.
func (o Options) digests(s *setup) *cycle.Digests {
	if s.digestSchedule == nil || o.DryRun || o.readsStdin() {
		return nil
	}
	return &cycle.Digests{
		Schedule: s.digestSchedule, Folder: reports.Folder(filepath.Join(o.StateDir, digestsFolder)), Keep: s.Reports.Keep, Rendering: o.rendering(s),
	}
}

// repositoryHolds returns what tells a crash's frames that are a configured repository's, or nil if there is none.
func repositoryHolds(stateDir string, lanes []config.Fix) func(function, file string) bool {
	var each []func(function, file string) bool
	for _, cfg := range lanes {
		each = append(each, locate.Holds(func() (fs.FS, error) { return branch.BaseFiles(reconcile.CloneIn(stateDir, cfg)) }))
	}
	if each == nil {
		return nil
	}
	return func(function, file string) bool {
		return slices.ContainsFunc(each, func(holds func(function, file string) bool) bool { return holds(function, file) })
	}
}
