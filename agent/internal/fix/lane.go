// Package fix holds a proposal's life: proposed, approved, pushed, merged and deployed, or sent back on the way.
//
// A [Lane] does the work that needs the repository: it asks the model for fixes (package propose), proves them in the
// sandbox (verify), has lines of agents' instructions written (instruct), and syncs the branch and its pull request
// (reconcile). [List], [Show] and [Decide] need only the ledger.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// Progress is the log level of messages for a person who is waiting. A log file leaves them out.
const Progress = slog.LevelInfo - 1

// sandboxFolder holds the sandbox's caches, in the repository's folder.
const sandboxFolder = "sandbox"

// Options configures a Lane. Only Lazy, Settings and Only may be left out.
type Options struct {
	Config   config.Config
	StateDir string
	State    *state.State
	Getenv   func(string) string
	// Settings say how logs are read, and which are private. Without them, a prompt holds only a finding's stored lines.
	Settings diagnostics.Settings
	// Lazy is as in [reconcile.Options].
	Lazy bool
	// Only names the one repository that [Each] is to work on. The empty name is that of [fix]. It then takes
	// a finding even if another fits that better.
	Only *string
	// Log is told of changes, and of [Progress].
	Log *slog.Logger
}

// verifier is the part of a [verify.Verifier] that a Lane uses.
type verifier interface {
	Check(ctx context.Context, commit string, base fs.FS) (report.Baseline, error)
	Prove(ctx context.Context, commit string, base fs.FS, trial verify.Trial) (report.Proof, error)
	ProveClaim(ctx context.Context, commit string, base fs.FS, claim verify.Claim) (report.Proof, error)
	Together(ctx context.Context, commit string, base, combined fs.FS) (report.Proof, error)
}

// Lane proposes and syncs the fixes of one repository. Open one for each piece of work, and use it from one goroutine.
type Lane struct {
	cfg config.Fix
	// lanes holds every repository that a finding may belong to. If it is empty, this one takes them all.
	lanes    []config.Fix
	stateDir string
	// ledger has this repository's proposals, and everywhere has those of all.
	ledger, everywhere *ledger.Ledger
	redactor           *redact.Redactor
	log                *slog.Logger
	now                func() time.Time
	reconciler         *reconcile.Reconciler
	logs               *privacy.Logs
	// verifier looks for a sandbox when it is first called.
	verifier func() (verifier, error)
	model    *explain.Explainer
	// ask sends a prompt to the model, and usage adds up what that has cost.
	ask   func(context.Context, prompts.Prompt) (string, error)
	usage report.Model
	// privacy applies the config's globs to the saved sources, for a finding that no caller has handed over.
	privacy func(context.Context) (privacy.Policy, error)
	// sessions returns those of this host that have moved since a time, but for the private ones.
	sessions func(context.Context, time.Time) ([]finding.Session, error)
	host     string
}

// Open connects the state to the fleet, if the config names one. It touches neither the repository nor the forge.
func Open(ctx context.Context, o Options) (*Lane, error) {
	if err := o.State.Connect(ctx, o.Config.Fleet, o.Getenv); err != nil {
		return nil, err
	}
	if err := o.State.Authority(ctx); err != nil {
		return nil, err
	}
	l := &Lane{cfg: o.Config.Fix, ledger: o.State.Ledger.In(o.Config.Fix.Name), everywhere: o.State.Ledger, redactor: o.State.Redactor, log: o.Log, now: o.State.Now}
	l.stateDir = o.StateDir
	if o.Settings.Redactor != nil {
		o.Settings.Now = l.now()
		l.logs = privacy.NewLogs(o.State.Store, o.Settings, o.State.Fleet.HostName(), nil)
	}
	model := o.Config.FixModel()
	l.cfg.PromptTokens = model.PromptTokens
	var err error
	l.reconciler, err = reconcile.New(reconcile.Options{
		Config: l.cfg, StateDir: o.StateDir, Ledger: l.ledger, Redactor: l.redactor,
		Getenv: o.Getenv, Now: l.now, Log: l.log, Lazy: o.Lazy, Test: l.testTogether,
	})
	if err != nil {
		return nil, err
	}
	l.verifier = sync.OnceValues(func() (verifier, error) {
		v, err := verify.New(l.cfg.Sandbox, filepath.Join(reconcile.FolderIn(o.StateDir, l.cfg), sandboxFolder), o.Getenv, l.redactor)
		if err != nil {
			return nil, err
		}
		v.Progress = func(step string) { l.log.Log(ctx, Progress, step) }
		return v, nil
	})
	l.model = explain.New(model, o.Getenv(model.KeyVariable()), l.redactor, l.ledger)
	l.ask = l.askModel
	l.privacy = func(ctx context.Context) (privacy.Policy, error) {
		sources := o.Config.Sources
		settings := diagnostics.Settings{Redactor: l.redactor, Exclude: sources.Exclude, Private: sources.Private, Now: l.now()}
		return privacy.FromSettings(ctx, o.State.Store, settings)
	}
	l.host = o.State.Fleet.HostName()
	l.sessions = func(ctx context.Context, since time.Time) ([]finding.Session, error) {
		policy, err := l.privacy(ctx)
		if err != nil {
			return nil, err
		}
		sessions, err := o.State.Store.SessionsSince(ctx, since)
		return policy.Sessions(sessions, nil).All(), err
	}
	l.usage.Name = l.redactor.Text(model.Name)
	return l, nil
}

// Close closes the model's connections, but not the state.
func (l *Lane) Close() { l.model.Close() }

// Check runs the base commit's set-up, linter and tests in the sandbox, and then a throwaway test.
func (l *Lane) Check(ctx context.Context) (_ *report.Baseline, err error) {
	l.log.Log(ctx, Progress, "fetching the repository")
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	v, err := l.verifier()
	if err != nil {
		return nil, err
	}
	base, err := l.reconciler.FetchBase(ctx, false)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	baseline, err := v.Check(ctx, base.Commit, base.Files)
	if err != nil {
		return nil, err
	}
	baseline.Now, baseline.Repository = time.Now().UTC(), l.cfg.Name
	return &baseline, nil
}

// Sync brings the branch and the pull request into line with the decisions. [List] shows the outcome.
func (l *Lane) Sync(ctx context.Context) (err error) {
	l.log.Log(ctx, Progress, "syncing; fixes are tested together before a push")
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	err = l.reconciler.Sync(ctx)
	return cmp.Or(err, l.measure(ctx))
}

func (l *Lane) testTogether(ctx context.Context, commit string, base, combined fs.FS) (report.Proof, error) {
	v, err := l.verifier()
	if err != nil {
		return report.Proof{}, err
	}
	return v.Together(ctx, commit, base, combined)
}

func (l *Lane) askModel(ctx context.Context, prompt prompts.Prompt) (string, error) {
	l.log.Log(ctx, Progress, fmt.Sprintf("asking %s (about %d tokens)", l.usage.Name, prompt.Tokens()))
	answer, err := l.model.AskForFix(ctx, prompt, &l.usage)
	if err == nil {
		l.log.Log(ctx, Progress, "checking the answer; the tests may take a while")
	}
	return answer, err
}

// withDeadline bounds a piece of work by fix.timeout. finish releases the context, and if that very deadline has passed,
// it names the setting in the work's error.
func (l *Lane) withDeadline(ctx context.Context) (_ context.Context, finish func(*error)) {
	passed := fmt.Errorf("%w", context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, l.cfg.Timeout.Duration, passed)
	return ctx, func(err *error) {
		if *err != nil && errors.Is(context.Cause(ctx), passed) {
			*err = fmt.Errorf("%w; if the work needs longer than %s, raise fix.timeout", *err, l.cfg.Timeout)
		}
		cancel()
	}
}
