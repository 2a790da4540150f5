package verify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// locateTime is how long a toolchain has to say where it is.
const locateTime = 30 * time.Second

// systemPath ends the sandbox's PATH. It starts with Go's place in its official image.
const systemPath = "/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// locators make a program print its version, and then the folders that it is installed in, its own first. Asking sees
// through the shims of pyenv, asdf and the like. None of them runs any of the project's code.
var locators = map[string][]string{
	"go":     {"go", "env", "GOVERSION", "GOROOT"},
	"python": {"python3", "-I", "-c", `import sys; print(sys.hexversion, sys.prefix, sys.base_prefix, sep="\n")`},
	"node":   {"node", "-p", `process.version + "\n" + path.resolve(process.execPath, "../..")`},
}

// shimVariables are what a version manager needs in order to choose a version.
var shimVariables = []string{"PATH", "HOME", "GOROOT", "PYENV_ROOT", "PYENV_VERSION", "NODENV_VERSION", "ASDF_DATA_DIR", "VOLTA_HOME"}

// installedParts are the parts of an installation to show. Its prefix may be ~/.local, whose other parts are private.
var installedParts = []string{"bin", "lib", "lib64", "include", "ssl", "pyvenv.cfg"}

// toolchain is a language's installation on this machine.
type toolchain struct {
	Version, Bin string
	Paths        []string
}

func (v *Verifier) findToolchain(ctx context.Context, language string) (toolchain, error) {
	locator := locators[language]
	if name := v.box.Name(); locator == nil || name == "docker" || name == "podman" {
		return toolchain{}, nil // the image has its own
	}
	program := lookPath(locator[0], v.getenv("PATH"))
	if program == "" {
		return toolchain{}, fmt.Errorf(`the %s preset needs %s on PATH: install it, or set the preset to "none" and give the commands`, language, locator[0])
	}
	ctx, cancel := context.WithTimeout(ctx, locateTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, locator[1:]...)
	// Go would otherwise keep telemetry in the home folder, and might fetch another version of itself.
	cmd.Dir, cmd.Env = "/", append(v.inherited(shimVariables), "GOTOOLCHAIN=local", "XDG_CONFIG_HOME="+os.DevNull)
	out, err := cmd.Output()
	if err != nil {
		return toolchain{}, fmt.Errorf("ask %s where it is installed: %w", program, err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) < 2 || !filepath.IsAbs(lines[1]) {
		return toolchain{}, fmt.Errorf("%s did not say where it is installed: put the real %s first on PATH", program, locator[0])
	}
	found := toolchain{Version: lines[0], Bin: filepath.Join(lines[1], "bin")}
	parts := installedParts
	if language == "go" {
		parts = []string{"."}
	}
	for _, prefix := range slices.Compact(lines[1:]) {
		for _, part := range parts {
			path := filepath.Join(prefix, part)
			if _, err := os.Stat(path); err == nil && !strings.HasPrefix(path, "/usr/") && !v.isPrivate(path) {
				found.Paths = append(found.Paths, path)
			}
		}
	}
	return found, nil
}

// lookPath is exec.LookPath for a PATH other than this process's. It returns "" if there is no such program.
func lookPath(program, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(found) {
			return found
		}
	}
	return ""
}

// inherited returns NAME=VALUE for each of the named variables that is set.
func (v *Verifier) inherited(names []string) (env []string) {
	for _, name := range names {
		if value := v.getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
