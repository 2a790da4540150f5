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

	"github.com/snagwatch/snagwatch/sandbox"
)

// layout is part of a commit's key. Raise it when a change to this package makes kept baselines wrong.
const layout = 2

const nodeModules = "node_modules"

// nodeScratch are the folders of node_modules that tools write to as they run. Each run gets empty ones.
var nodeScratch = []string{".cache", ".vite", ".vite-temp"}

// project is one base commit in the work folder, whose lock it holds.
type project struct {
	*Verifier
	plan
	commit, language string
	base             fs.FS
	tools            toolchain
	// key names the commit's folder. It covers all that a baseline depends on.
	key   string
	known record
	// cacheCopied says that changed code has its copy of the build cache.
	cacheCopied bool
}

// withProject calls use with the commit set up and its baseline known.
func (v *Verifier) withProject(ctx context.Context, commit string, base fs.FS, use func(*project) error) error {
	p := &project{Verifier: v, commit: commit, base: base, language: Language(v.cfg, base)}
	if preset := presets[p.language]; preset != nil {
		p.plan = preset(base)
	}
	p.plan = p.overridden(v.cfg)
	var err error
	p.tools, err = v.findToolchain(ctx, p.language)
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

// prepare copies the commit and runs set-up on it, if there is one.
func (p *project) prepare(ctx context.Context, base fs.FS) (run, error) {
	if err := errors.Join(copyInto(p.kept("tree"), base, nil), emptyDir(p.kept("deps"))); err != nil || p.setup == nil {
		return run{}, err
	}
	result, err := p.execute(ctx, sandbox.Command{
		Args: p.setup, Network: true, Env: slices.Concat(p.fetchEnv, p.inherited(p.cfg.SetupEnv)),
		Mounts: []sandbox.Mount{
			{Host: p.kept("tree"), At: sourceDir, Writable: true},
			{Host: p.kept("deps"), At: depsDir, Writable: true},
			{Host: p.disk.path("downloads"), At: downloadsDir, Writable: true},
			{Host: p.disk.path("cache"), At: cacheDir, Writable: true},
		},
	})
	if err != nil || has(base, nodeModules) {
		return result, err
	}
	return result, p.setAsideNodeModules()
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
		}
	}
	mounts := []sandbox.Mount{
		{Host: source, At: sourceDir, Writable: true},
		{Host: cache, At: cacheDir, Writable: true},
		{Host: p.kept("deps"), At: depsDir},
		{Host: p.disk.path("downloads"), At: downloadsDir},
	}
	if _, err := os.Stat(p.kept(nodeModules)); err == nil {
		at := sourceDir + "/" + nodeModules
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
	return p.execute(ctx, sandbox.Command{Args: args, Env: p.offlineEnv, Mounts: mounts})
}

// execute adds what every command gets to c, and runs it. Of two variables with one name, the later counts.
func (p *project) execute(ctx context.Context, c sandbox.Command) (run, error) {
	path := []string{depsDir + "/venv/bin", depsDir + "/bin"}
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
	c.Mounts, c.Dir, c.Limits = append(shown, c.Mounts...), sourceDir, p.limits
	c.Env = slices.Concat([]string{
		"PATH=" + strings.Join(append(path, systemPath), ":"),
		"HOME=/tmp", "XDG_CACHE_HOME=" + cacheDir, "LANG=C.UTF-8", "CI=true", "NO_COLOR=1",
	}, p.env, c.Env, p.cfg.Env)
	start := time.Now()
	result, err := p.box.Run(ctx, c)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s; a program outside /usr must be in the sandbox's read_only list, and on the PATH of its env", p.redactor.Text(err.Error()))
	}
	return run{result, time.Since(start)}, err
}
