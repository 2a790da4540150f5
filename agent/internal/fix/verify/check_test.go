package verify

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
)

func TestCheckFailsUnlessAFixCouldBeVerified(t *testing.T) {
	t.Parallel()
	for problem, c := range map[string]struct {
		testOne []string
		base    files
	}{
		"":                             {},
		"is taken for one that passes": {testOne: []string{"true"}},
		"is taken for one that fails":  {testOne: []string{"false"}},
		"no test passes":               {base: files{"calc.sh": ""}},
	} {
		cfg := verifytest.Config(t)
		if c.testOne != nil {
			cfg.TestOne = c.testOne
		}
		v := open(t, cfg, t.TempDir(), nil)
		var told []string
		v.Progress = func(step string) { told = append(told, step) }
		baseline, err := v.Check(t.Context(), "c1", tree(verifytest.Files(), c.base))
		require.NoError(t, err)
		assert.Contains(t, baseline.Proof.Problem.String(), problem)
		assert.Equal(t, problem == "", baseline.Proof.Problem.IsZero(), "%v", baseline)
		assert.Contains(t, told, "running the test suite on the base commit")
	}
}

func TestCheckTellsALintersTasteFromItsRefusalOfNewFiles(t *testing.T) {
	t.Parallel()
	needs(t, "node", "--version")
	base := tree(files{"package.json": "{}", "a.test.js": "const {test} = require('node:test'); test('a', () => {})"})
	for lint, problem := range map[string]string{`! grep -Hn '"' *.js`: "", `! ls *.js | grep -v ^a.test`: "the linter has new complaints"} {
		baseline, err := open(t, config.Sandbox{Lint: []string{"sh", "-c", lint}}, t.TempDir(), nil).Check(t.Context(), "c1", base)
		require.NoError(t, err)
		assert.Equal(t, problem, baseline.Proof.Problem.String(), "%v", baseline)
	}
}

func TestASetupOfOnesOwnStillGetsACleanPython(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it makes a virtual environment with pip")
	needs(t, "python3", "-c", "import ensurepip")
	cfg := config.Sandbox{Setup: []string{"python3", "-c", "import site; open(site.getsitepackages()[0] + '/mine.py', 'w')"}}
	baseline, err := open(t, cfg, t.TempDir(), nil).Check(t.Context(), "c1", tree(files{"test_clean.py": `import sys, unittest
import mine

class Clean(unittest.TestCase):
    def test_only_the_environment(self):
        self.assertEqual([], [p for p in sys.path if p.endswith("-packages") and not p.startswith("/deps/")])
`}))
	require.NoError(t, err)
	assert.Empty(t, baseline.Proof.Problem.String(), "%v", baseline)
	assert.Equal(t, 1, baseline.Passed)
}

var registrySetting = regexp.MustCompile(`CERT|CA_BUNDLE|PROXY$|INDEX_URL$|REGISTRY$`)

// online returns a verifier whose set-up reaches the package registries as this machine does.
func online(t *testing.T, cfg config.Sandbox) *Verifier {
	home, _ := os.UserHomeDir()
	env := files{"RUSTUP_HOME": filepath.Join(home, ".rustup")}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if registrySetting.MatchString(name) {
			cfg.SetupEnv = append(cfg.SetupEnv, name)
		}
		if registrySetting.MatchString(name) || name == "RUSTUP_HOME" {
			env[name] = value
		}
	}
	return open(t, cfg, t.TempDir(), env)
}

func requireChecked(t *testing.T, v *Verifier, project files) {
	t.Helper()
	baseline, err := v.Check(t.Context(), "c1", tree(project))
	require.NoError(t, err)
	require.Empty(t, baseline.Proof.Problem.String(), "%v", baseline)
	require.Equal(t, 1, baseline.Passed, "%v", baseline)
}

func TestEachPackageManagerAndRunnerPassesTheCheck(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it installs each package manager and test runner")
	const usesSix = "import six\ndef test_a(): pass\n"
	script := func(manager, runner, version, test string) files {
		return files{
			"package.json": `{"packageManager": "` + manager + `", "scripts": {"test": "` + runner + ` && echo done"}, ` +
				`"devDependencies": {"` + runner + `": "` + version + `"}}`,
			"test/a.test.js": test + "it('a', () => {})",
		}
	}
	for name, c := range map[string]struct {
		program string
		project files
	}{
		"pnpm and Vitest":  {"npm", script("pnpm@10.7.1", "vitest", "^2", "import {it} from 'vitest'\n")},
		"Yarn 1 and Mocha": {"npm", script("yarn@1.22.22", "mocha", "^10", "")},
		"Yarn 4 and Jest":  {"npm", script("yarn@4.5.0", "jest", "^29", "if (process.argv.length > 2) process.exit(1)\n")},
		"uv": {"python3", files{
			"pyproject.toml": "[project]\nname = 'a'\nversion = '1'\n", "test_a.py": "def test_a(): pass\n",
			"uv.lock": "version = 1\nrequires-python = '>=3.8'\n[[package]]\nname = 'a'\nversion = '1'\nsource = { virtual = '.' }\n",
		}},
		"Poetry": {"python3", files{
			"pyproject.toml": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\nsix = '*'\n", "test_a.py": usesSix,
		}},
		"setuptools-scm": {"python3", files{
			"pyproject.toml":   "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\n[project]\nname = 'a'\ndynamic = ['version']\n[tool.setuptools_scm]\n",
			"requirements.txt": "six==1.16.0\n", "a.py": "", "tests/test_a.py": usesSix,
		}},
		"Cargo": {"cargo", files{"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\n", "src/lib.rs": "#[test]\nfn a() {}\n"}},
		"Maven": {"mvn", files{
			"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
				<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
				<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
			"src/test/java/a/ATest.java": "package a;\npublic class ATest { @org.junit.Test public void testA() {} }",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, c.program, "--version")
			requireChecked(t, online(t, config.Sandbox{}), c.project)
		})
	}
}

func TestTheManualsRecipeGivesTheTestsPostgreSQL(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it makes a database for each run")
	needs(t, "sh", "-c", "ls /usr/lib/postgresql/*/bin/initdb && python3 --version")
	manual, err := os.ReadFile("../../../../docs/reference/sandbox.md")
	require.NoError(t, err)
	recipe := regexp.MustCompile("(?s)## A suite that needs PostgreSQL.*?```toml\n(.*?)```").FindSubmatch(manual)
	require.NotNil(t, recipe)
	var cfg config.Config
	require.NoError(t, toml.Unmarshal(recipe[1], &cfg))
	requireChecked(t, open(t, cfg.Fix.Sandbox, t.TempDir(), nil), files{"test_db.py": `import os, subprocess, unittest
class TestDatabase(unittest.TestCase):
    def test_is_empty(self):
        subprocess.run(["psql", os.environ["DATABASE_URL"], "-c", "CREATE TABLE orders ()"], check=True)
`})
}
