// Package verify proves in the sandbox that a change fixes something and breaks nothing.
//
// Only a base commit's own code may write to what is kept: its prepared tree, its dependencies and the build cache.
// Changed code gets copies or read-only views of them, so it cannot sway a later proof.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/sandbox"
)

// The limits on one command, where the config gives none.
const (
	defaultTimeout   = 10 * time.Minute
	defaultMemoryMiB = 4096
	defaultProcesses = 512
	defaultOutputKiB = 16 << 10
)

// Verifier runs a project's commands in the sandbox. Calls that share a work folder take turns, across processes too.
type Verifier struct {
	// Progress, if it is set, is told of each step as it begins.
	Progress func(step string)

	cfg      config.Sandbox
	box      *sandbox.Sandbox
	limits   sandbox.Limits
	disk     disk
	getenv   func(string) string
	redactor *redact.Redactor
}

// New returns a Verifier that keeps its caches and baselines in workDir. It refuses if no sandbox works.
func New(cfg config.Sandbox, workDir string, getenv func(string) string, r *redact.Redactor) (*Verifier, error) {
	if !preset.Known(cfg.Preset) {
		return nil, fmt.Errorf("unknown sandbox preset %q: use auto, go, python, node, rust, java or none", cfg.Preset)
	}
	workDir, err := filepath.Abs(workDir)
	if err == nil {
		err = os.MkdirAll(workDir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("make the sandbox's folder: %w", err)
	}
	v := &Verifier{cfg: cfg, disk: disk{dir: workDir, maxCache: maxCacheBytes}, getenv: getenv, redactor: r, limits: sandbox.Limits{
		Time:      cmp.Or(cfg.Timeout.Duration, defaultTimeout),
		Memory:    int64(cmp.Or(cfg.MemoryMiB, defaultMemoryMiB)) << 20,
		Processes: cmp.Or(cfg.Processes, defaultProcesses),
		Output:    cmp.Or(cfg.OutputKiB, defaultOutputKiB) << 10,
	}}
	if contains("/usr", workDir) {
		return nil, fmt.Errorf("the sandbox shows /usr, so it cannot hide %s: move the state folder", workDir)
	}
	for _, path := range cfg.ReadOnly {
		if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
			return nil, fmt.Errorf("sandbox read_only: %q is not the absolute path of something that exists", path)
		}
		if v.isPrivate(path) {
			return nil, fmt.Errorf("sandbox read_only: %s holds the home or state folder: name only the toolchain in it", path)
		}
	}
	v.box, err = sandbox.New(context.Background(), cmp.Or(cfg.Mechanism, "auto"), cfg.Image)
	if err != nil {
		return nil, err
	}
	return v, nil
}

// Language is the preset that applies to a project, or "" for none.
func Language(cfg config.Sandbox, base fs.FS) string {
	name, _ := preset.Choose(cfg, base)
	return name
}

func (v *Verifier) progress(step string) {
	if v.Progress != nil {
		v.Progress(step)
	}
}

// isPrivate reports whether showing path would show the whole home folder or the work folder.
func (v *Verifier) isPrivate(path string) bool {
	return contains(path, v.disk.dir) || contains(path, v.getenv("HOME")) || contains(path, v.getenv("USERPROFILE"))
}

// contains reports whether path is dir or lies in it, once links are resolved. It is false unless both exist.
func contains(dir, path string) bool {
	if path == "" {
		return false
	}
	dir, dirErr := filepath.EvalSymlinks(dir)
	path, pathErr := filepath.EvalSymlinks(path)
	separator := string(filepath.Separator)
	return dirErr == nil && pathErr == nil && strings.HasPrefix(path+separator, strings.TrimSuffix(dir, separator)+separator)
}
