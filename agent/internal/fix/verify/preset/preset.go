// Package preset works out from a commit's files how to set a project up, lint it and test it. It runs nothing.
package preset

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// Where things are, as a command sees them.
const (
	SourceDir    = "/src"
	DepsDir      = "/deps"
	DownloadsDir = "/downloads"
	CacheDir     = "/cache"
)

// ReportsMark is the line after which a test command prints its runner's report files: Jest's JSON or JUnit's XML.
const ReportsMark = "--- the runner's reports ---"

// Plan is a project's commands. A nil one is not run.
type Plan struct {
	Setup, Lint, Test []string
	// TestOne runs at least the named tests of those files, or with no names all their tests. It returns nil if it can run
	// none of the files. With OneAtATime it needs one name and one file.
	TestOne    func(names, files []string) []string
	OneAtATime bool
	// OpaqueSuite says that Test is not known to name its tests.
	OpaqueSuite bool
	// Env is for every command. Set-up gets FetchEnv too, and the others OfflineEnv.
	Env, FetchEnv, OfflineEnv []string
	// ByTime says that the build goes by the times of files, and not by what they hold.
	ByTime bool
	// aroundSetup, if set, is a script that runs the config's own set-up as "$@", in the preset's environment.
	aroundSetup string
}

// presets holds the globs that choose each preset, in the order in which they are tried.
var presets = []struct {
	name, globs string
	plan        func(fs.FS) Plan
}{
	{"go", "go.mod go.work", goPlan},
	{"python", "pyproject.toml setup.py setup.cfg requirements.txt pytest.ini", pythonPlan},
	{"java", "pom.xml", mavenPlan},
	{"node", "package.json", nodePlan},
	{"rust", "Cargo.toml", cargoPlan},
	{"python", "*.py test*/test*.py", pythonPlan},
	{"node", "*.test.*js test/*.*js", nodePlan},
}

// Known reports whether the config may name this preset.
func Known(name string) bool {
	for _, p := range presets {
		if p.name == name {
			return true
		}
	}
	return name == "" || name == "auto" || name == "none"
}

// Choose returns the preset that applies to a project, or "" for none, and its plan with the config's commands.
func Choose(cfg config.Sandbox, base fs.FS) (string, Plan) {
	auto := cfg.Preset == "" || cfg.Preset == "auto"
	for _, p := range presets {
		if p.name == cfg.Preset || auto && has(base, strings.Fields(p.globs)...) {
			return p.name, p.plan(base).overridden(cfg)
		}
	}
	return "", Plan{}.overridden(cfg)
}

// overridden returns p with the config's commands in place of the preset's.
func (p Plan) overridden(cfg config.Sandbox) Plan {
	if len(cfg.Setup) > 0 {
		p.Setup = cfg.Setup
		if p.aroundSetup != "" {
			p.Setup = shell(p.aroundSetup, cfg.Setup...)
		}
	}
	if len(cfg.Lint) > 0 {
		p.Lint = cfg.Lint
	}
	if len(cfg.Test) > 0 {
		p.Test, p.OpaqueSuite = cfg.Test, true
		p.TestOne = nil // the preset's would run the tests in another way
	}
	if len(cfg.TestOne) > 0 {
		p.OneAtATime = true
		p.TestOne = func(names, files []string) []string {
			fill := strings.NewReplacer("{name}", names[0], "{file}", files[0], "{dir}", path.Dir(files[0]))
			args := make([]string, len(cfg.TestOne))
			for i, arg := range cfg.TestOne {
				args[i] = fill.Replace(arg)
			}
			return args
		}
	}
	return p
}

func has(files fs.FS, globs ...string) bool { return len(matching(files, globs...)) > 0 }

func matching(files fs.FS, globs ...string) (names []string) {
	for _, glob := range globs {
		matches, _ := fs.Glob(files, glob) // only a malformed glob is an error
		names = append(names, matches...)
	}
	return names
}

// read returns the text of those of the files that there are.
func read(files fs.FS, names ...string) string {
	var text []byte
	for _, name := range names {
		data, _ := fs.ReadFile(files, name)
		text = append(text, data...)
	}
	return string(text)
}

// shell returns the command that runs a script with these arguments.
func shell(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

// reporting returns a script that runs a command, prints its reports with another, and exits as the first did.
func reporting(command, reports string) string {
	return command + "\nstatus=$?; echo; echo \"" + ReportsMark + "\"; " + reports + " 2>/dev/null; exit $status"
}

// withExtension returns the files that have one of the extensions, and are not a test's data.
func withExtension(files []string, extensions ...string) (found []string) {
	for _, file := range files {
		if slices.Contains(extensions, path.Ext(file)) && !isData(file) {
			found = append(found, file)
		}
	}
	return found
}

func isData(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(dir string) bool { return dir == "testdata" || dir == "fixtures" })
}

// asArguments spells paths so that none can be taken for a flag.
func asArguments(paths []string) (args []string) {
	for _, name := range paths {
		args = append(args, "./"+name)
	}
	return args
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
