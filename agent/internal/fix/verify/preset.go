package verify

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Where things are, as a command sees them.
const (
	sourceDir    = "/src"
	depsDir      = "/deps"
	downloadsDir = "/downloads"
	cacheDir     = "/cache"
)

// plan is a project's commands. A nil one is not run.
type plan struct {
	setup, lint, test []string
	// testOne runs at least the named tests of those files, or with no names all their tests. It returns nil if it can run
	// none of the files. With oneAtATime it needs one name and one file.
	testOne    func(names, files []string) []string
	oneAtATime bool
	// opaqueSuite says that test is not known to name its tests.
	opaqueSuite bool
	// env is for every command. Set-up gets fetchEnv too, and the others offlineEnv.
	env, fetchEnv, offlineEnv []string
}

// presets make a language's plan from the base commit's files.
var presets = map[string]func(fs.FS) plan{"go": goPlan, "python": pythonPlan, "node": nodePlan}

// Language is the preset that applies to a project: "go", "python", "node", or "" for none.
func Language(cfg config.Sandbox, base fs.FS) string {
	if _, named := presets[cfg.Preset]; named {
		return cfg.Preset
	}
	switch {
	case cfg.Preset == "none":
		return ""
	case has(base, "go.mod", "go.work"):
		return "go"
	case has(base, "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini"):
		return "python"
	case has(base, "package.json"):
		return "node"
	case has(base, "*.py", "test*/test*.py"):
		return "python"
	case has(base, "*.test.*js", "test/*.*js"):
		return "node"
	}
	return ""
}

func has(files fs.FS, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := fs.Glob(files, glob) // only a malformed glob is an error
		return len(matches) > 0
	})
}

// read returns a file's text, or nothing if there is no such file.
func read(files fs.FS, name string) string {
	data, _ := fs.ReadFile(files, name)
	return string(data)
}

// overridden returns p with the config's commands in place of the preset's.
func (p plan) overridden(cfg config.Sandbox) plan {
	if len(cfg.Setup) > 0 {
		p.setup = cfg.Setup
	}
	if len(cfg.Lint) > 0 {
		p.lint = cfg.Lint
	}
	if len(cfg.Test) > 0 {
		p.test, p.testOne, p.opaqueSuite = cfg.Test, nil, true // the preset's would run the tests in another way
	}
	if len(cfg.TestOne) > 0 {
		p.oneAtATime = true
		p.testOne = func(names, files []string) []string {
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

func goPlan(base fs.FS) plan {
	p := plan{
		lint:       []string{"go", "vet", "./..."},
		test:       []string{"go", "test", "-json", "-count=1", "./..."},
		testOne:    goTestOne,
		env:        []string{"GOCACHE=" + cacheDir + "/go", "GOMODCACHE=" + downloadsDir + "/go", "GOTOOLCHAIN=local"},
		offlineEnv: []string{"GOPROXY=off"},
	}
	if (strings.Contains(read(base, "go.mod"), "require") || has(base, "go.work")) && !has(base, "vendor/modules.txt") {
		p.setup = []string{"go", "mod", "download"}
	}
	return p
}

func goTestOne(names, files []string) []string {
	var packages, tests []string
	for _, file := range withExtension(files, ".go") {
		packages = append(packages, path.Dir(file))
	}
	if packages == nil {
		return nil
	}
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		tests = append(tests, regexp.QuoteMeta(top))
	}
	args := []string{"go", "test", "-json", "-count=1"}
	if tests != nil {
		args = append(args, "-run", "^("+strings.Join(tests, "|")+")$")
	}
	return append(args, asArguments(slices.Compact(packages))...)
}

// withExtension returns the files that have one of the extensions, and are not a test's data.
func withExtension(files []string, extensions ...string) (found []string) {
	for _, file := range files {
		isData := slices.ContainsFunc(strings.Split(file, "/"), func(dir string) bool { return dir == "testdata" || dir == "fixtures" })
		if slices.Contains(extensions, path.Ext(file)) && !isData {
			found = append(found, file)
		}
	}
	return found
}

// asArguments spells paths so that none can be taken for a flag.
func asArguments(paths []string) (args []string) {
	for _, name := range paths {
		args = append(args, "./"+name)
	}
	return args
}

// pythonTests picks the runner where the command runs, since only there is it known whether pytest is installed. Its
// arguments are the folder and file pattern for unittest, and then pytest's own arguments.
const pythonTests = `start=$1 pattern=$2; shift 2
if python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; then
	exec python3 -m pytest --verbosity=1 -rfEp --tb=short --color=no --maxfail=0 --continue-on-collection-errors "$@"
fi
top=$start; [ -e "$start/__init__.py" ] && top=.
exec python3 -m unittest discover -v -b -s "$start" -t "$top" -p "$pattern"`

const pythonSetup = `python3 -m venv --system-site-packages ` + depsDir + `/venv &&
exec ` + depsDir + `/venv/bin/python3 -m pip install --disable-pip-version-check --no-input pytest "$@"`

func pythonPlan(base fs.FS) plan {
	start := "."
	for _, dir := range []string{"test", "tests"} {
		if has(base, dir+"/test*.py") && !has(base, dir+"/__init__.py") {
			start = dir // unittest looks only into packages by itself
		}
	}
	p := plan{
		test: []string{"sh", "-c", pythonTests, "sh", start, "test*.py"},
		testOne: func(_, files []string) []string {
			files = withExtension(files, ".py")
			if files == nil {
				return nil
			}
			return append([]string{"sh", "-c", pythonTests, "sh", "./" + path.Dir(files[0]), path.Base(files[0])}, asArguments(files)...)
		},
		env:      []string{"PYTHONPATH=" + sourceDir + ":" + sourceDir + "/src", "PYTHONDONTWRITEBYTECODE=1"},
		fetchEnv: []string{"PIP_CACHE_DIR=" + downloadsDir + "/pip"},
	}
	if wanted := pythonDependencies(base); wanted != nil {
		p.setup = append([]string{"sh", "-c", pythonSetup, "sh"}, wanted...)
	}
	return p
}

var requirement = lazy.MustCompile(`(?m)^\s*[^#\s]`)

// pythonDependencies returns pip's arguments, or nil if the project needs nothing.
func pythonDependencies(base fs.FS) (args []string) {
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"} {
		if requirement.MatchString(read(base, name)) {
			args = append(args, "-r", name)
		}
	}
	var file struct {
		Project struct {
			Dependencies, Dynamic []string
			Extras                map[string][]string `toml:"optional-dependencies"`
		}
	}
	text := read(base, "pyproject.toml")
	_ = toml.Unmarshal([]byte(text), &file) // pytest reports a malformed one
	declared := file.Project
	if len(slices.Concat(declared.Dependencies, declared.Extras["test"], declared.Extras["tests"], declared.Extras["dev"])) > 0 ||
		slices.Contains(declared.Dynamic, "dependencies") || strings.Contains(text, "[tool.poetry.dependencies]") ||
		strings.Contains(read(base, "setup.py")+read(base, "setup.cfg"), "install_requires") {
		args = append(args, "-e", ".[test,tests,dev]") // editable, so that tests import the changed code
	}
	return args
}

// nodeRunners are the flags that make a runner name each test.
var nodeRunners = []struct{ name, flag string }{
	{"vitest", "--reporter=tap-flat"}, {"jest", "--verbose"}, {"mocha", "--reporter=tap"},
}

func nodePlan(base fs.FS) plan {
	var manifest struct {
		Scripts, Dependencies, DevDependencies map[string]string
		Workspaces                             json.RawMessage
	}
	_ = json.Unmarshal([]byte(read(base, "package.json")), &manifest) // Node reports a malformed one
	p := plan{
		test: []string{"node", "--test", "--test-reporter=tap"},
		testOne: func(_, files []string) []string {
			return append([]string{"node", "--test", "--test-reporter=tap"}, asArguments(files)...)
		},
		env:        []string{"npm_config_update_notifier=false", "npm_config_fund=false", "npm_config_audit=false"},
		fetchEnv:   []string{"npm_config_cache=" + downloadsDir + "/npm"},
		offlineEnv: []string{"npm_config_offline=true"},
	}
	script := manifest.Scripts["test"]
	if script != "" && !strings.Contains(script, "no test specified") {
		p.test = []string{"npm", "test", "--silent"}
	}
	for _, runner := range nodeRunners {
		if strings.Contains(script, runner.name) {
			suite := []string{"npm", "test", "--silent", "--", runner.flag}
			p.test, p.testOne = suite, func(_, files []string) []string { return slices.Concat(suite, asArguments(files)) }
			break
		}
	}
	if manifest.Scripts["lint"] != "" {
		p.lint = []string{"npm", "run", "--silent", "lint"}
	}
	if len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) > 0 {
		p.setup = []string{"npm", "install"}
		if has(base, "package-lock.json", "npm-shrinkwrap.json") {
			p.setup = []string{"npm", "ci"}
		}
	}
	return p
}
