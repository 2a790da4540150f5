package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/sandbox"
)

// layout is part of a commit's key. Raise it when a change to this package makes kept baselines wrong.
const layout = 4

const nodeModules = "node_modules"

// nodeScratch are the folders of node_modules that tools write to as they run. Each run gets empty ones.
var nodeScratch = []string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}

// project is one base commit in the work folder, whose lock it holds.
type project struct {
	*Verifier
	preset.Plan
	commit, language string
	base             fs.FS
	tools            toolchain
	// key names the commit's folder. It covers all that a baseline depends on.
	key   string
	known record
	// cacheCopied says that changed code has its copy of the build cache.
	cacheCopied bool
	// unfetched says that a submodule could not be fetched just now.
	unfetched bool
	// last is what the last run had, and since is when it was first run.
	last  *variant
	since time.Time
}

// withProject calls use with the commit set up and its baseline known.
func (v *Verifier) withProject(ctx context.Context, commit string, base fs.FS, use func(*project) error) error {
	p := &project{Verifier: v, commit: commit, base: base}
	p.language, p.Plan = preset.Choose(v.cfg, base)
	var err error
	p.tools, err = v.findToolchain(ctx, p.language, base)
	if err != nil {
		return err
	}
	p.key = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %#v %#v", layout, commit, v.box.Name(), v.cfg, p.tools)))
	unlock, err := v.disk.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := p.loadOrMeasure(ctx, base); err != nil {
		return err
	}
	return use(p)
}

func (p *project) kept(names ...string) string {
	return p.disk.path(append([]string{"commits", p.key}, names...)...)
}

// run is how one command went.
type run struct {
	sandbox.Result
	took time.Duration
}

func (r run) succeeded() bool { return r.ExitCode == 0 }

// prepare copies the commit, adds its submodules and runs set-up on it, if there is one.
func (p *project) prepare(ctx context.Context, base fs.FS) (run, error) {
	if err := errors.Join(copyInto(p.kept("tree"), base, nil), emptyDir(p.kept("deps"))); err != nil {
		return run{}, err
	}
	if err := p.fetchSubmodules(ctx); err != nil || p.Setup == nil {
		return run{}, err
	}
	result, err := p.runOnline(ctx, p.Setup)
	if _, tracked := fs.Stat(base, nodeModules); err != nil || tracked == nil {
		return result, err
	}
	return result, p.setAsideNodeModules()
}

// runOnline runs a part of set-up, which has the network and may write to all that is kept of the base commit.
func (p *project) runOnline(ctx context.Context, args []string) (run, error) {
	c, err := p.trusting(sandbox.Command{
		Args: args, Network: true, Env: slices.Concat(p.FetchEnv, p.inherited(p.cfg.SetupEnv)),
		Mounts: []sandbox.Mount{
			{Host: p.kept("tree"), At: preset.SourceDir, Writable: true},
			{Host: p.kept("deps"), At: preset.DepsDir, Writable: true},
			{Host: p.disk.path("downloads"), At: preset.DownloadsDir, Writable: true},
			{Host: p.disk.path("cache"), At: preset.CacheDir, Writable: true},
		},
	})
	if err != nil {
		return run{}, err
	}
	return p.execute(ctx, c)
}

// setAsideNodeModules moves that folder out of the tree, to be mounted: it is too large to copy for each run.
func (p *project) setAsideNodeModules() error {
	if info, err := os.Lstat(p.kept("tree", nodeModules)); err != nil || !info.IsDir() {
		return nil
	}
	if err := os.Rename(p.kept("tree", nodeModules), p.kept(nodeModules)); err != nil {
		return err
	}
	for _, name := range nodeScratch {
		if err := emptyDir(p.kept(nodeModules, name)); err != nil {
			return err
		}
	}
	return nil
}

// variant is the base commit with some files changed.
type variant struct{ edit func(*os.Root) error }

// runOn runs a command offline in a fresh copy of the prepared tree. With nil files that is the base commit, which
// alone may write to the kept build cache.
func (p *project) runOn(ctx context.Context, files *variant, args []string) (run, error) {
	var edit func(*os.Root) error
	if files != nil {
		edit = files.edit
	}
	source, cache := p.disk.path("scratch", "src"), p.disk.path("cache")
	if err := errors.Join(os.MkdirAll(cache, 0o700), copyInto(source, os.DirFS(p.kept("tree")), edit)); err != nil {
		return run{}, err
	}
	if edit != nil {
		warm := os.DirFS(cache)
		cache = p.disk.path("scratch", "cache")
		if !p.cacheCopied {
			if err := copyInto(cache, warm, nil); err != nil {
				return run{}, err
			}
			p.cacheCopied = true
			if p.ByTime {
				if err := setTimes(cache, func(name string) time.Time { return modified(warm, name) }); err != nil {
					return run{}, err
				}
			}
		}
	}
	if err := p.date(source, files); err != nil {
		return run{}, err
	}
	mounts := []sandbox.Mount{
		{Host: source, At: preset.SourceDir, Writable: true},
		{Host: cache, At: preset.CacheDir, Writable: true},
		{Host: p.kept("deps"), At: preset.DepsDir},
		{Host: p.disk.path("downloads"), At: preset.DownloadsDir},
	}
	if _, err := os.Stat(p.kept(nodeModules)); err == nil {
		at := preset.SourceDir + "/" + nodeModules
		mounts = append(mounts, sandbox.Mount{Host: p.kept(nodeModules), At: at})
		dirs := []string{filepath.Join(source, nodeModules)}
		for _, name := range nodeScratch {
			dirs = append(dirs, p.disk.path("scratch", name))
			mounts = append(mounts, sandbox.Mount{Host: p.disk.path("scratch", name), At: at + "/" + name, Writable: true})
		}
		for _, dir := range dirs {
			if err := emptyDir(dir); err != nil {
				return run{}, err
			}
		}
	}
	return p.execute(ctx, sandbox.Command{Args: args, Env: p.OfflineEnv, Mounts: mounts})
}

// date spares a build that goes by times from building the same files again. They keep one time for as long as they run in
// a row, and that is later than anything that was built before.
func (p *project) date(source string, files *variant) error {
	if !p.ByTime {
		return nil
	}
	if files != p.last || p.since.IsZero() {
		p.last, p.since = files, time.Now()
	}
	return setTimes(source, func(string) time.Time { return p.since })
}

// execute adds what every command gets to c, and runs it. Of two variables with one name, the later counts.
func (p *project) execute(ctx context.Context, c sandbox.Command) (run, error) {
	path := []string{preset.DepsDir + "/venv/bin", preset.DepsDir + "/bin"}
	if p.tools.Bin != "" {
		path = append(path, p.tools.Bin)
	}
	for i := range c.Mounts { // these are in the state folder, and the others are the user's
		c.Mounts[i].Relabel = true
	}
	var shown []sandbox.Mount
	for _, dir := range slices.Concat(p.tools.Paths, p.cfg.ReadOnly) {
		shown = append(shown, sandbox.Mount{Host: dir, At: filepath.ToSlash(filepath.Clean(dir))})
	}
	c.Mounts, c.Dir, c.Limits = append(shown, c.Mounts...), preset.SourceDir, p.limits
	c.Env = slices.Concat([]string{
		"PATH=" + strings.Join(append(path, systemPath), ":"),
		"HOME=/tmp", "XDG_CACHE_HOME=" + preset.CacheDir, "LANG=C.UTF-8", "CI=true", "NO_COLOR=1",
	}, p.tools.Env, p.Env, c.Env, p.cfg.Env)
	start := time.Now()
	result, err := p.box.Run(ctx, c)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s; a program outside /usr must be in the sandbox's read_only list, and on the PATH of its env", p.redactor.Text(err.Error()))
	}
	return run{result, time.Since(start)}, err
}
