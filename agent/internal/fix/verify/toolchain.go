package verify

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
)

// locateTime is how long a toolchain has to say where it is.
const locateTime = 30 * time.Second

// systemPath ends the sandbox's PATH. It starts with Go's place in its official image.
const systemPath = "/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// installedParts are the parts of an installation to show. Its prefix may be ~/.local, whose other parts are private.
const installedParts = "bin lib lib64 libexec include ssl pyvenv.cfg"

// locator finds a language's toolchain.
type locator struct {
	// program, which the script gets as $0, prints its version and then the folders that it is installed in, its own first.
	// Asking sees through the shims of pyenv, asdf and the like. It runs none of the project's code.
	program, script string
	// parts are the globs to show of those folders, and settings those of the machine's own that it cannot start without.
	parts, settings string
	// variable, if there is one, is set to the last line that is printed.
	variable string
}

var locators = map[string]locator{
	"go": {program: "go", script: `"$0" env GOVERSION GOROOT`, parts: "."},
	"python": {
		program: "python3", parts: installedParts, variable: "BASE_PYTHON",
		script: `"$0" -I -c 'import sys; print("%d.%d.%d" % sys.version_info[:3], sys.prefix, sys.base_prefix, sys.executable, sep="\n")'`,
	},
	"node": {program: "node", script: `"$0" -p 'process.version + "\n" + path.resolve(process.execPath, "../..")'`, parts: installedParts},
	"rust": {program: "rustc", script: `"$0" --version && "$0" --print sysroot`, parts: installedParts},
	// Maven's settings.xml is not shown, since it may hold passwords.
	"java": {
		program: "mvn", variable: "JAVA_HOME",
		script:   `"$0" --batch-mode --version | sed -n 's/.*\(Apache Maven [^ ]*\).*/\1/p; s/^Maven home: //p; s/.*, runtime: //p'`,
		parts:    "bin boot lib release conf/logging conf/security conf/*.properties",
		settings: "/etc/maven/m2.conf /etc/maven/logging /etc/java*/security /etc/java*/*.cfg /etc/java*/*.properties /etc/pki/java",
	},
}

// shimVariables are what a version manager needs in order to choose a version.
var shimVariables = []string{
	"PATH", "HOME", "GOROOT", "PYENV_ROOT", "PYENV_VERSION", "NODENV_VERSION", "ASDF_DATA_DIR", "VOLTA_HOME",
	"RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME",
}

// toolchain is a language's installation on this machine.
type toolchain struct {
	Version, Bin string
	Paths, Env   []string
}

func (v *Verifier) findToolchain(ctx context.Context, language string, base fs.FS) (toolchain, error) {
	l, needed := locators[language]
	if name := v.box.Name(); !needed || name == "docker" || name == "podman" {
		return toolchain{}, nil // the image has its own
	}
	program := lookPath(l.program, v.getenv("PATH"))
	if program == "" {
		return toolchain{}, fmt.Errorf(`the %s preset needs %s on PATH: install it, or set the preset to "none" and give the commands`, language, l.program)
	}
	found, err := v.locate(ctx, l, program)
	if err != nil || language != "python" {
		return found, err
	}
	least := preset.LeastPython(base)
	var minor int
	if _, err := fmt.Sscanf(found.Version, "3.%d", &minor); err == nil && minor < least {
		for _, other := range v.pythonsFrom(least) {
			if newer, err := v.locate(ctx, l, other); err == nil {
				return newer, nil
			}
		}
	}
	return found, nil // if it is too old, set-up says so
}

// pythonsFrom returns the interpreters of a minor version and of the next few, from PATH and from pyenv.
func (v *Verifier) pythonsFrom(least int) (programs []string) {
	const tried = 5
	pyenv := cmp.Or(v.getenv("PYENV_ROOT"), filepath.Join(v.getenv("HOME"), ".pyenv"))
	for minor := least; minor < least+tried; minor++ {
		if program := lookPath(fmt.Sprintf("python3.%d", minor), v.getenv("PATH")); program != "" {
			programs = append(programs, program)
		}
		installed, _ := filepath.Glob(filepath.Join(pyenv, "versions", fmt.Sprintf("3.%d.*", minor), "bin", "python3"))
		programs = append(programs, installed...)
	}
	return programs
}

func (v *Verifier) locate(ctx context.Context, l locator, program string) (toolchain, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", l.script, program)
	// Go would otherwise keep telemetry in the home folder, and it and rustup might fetch another version.
	cmd.Env = append(v.inherited(shimVariables), "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0", "XDG_CONFIG_HOME="+os.DevNull)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	out, err := cmd.Output()
	if err != nil {
		return toolchain{}, fmt.Errorf("ask %s where it is installed: %w", program, err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) < 2 || !filepath.IsAbs(lines[1]) {
		return toolchain{}, fmt.Errorf("%s did not say where it is installed: put the real %s first on PATH", program, l.program)
	}
	found := toolchain{Version: lines[0], Bin: filepath.Join(lines[1], "bin")}
	if l.variable != "" {
		found.Env = []string{l.variable + "=" + lines[len(lines)-1]}
	}
	globs := strings.Fields(l.settings)
	for _, prefix := range slices.Compact(lines[1:]) {
		for part := range strings.FieldsSeq(l.parts) {
			globs = append(globs, filepath.Join(prefix, part))
		}
	}
	for _, glob := range globs {
		paths, _ := filepath.Glob(glob) // a malformed one matches nothing
		for _, path := range paths {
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
