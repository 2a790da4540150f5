package preset

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// pythonTests picks the runner where the command runs, since only there is it known whether pytest is installed. Its
// arguments are the folder and file pattern for unittest, and then pytest's own arguments.
const pythonTests = `start=$1 pattern=$2; shift 2
if python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; then
	exec python3 -m pytest --verbosity=1 -rfEp --tb=short --color=no --maxfail=0 --continue-on-collection-errors "$@"
fi
top=$start; [ -e "$start/__init__.py" ] && top=.
exec python3 -m unittest discover -v -b -s "$start" -t "$top" -p "$pattern"`

const (
	venv = DepsDir + "/venv"
	// tools is where a package manager is installed, so that its own dependencies are not among the project's.
	tools = DepsDir + "/tools"
	// newVenv makes an environment that has none of the machine's packages.
	newVenv    = `"${BASE_PYTHON:-python3}" -m venv `
	pipInstall = venv + "/bin/python3 -m pip install "
	hasPytest  = venv + "/bin/python3 -c 'import pytest' 2>/dev/null || "
	// pretendVersion stands in for a version that a build would ask git for. It is high, so as to meet lower bounds.
	pretendVersion = "999.0.0"
)

// testGroups are the usual names of the extras and groups that tests need.
var testGroups = []string{"test", "tests", "testing"}

// pythonManagers install a project into venv. The first whose lock file is there applies.
var pythonManagers = []struct {
	lock  string
	steps func(pythonProject) []string
}{
	{"uv.lock", pythonProject.withUV},
	{"poetry.lock", pythonProject.withPoetry},
}

var (
	gitVersioned = lazy.MustCompile(`setuptools[-_]scm|use_scm_version|hatch-vcs|dynamic-versioning|\bpbr\b|"scm"`)
	requirement  = lazy.MustCompile(`(?m)^\s*[^#\s]`)
	leastPython  = lazy.MustCompile(`(?m)(?:requires-python|python_requires|^python)\s*=\s*["']?(?:>=|\^|~=?|==)\s*3\.(\d+)`)
	// toxSetting captures the extras or the deps of a section.
	toxSetting = lazy.MustCompile(`(?m)^(extras|deps)\s*=(.*(?:\n[ \t]+.*)*)`)
	// plainDependency is an item of those that holds for every environment.
	plainDependency = lazy.MustCompile(`^(-r ?)?\w[\w./\[\],<>=!~ -]*$`)
	namedForTests   = lazy.MustCompile(`(?m)(?:^\s*|["'])(test|tests|testing)(?:["']\]?)?\s*[:=]`)
)

// LeastPython returns the lowest minor version of Python 3 that a project accepts, or 0.
func LeastPython(base fs.FS) int {
	minor := 0
	if m := leastPython.FindStringSubmatch(read(base, "pyproject.toml", "setup.cfg", "setup.py")); m != nil {
		minor, _ = strconv.Atoi(m[1])
	}
	return minor
}

// pythonProject is what a project's files say of its dependencies.
type pythonProject struct {
	base    fs.FS
	Project struct {
		Dependencies, Dynamic []string
		Extras                map[string][]string `toml:"optional-dependencies"`
	}
	Groups      map[string][]any `toml:"dependency-groups"`
	BuildSystem map[string]any   `toml:"build-system"`
	Tool        struct {
		Poetry struct{ Dependencies, Group map[string]any }
	}
}

func pythonPlan(base fs.FS) Plan {
	project := pythonProject{base: base}
	_ = toml.Unmarshal([]byte(read(base, "pyproject.toml")), &project) // the installer reports a malformed one
	start := "."
	for _, dir := range []string{"test", "tests"} {
		if has(base, dir+"/test*.py") && !has(base, dir+"/__init__.py") {
			start = dir // unittest looks only into packages by itself
		}
	}
	p := Plan{
		Setup: shell("set -e\n" + strings.Join(project.steps(), "\n")),
		Test:  shell(pythonTests, start, "test*.py"),
		TestOne: func(_, files []string) []string {
			files = withExtension(files, ".py")
			if files == nil {
				return nil
			}
			return append(shell(pythonTests, "./"+path.Dir(files[0]), path.Base(files[0])), asArguments(files)...)
		},
		Env: []string{"PYTHONPATH=" + SourceDir + ":" + SourceDir + "/src", "PYTHONDONTWRITEBYTECODE=1"},
		FetchEnv: []string{
			"PYTHONPATH=", // or a project would stand in for the installer's own copy of it
			"PIP_CACHE_DIR=" + DownloadsDir + "/pip", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1",
			"UV_CACHE_DIR=" + DownloadsDir + "/uv", "UV_LINK_MODE=copy", "UV_PROJECT_ENVIRONMENT=" + venv,
			"POETRY_CACHE_DIR=" + DownloadsDir + "/poetry", "POETRY_NO_INTERACTION=1", "POETRY_KEYRING_ENABLED=false",
		},
	}
	p.aroundSetup = "set -e\n" + newVenv + venv + "\n\"$@\""
	if project.configuresPytest() || project.hasPlainTests() {
		p.aroundSetup += "\n" + hasPytest + pipInstall + "pytest"
	}
	if has(base, "manage.py") && !project.configuresPytest() {
		p.Test = []string{"python3", "manage.py", "test", "--verbosity=2", "--noinput"}
		p.TestOne = func(_, files []string) []string { return djangoTests(p.Test, files) }
	}
	if gitVersioned.MatchString(read(base, "pyproject.toml", "setup.py", "setup.cfg")) {
		for _, name := range []string{
			"SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION", "POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS",
		} {
			p.FetchEnv = append(p.FetchEnv, name+"="+pretendVersion)
		}
	}
	return p
}

func djangoTests(suite, files []string) []string {
	var modules []string
	for _, file := range withExtension(files, ".py") {
		modules = append(modules, strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", "."))
	}
	if modules == nil {
		return nil
	}
	return slices.Concat(suite, modules)
}

func (p pythonProject) steps() []string {
	for _, manager := range pythonManagers {
		if has(p.base, manager.lock) {
			return manager.steps(p)
		}
	}
	if len(p.Tool.Poetry.Dependencies)+len(p.Tool.Poetry.Group) > 0 {
		return p.withPoetry()
	}
	return p.withPip()
}

func installTool(name string) string {
	return newVenv + tools + " && " + tools + "/bin/python3 -m pip install " + name
}

func (p pythonProject) withUV() []string {
	sync := []string{tools + "/bin/uv", "sync", "--frozen", "--all-packages", "--compile-bytecode"}
	for _, name := range wanted(p.Groups) {
		sync = append(sync, "--group", name)
	}
	for _, name := range wanted(p.Project.Extras) {
		sync = append(sync, "--extra", name)
	}
	return []string{
		installTool("uv"),
		shellquote.Join(sync...) + ` --python "${BASE_PYTHON:-python3}"`,
		hasPytest + tools + "/bin/uv pip install --python " + venv + " pytest",
	}
}

func (p pythonProject) withPoetry() []string {
	install := tools + "/bin/poetry install --compile"
	if groups := wanted(p.Tool.Poetry.Group); groups != nil {
		install += " --with " + strings.Join(groups, ",")
	}
	return []string{
		installTool("poetry"),
		newVenv + venv,
		"export VIRTUAL_ENV=" + venv,
		// An extra may not build here, and a program need not be a package.
		install + " --all-extras || " + install + " || " + install + " --no-root",
		hasPytest + pipInstall + "pytest",
	}
}

// withPip installs the pinned requirements first, so that what comes after them finds its needs met. Each file has a run
// of its own, since one with hashes tolerates no other.
func (p pythonProject) withPip() (steps []string) {
	extras, toxDeps := p.tox()
	for _, name := range p.requirementFiles() {
		steps = append(steps, pipInstall+"-r "+shellquote.Join(name))
	}
	declared := slices.Clone(p.Project.Dependencies)
	for _, name := range wanted(p.Project.Extras) {
		extras = append(extras, name)
		declared = append(declared, p.Project.Extras[name]...)
	}
	legacy := read(p.base, "setup.py", "setup.cfg")
	for _, m := range namedForTests.FindAllStringSubmatch(legacy, -1) {
		extras = append(extras, m[1])
	}
	if extras == nil {
		extras = []string{"dev"} // pip only warns of one that is not there
	}
	isPackage := p.BuildSystem != nil || has(p.base, "setup.py") || strings.Contains(legacy, "install_requires")
	if isPackage || len(declared) > 0 || slices.Contains(p.Project.Dynamic, "dependencies") {
		// It is editable, so that tests import the changed code.
		step := pipInstall + "-e " + shellquote.Join(".["+strings.Join(extras, ",")+"]")
		if len(declared) > 0 && !isPackage {
			step += " || " + pipInstall + shellquote.Join(declared...)
		}
		steps = append(steps, step)
	}
	var grouped []string
	for _, name := range wanted(p.Groups) {
		grouped = append(grouped, p.group(name, len(p.Groups))...)
	}
	if len(grouped) > 0 {
		steps = append(steps, pipInstall+shellquote.Join(grouped...))
	}
	if len(toxDeps) > 0 {
		steps = append(steps, pipInstall+shellquote.Join(toxDeps...))
	}
	if steps == nil && !p.configuresPytest() && !p.hasPlainTests() {
		return []string{newVenv + "--without-pip " + venv}
	}
	return slices.Concat([]string{newVenv + venv}, steps, []string{hasPytest + pipInstall + "pytest"})
}

// wanted returns the names of the groups that are for tests, or else that of the one for development.
func wanted[T any](groups map[string]T) (names []string) {
	for _, name := range testGroups {
		if _, ok := groups[name]; ok {
			names = append(names, name)
		}
	}
	if _, ok := groups["dev"]; ok && names == nil {
		return []string{"dev"}
	}
	return names
}

// group returns a dependency group's requirements, with those of the groups that it includes down to a depth.
func (p pythonProject) group(name string, depth int) (requirements []string) {
	for _, item := range p.Groups[name] {
		switch item := item.(type) {
		case string:
			requirements = append(requirements, item)
		case map[string]any:
			if included, ok := item["include-group"].(string); ok && depth > 0 {
				requirements = append(requirements, p.group(included, depth-1)...)
			}
		}
	}
	return requirements
}

func (p pythonProject) requirementFiles() []string {
	named := func(words ...string) (names []string) {
		for _, word := range words {
			names = append(names, matching(p.base, "requirements[-_.]"+word+".txt", word+"[-_]requirements.txt", "requirements/"+word+".txt")...)
		}
		return names
	}
	forTests := append(named(testGroups...), matching(p.base, "test*/requirements.txt")...)
	if len(forTests) == 0 {
		forTests = named("dev", "development", "local")
	} else {
		forTests = append(matching(p.base, "requirements-dev.txt"), forTests...)
	}
	all := append(matching(p.base, "requirements.txt", "requirements/base.txt"), forTests...)
	return slices.DeleteFunc(all, func(name string) bool { return !requirement.MatchString(read(p.base, name)) })
}

// tox returns the extras and pip's arguments that tox.ini gives to every environment.
func (p pythonProject) tox() (extras, deps []string) {
	_, section, _ := strings.Cut(strings.ReplaceAll(read(p.base, "tox.ini"), "\r", ""), "[testenv]")
	section, _, _ = strings.Cut(section, "\n[")
	for _, setting := range toxSetting.FindAllStringSubmatch(section, -1) {
		for item := range strings.Lines(setting[2]) {
			item = strings.TrimSpace(item)
			switch {
			case !plainDependency.MatchString(item):
			case setting[1] == "extras":
				extras = append(extras, strings.ReplaceAll(item, " ", ""))
			default:
				deps = append(deps, strings.Replace(item, "-r ", "-r", 1))
			}
		}
	}
	return extras, deps
}

func (p pythonProject) configuresPytest() bool {
	return has(p.base, "pytest.ini", "conftest.py", "*/conftest.py") ||
		strings.Contains(read(p.base, "pyproject.toml", "setup.cfg", "tox.ini"), "pytest")
}

// hasPlainTests reports whether a test near the root is one that unittest would not find or load.
func (p pythonProject) hasPlainTests() bool {
	tests := matching(p.base, "test*.py", "*_test.py", "*/test*.py", "*/*_test.py", "*/*/test*.py")
	return slices.ContainsFunc(tests, func(name string) bool {
		text := read(p.base, name)
		return strings.Contains(text, "pytest") || strings.Contains(text, "def test") && !strings.Contains(text, "TestCase")
	})
}
