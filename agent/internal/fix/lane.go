// Package fix is a proposal's life: proposed, approved, pushed, merged and deployed, or sent back on the way.
//
// People decide in the ledger, with no lock. A sync then compares the ledger with the branch and its pull requests, and
// acts on the difference. It keeps no plan between steps, so after a crash it only has to look again.
package fix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Folder is the lane's, under the state folder.
const Folder = "fix"

// What the lane keeps in its folder.
const (
	cloneFolder   = "repository.git"
	sandboxFolder = "sandbox"
	patchFile     = "fixes.patch"
	lockFile      = "lock"
	readersFile   = "readers"
)

// lockPoll is how often a process asks for the lock. It waits as long as its deadline allows.
const lockPoll = 100 * time.Millisecond

// Verifier runs a project's tests, as a [verify.Verifier] does.
type Verifier interface {
	Baseline(ctx context.Context, commit string, base fs.FS) (verify.Baseline, error)
	Prove(ctx context.Context, commit string, base fs.FS, trial verify.Trial) (proposal.Proof, error)
	Together(ctx context.Context, commit string, base, combined fs.FS) (proposal.Proof, error)
}

// Options are all needed, but for Lazy and Verifier.
type Options struct {
	Config config.Fix
	// Dir is the lane's own folder.
	Dir      string
	Ledger   *ledger.Ledger
	Redactor *redact.Redactor
	Getenv   func(string) string
	Now      func() time.Time
	Log      *slog.Logger
	// Lazy is for a sync that a person or a script waits for. It then makes no clone until there is a fix to follow.
	Lazy bool
	// Verifier, if it is nil, is the configured sandbox, which is looked for when it is first needed.
	Verifier Verifier
}

// Lane is safe for concurrent use, also by several processes.
type Lane struct {
	o         Options
	clone     branch.Options
	committer committer
	// mu guards o.Verifier.
	mu sync.Mutex
}

// Open checks the settings. It touches neither the disk nor the network.
func Open(o Options) (*Lane, error) {
	cfg := o.Config
	if cfg.Repository == "" {
		return nil, errors.New("the fix lane is off: set fix.repository in the config")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the fix lane's folder: %w", err)
	}
	o.Dir = dir
	l := &Lane{o: o, clone: CloneIn(dir, cfg)}
	if l.hasForge() && atForge(cfg.Repository, cfg.Forge.URL) {
		l.clone.Token = l.token()
	}
	if err := l.clone.Check(); err != nil {
		return nil, err
	}
	if l.committer, err = newCommitter(cfg.Commit); err != nil {
		return nil, err
	}
	return l, nil
}

// CloneIn names the clone of the lane whose folder is dir, without a token.
func CloneIn(dir string, cfg config.Fix) branch.Options {
	return branch.Options{Dir: filepath.Join(dir, cloneFolder), Repository: cfg.Repository, Base: cfg.Base, Branch: cfg.Branch}
}

func (l *Lane) hasForge() bool { return l.o.Config.Forge.Project != "" }

func (l *Lane) verifier() (Verifier, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.o.Verifier == nil {
		v, err := verify.New(l.o.Config.Sandbox, filepath.Join(l.o.Dir, sandboxFolder), l.o.Getenv, l.o.Redactor)
		if err != nil {
			return nil, err
		}
		l.o.Verifier = v
	}
	return l.o.Verifier, nil
}

// withDeadline bounds a piece of work by fix.timeout. finish releases the context, and if that very deadline has passed,
// it names the setting in the work's error.
func (l *Lane) withDeadline(ctx context.Context) (_ context.Context, finish func(*error)) {
	passed := fmt.Errorf("%w", context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, l.o.Config.Timeout.Duration, passed)
	return ctx, func(err *error) {
		if *err != nil && errors.Is(context.Cause(ctx), passed) {
			*err = fmt.Errorf("%w; if the work needs longer than %s, raise fix.timeout", *err, l.o.Config.Timeout)
		}
		cancel()
	}
}

// lock waits for the right to fetch and push. The system releases it if the process dies.
func (l *Lane) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(l.o.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the fix lane's folder: %w", err)
	}
	lock := flock.New(filepath.Join(l.o.Dir, lockFile), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		l.o.Log.Info("waiting for another snagwatch that is working on the fix branch")
		if _, err = lock.TryLockContext(ctx, lockPoll); err != nil {
			return nil, fmt.Errorf("another snagwatch is working on the fix branch: try again when it is done (%w)", err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock the fix lane's folder: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// readers is the lock that each snapshot shares. Only the holder of the lane's lock takes it.
func (l *Lane) readers() *flock.Flock {
	return flock.New(filepath.Join(l.o.Dir, readersFile), flock.SetPermissions(0o600))
}

// compact tidies the clone, unless a snapshot is being read. The work can go on without it.
func (l *Lane) compact() {
	readers := l.readers()
	defer readers.Close()
	if alone, _ := readers.TryLock(); !alone {
		return
	}
	if err := branch.Compact(l.clone.Dir); err != nil {
		l.o.Log.Warn("the clone stays as it is", "reason", l.say(err))
	}
}

// Check runs the set-up, the linter and the tests on the base, in the sandbox.
func (l *Lane) Check(ctx context.Context) (_ verify.Baseline, err error) {
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	v, err := l.verifier()
	if err != nil {
		return verify.Baseline{}, err
	}
	base, err := l.fetchBase(ctx, false)
	if err != nil {
		return verify.Baseline{}, err
	}
	defer base.Close()
	return v.Baseline(ctx, base.commit, base.files)
}

// Reach is [branch.Reach] for the lane's repository and token. It needs no ledger.
func (l *Lane) Reach(ctx context.Context) (name, commit string, err error) {
	return branch.Reach(ctx, l.clone)
}

// Absent says what of a commit the sandbox would lack. It fetches nothing, so it fails with [branch.ErrNotFetched] if
// the repository is a URL of which there is no clone yet.
func (l *Lane) Absent(commit string) (verify.Absent, error) {
	files, err := branch.FilesAtHand(l.clone, commit)
	if err != nil {
		return verify.Absent{}, err
	}
	return verify.AbsentFrom(files)
}
