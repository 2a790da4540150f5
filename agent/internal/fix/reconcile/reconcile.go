// Package reconcile brings the fix branch and its pull request into line with the ledger, and owns the clone.
//
// People decide in the ledger, with no lock. A sync then compares the ledger with the branch and its pull requests, and
// acts on the difference. It keeps no plan between steps, so after a crash it only has to look again.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Folder is the fix lane's folder, under the state folder.
const Folder = "fix"

// The names of the files in [Folder].
const (
	cloneFolder = "repository.git"
	patchFile   = "fixes.patch"
	lockFile    = "lock"
	readersFile = "readers"
)

// lockPoll is how often a process asks for the lock. It waits as long as its deadline allows.
const lockPoll = 100 * time.Millisecond

// Options configures a Reconciler. Only Lazy may be left out, unless [Reconciler.Reach] and [Reconciler.Absent] are all
// that is called: they need just Config, StateDir and Getenv.
type Options struct {
	Config   config.Fix
	StateDir string
	Ledger   *ledger.Ledger
	Redactor *redact.Redactor
	Getenv   func(string) string
	Now      func() time.Time
	Log      *slog.Logger
	// Lazy is for a sync that a person or a script waits for. It then makes no clone until there is a fix to follow.
	Lazy bool
	// Test compares the tests of combined, which is base with some fixes, with those of base, the files of commit.
	Test func(ctx context.Context, commit string, base, combined fs.FS) (report.Proof, error)
}

// Reconciler works on one repository. It is safe for concurrent use, also by several processes.
type Reconciler struct {
	o Options
	// dir is the absolute path of the repository's folder.
	dir       string
	clone     branch.Options
	committer committer
}

// New checks the settings. It touches neither the disk nor the network.
func New(o Options) (*Reconciler, error) {
	cfg := o.Config
	if cfg.Repository == "" {
		return nil, errors.New("the fix lane is off: set fix.repository in the config")
	}
	stateDir, err := filepath.Abs(o.StateDir)
	if err != nil {
		return nil, fmt.Errorf("find the fix lane's folder: %w", err)
	}
	rc := &Reconciler{o: o, dir: FolderIn(stateDir, cfg), clone: CloneIn(stateDir, cfg)}
	if rc.hasForge() && mayReceiveToken(cfg.Repository, cfg.Forge.URL) {
		rc.clone.Token = rc.token()
	}
	if err := rc.clone.Check(); err != nil {
		return nil, err
	}
	rc.committer, err = newCommitter(cfg.Commit)
	if err != nil {
		return nil, err
	}
	return rc, nil
}

// For returns a Reconciler for another repository. It is only good for a [Reconciler.FetchBase] that adopts nothing.
func (rc *Reconciler) For(cfg config.Fix) (*Reconciler, error) {
	o := rc.o
	o.Config, o.Ledger, o.Test, o.Log = cfg, o.Ledger.In(cfg.Name), nil, slog.New(slog.DiscardHandler)
	return New(o)
}

// FolderIn returns a repository's own folder in a state folder.
func FolderIn(stateDir string, cfg config.Fix) string {
	if cfg.Name == "" {
		return filepath.Join(stateDir, Folder)
	}
	return filepath.Join(stateDir, Folder, "repositories", cfg.Name)
}

// CloneIn returns the options that open the clone in a state folder, without a token.
func CloneIn(stateDir string, cfg config.Fix) branch.Options {
	return branch.Options{Dir: filepath.Join(FolderIn(stateDir, cfg), cloneFolder), Repository: cfg.Repository, Base: cfg.Base, Branch: cfg.Branch}
}

func (rc *Reconciler) hasForge() bool { return rc.o.Config.Forge.Project != "" }

// lock waits for the right to fetch and push. The system releases it if the process dies.
func (rc *Reconciler) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(rc.dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the fix lane's folder: %w", err)
	}
	lock := flock.New(filepath.Join(rc.dir, lockFile), flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		rc.o.Log.Info("waiting for another snagwatch that is working on the fix branch")
		_, err = lock.TryLockContext(ctx, lockPoll)
		if err != nil {
			return nil, fmt.Errorf("another snagwatch is working on the fix branch: try again when it is done (%w)", err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock the fix lane's folder: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// readers is the lock that each snapshot shares. Only the holder of the lane's lock takes it.
func (rc *Reconciler) readers() *flock.Flock {
	return flock.New(filepath.Join(rc.dir, readersFile), flock.SetPermissions(0o600))
}

// compact tidies the clone, unless a snapshot is being read. The work can go on without it.
func (rc *Reconciler) compact() {
	readers := rc.readers()
	defer readers.Close()
	alone, _ := readers.TryLock()
	if !alone {
		return
	}
	if err := branch.Compact(rc.clone.Dir); err != nil {
		rc.o.Log.Warn("the clone stays as it is", "reason", rc.errorText(err))
	}
}

// Reach asks the repository for the name and the commit of its base branch.
func (rc *Reconciler) Reach(ctx context.Context) (name, commit string, err error) {
	return branch.Reach(ctx, rc.clone)
}

// Absent says what of a commit the sandbox may lack. It fetches nothing, so it fails with [branch.ErrNotFetched] if
// the repository is a URL of which there is no clone yet.
func (rc *Reconciler) Absent(commit string) (verify.Absent, error) {
	files, err := branch.FilesAtHand(rc.clone, commit)
	if err != nil {
		return verify.Absent{}, err
	}
	return verify.AbsentFrom(files)
}
