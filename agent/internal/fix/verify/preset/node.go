package preset

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var scriptExtensions = strings.Fields(".js .mjs .cjs .jsx .ts .mts .cts .tsx")

// nodeManager is a package manager. All but npm are installed from their makers' packages, at the version that
// packageManager names, or else at this one.
type nodeManager struct {
	name, lock string
	// format matches the start of a lock file of this version.
	format        *lazy.Regexp
	from, version string
	install       string
}

const (
	modernYarn  = "@yarnpkg/cli-dist"
	pnpmInstall = "pnpm install --store-dir " + DownloadsDir + "/pnpm"
	// A lock file that was made with conflicting peers is installed as it is.
	npmInstall = "npm ci || npm ci --legacy-peer-deps"
)

var anything = lazy.MustCompile(``)

// nodeManagers are tried in order. With CI=true, pnpm and Yarn 2 and later refuse to change a lock file.
var nodeManagers = []nodeManager{
	{"pnpm", "pnpm-lock.yaml", lazy.MustCompile(`^lockfileVersion: '?5\.[0-3]`), "pnpm", "6", pnpmInstall},
	{"pnpm", "pnpm-lock.yaml", lazy.MustCompile(`^lockfileVersion: '?5`), "pnpm", "7", pnpmInstall},
	{"pnpm", "pnpm-lock.yaml", lazy.MustCompile(`^lockfileVersion: '?6`), "pnpm", "8", pnpmInstall},
	{"pnpm", "pnpm-lock.yaml", anything, "pnpm", "10", pnpmInstall},
	{"yarn", "yarn.lock", lazy.MustCompile(`(?m)^__metadata:\s+version: [4-6]\b`), modernYarn, "3", "yarn install"},
	{"yarn", "yarn.lock", lazy.MustCompile(`(?m)^__metadata:`), modernYarn, "4", "yarn install"},
	{"yarn", "yarn.lock", anything, "yarn", "1", "yarn install --frozen-lockfile"},
	{"npm", "package-lock.json", anything, "", "", npmInstall},
	{"npm", "npm-shrinkwrap.json", anything, "", "", npmInstall},
}

// nodeRunner is a test runner.
type nodeRunner struct {
	name string
	// word matches the word of a command that starts it.
	word *lazy.Regexp
	// flags follow that word, and make it name each test. They take the place of those that replaced matches.
	flags    string
	replaced *lazy.Regexp
	// byPath is the flag that precedes the files to run, if it needs one.
	byPath string
	// imports is what a test must import from, unless its functions are global.
	imports string
	// prelude is shell code that runs first.
	prelude string
}

const nodeReport = "/tmp/test-report.json"

// hideArguments takes Jest's arguments away once it has read them. With few cores it runs the tests in its own process,
// where one that parses the command line would meet our flags.
const hideArguments = `echo 'if (/[/]jest([.]js)?$/.test(process.argv[1])) setImmediate(() => process.argv.splice(2))' >/tmp/hide-arguments.cjs
export NODE_OPTIONS="--require /tmp/hide-arguments.cjs $NODE_OPTIONS"
`

//go:embed tape-report.cjs
var tapeReport string

var nodeRunners = []nodeRunner{
	{
		name: "vitest", word: lazy.MustCompile(`(^|/)vitest(\.mjs)?$`), imports: "vitest",
		flags:    "--run --reporter=default --reporter=json --outputFile.json=" + nodeReport + " --coverage.enabled=false",
		replaced: lazy.MustCompile(` (--(reporter|outputFile\S*|bail)[ =]\S+|--coverage\S*|--run\b|--watch\S*|(run|watch|dev)( |$))`),
	},
	{
		name: "jest", word: lazy.MustCompile(`(^|/)jest(\.js)?$`), byPath: "--runTestsByPath", prelude: hideArguments,
		flags:    "--json --outputFile=" + nodeReport + " --coverage=false",
		replaced: lazy.MustCompile(` --(coverage|collectCoverage|collect-coverage|json|bail|watch|watchAll)(=\S+| |$)`),
	},
	{
		name: "mocha", word: lazy.MustCompile(`(^|/)_?mocha(\.js)?$`), flags: "--reporter tap",
		replaced: lazy.MustCompile(` ((--reporter|-R)[ =]\S+|(--bail|-b)( |$))`),
	},
	{name: "ava", word: lazy.MustCompile(`^ava$`), flags: "--tap", replaced: lazy.MustCompile(` --(tap|verbose)\b`), imports: "ava"},
	{
		name: "tape", word: lazy.MustCompile(`(^|/)tape$`), flags: "--require /tmp/tape-report.cjs", imports: "tape",
		prelude: "export TAPE_REPORT=" + nodeReport + "\ncat >/tmp/tape-report.cjs <<'END'\n" + tapeReport + "END\n",
	},
	{
		name: "node", word: lazy.MustCompile(`^--test$`), flags: "--test-reporter=tap", imports: "node:test",
		replaced: lazy.MustCompile(` --test-reporter(-destination)?[ =]\S+`),
	},
}

// manifest is package.json.
type manifest struct {
	Scripts, Dependencies, DevDependencies map[string]string
	Workspaces                             json.RawMessage
	PackageManager                         string
}

func manifestOf(base fs.FS) (m manifest) {
	_ = json.Unmarshal([]byte(read(base, "package.json")), &m) // Node reports a malformed one
	return m
}

func nodePlan(base fs.FS) Plan {
	m := manifestOf(base)
	manager := m.manager(base)
	p := Plan{
		Env: []string{
			"npm_config_update_notifier=false", "npm_config_fund=false", "npm_config_audit=false", "HUSKY=0",
			"YARN_NODE_LINKER=node-modules", "YARN_ENABLE_TELEMETRY=0", "YARN_GLOBAL_FOLDER=/tmp/yarn",
		},
		FetchEnv:   []string{"npm_config_cache=" + DownloadsDir + "/npm", "YARN_GLOBAL_FOLDER=" + DownloadsDir + "/yarn"},
		OfflineEnv: []string{"npm_config_offline=true"},
	}
	if len(m.Dependencies)+len(m.DevDependencies)+len(m.Workspaces) > 0 || manager.from != "" {
		p.Setup = shell(manager.install)
		if manager.from != "" {
			p.Setup = shell(`npm install --global --prefix `+DepsDir+` "$1" && `+manager.install, manager.from+"@"+manager.version)
		}
	}
	script, found := m.testScript()
	p.Test = shell(script.suite())
	if !found {
		p.Test, p.OpaqueSuite = []string{manager.name, "run", "test"}, true
		if tests, checks, ok := withoutChecks(m.Scripts); ok {
			p.Test, script.checks = shell(scriptHead+strings.Join(tests, " && ")), checks
		}
	}
	p.TestOne = func(_, files []string) []string {
		files = withExtension(files, scriptExtensions...)
		if files == nil {
			return nil
		}
		return shell(script.forFiles(), asArguments(files)...)
	}
	checks := script.checks
	runsLint := slices.ContainsFunc(checks, func(command string) bool { return scriptCalled(command) == "lint" })
	if m.Scripts["lint"] != "" && !runsLint {
		checks = append(checks, manager.name+" run lint")
	}
	if checks != nil {
		p.Lint = shell(scriptHead + "status=0\n" + strings.Join(checks, " || status=$?\n") + " || status=$?\nexit $status")
	}
	return p
}

var managerField = lazy.MustCompile(`^(npm|pnpm|yarn)@(\d[\w.-]*)`)

func (m manifest) manager(base fs.FS) nodeManager {
	named := managerField.FindStringSubmatch(m.PackageManager)
	chosen := nodeManager{name: "npm", install: "npm install || npm install --legacy-peer-deps"}
	for _, row := range nodeManagers {
		if has(base, row.lock) && row.format.MatchString(read(base, row.lock)) && (named == nil || named[1] == row.name) {
			chosen = row
			break
		}
	}
	if named == nil || named[1] == "npm" {
		return chosen
	}
	if chosen.name != named[1] { // there is no lock file to keep to
		chosen = nodeManager{name: named[1], from: named[1], install: "YARN_ENABLE_IMMUTABLE_INSTALLS=false " + named[1] + " install"}
	}
	chosen.version = named[2]
	if chosen.name == "yarn" && !strings.HasPrefix(chosen.version, "1.") {
		chosen.from = modernYarn
	}
	return chosen
}

// testScript reads the test script. If that starts no runner that is known, found is false, and the result is the runner
// that the project depends on, or else Node's own. With no script at all, that runner is the suite.
func (m manifest) testScript() (_ testScript, found bool) {
	if script, ok := parseScript(m.Scripts, "test"); ok {
		return script, true
	}
	command := ""
	for _, runner := range nodeRunners {
		if m.DevDependencies[runner.name] != "" {
			command = cmp.Or(command, runner.name)
		}
	}
	script, _ := parseScript(map[string]string{"test": cmp.Or(command, "node --test")}, "test")
	return script, m.Scripts["test"] == "" || strings.Contains(m.Scripts["test"], "no test specified")
}
