package verify

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
)

// needs skips the test unless the command works, or fails it in CI.
func needs(t *testing.T, program string, args ...string) {
	t.Helper()
	verifytest.Config(t)
	testenv.Works(t, program, args...)
}

// language is a buggy project, its fix, and new tests by the problem that each should meet.
type language struct {
	base, fix  files
	name, file string
	tests      [][2]string
}

const (
	unloadable = "without the fix, the new test does not build or load"
	absent     = "without the fix, the new test does not run"
	isSkipped  = "without the fix, the new test is skipped"
)

func (l language) prove(t *testing.T, v *Verifier) {
	commit := rand.Text()
	baseline, err := v.Baseline(t.Context(), commit, tree(l.base))
	require.NoError(t, err)
	require.Equal(t, 1, baseline.Passed, "%v", baseline)
	if !testenv.Thorough() {
		l.tests = l.tests[:2] // a good test, and one that does not load
	}
	for _, test := range l.tests {
		only := files{l.file: test[1]}
		proof, err := v.Prove(t.Context(), commit, tree(l.base), Trial{whole(only), whole(only, l.fix), l.name, l.file})
		require.NoError(t, err)
		requireVerdict(t, test[0], proof)
	}
}

func TestGoPreset(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "the sandbox compiles the standard library into an empty cache")
	needs(t, "go", "version")
	const head = "package cart\nimport \"testing\"\n"
	language{
		base: files{
			"go.mod":            "module shop\ngo 1.22\n",
			"cart/cart.go":      "package cart\nfunc First(s []int) int { return s[0] }\n",
			"cart/cart_test.go": head + "func TestOne(t *testing.T) { First([]int{1}) }\n",
		},
		fix:  files{"cart/cart.go": "package cart\nfunc First(s []int) int { return append(s, 0)[0] }\n"},
		name: "TestEmpty", file: "cart/empty_test.go",
		tests: [][2]string{
			{"", head + "func TestEmpty(t *testing.T) { First(nil) }\n"},
			{unloadable, head + "func TestEmpty(t *testing.T) { Last(nil) }\n"},
			{absent, head + "func TestOther(t *testing.T) { First(nil) }\n"},
			{isSkipped, head + "func TestEmpty(t *testing.T) { t.Skip() }\n"},
		},
	}.prove(t, open(t, config.Sandbox{}, t.TempDir(), nil))
}

func python(head string) language {
	return language{
		base: files{"cart.py": "def first(s):\n    return s[0]\n", "tests/test_one.py": head + "  def test_one(self): cart.first([1])\n"},
		fix:  files{"cart.py": "def first(s):\n    return s[0] if s else 0\n"},
		name: "test_empty", file: "tests/test_empty.py",
		tests: [][2]string{
			{"", head + "  def test_empty(self):\n    'An empty cart.'\n    cart.first([])\n"},
			{unloadable, head + "  def test_empty(self) oops\n"},
			{unloadable, head + "  def test_empty(self):\n    from cart import last\n"},
			{absent, head + "  def test_empty_too(self): cart.first([])\n"},
			{isSkipped, head + "  @unittest.skip('later')\n  def test_empty(self): cart.first([])\n"},
		},
	}
}

const pythonHead = "import unittest, cart\nclass TestCart(unittest.TestCase):\n"

func TestPythonPresetWithPytest(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it installs pytest")
	needs(t, "python3", "-I", "-c", "import ensurepip")
	project := python("import unittest, cart\nclass TestCart:\n") // which unittest would not find
	project.base["pytest.ini"] = "[pytest]\naddopts = -q -x\n"
	project.prove(t, online(t, config.Sandbox{}))
}

// The interpreter here is a virtual environment whose prefix is the home folder itself, and whose packages must not be used.
func TestPythonPresetWithUnittestUnderAHomeFolder(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	needs(t, "python3", "-m", "venv", "--without-pip", home)
	marker := filepath.Join(home, "marker")
	packages, _ := filepath.Glob(filepath.Join(home, "lib", "*", "site-packages"))
	require.NoError(t, os.WriteFile(filepath.Join(packages[0], "pytest.py"), []byte("raise SystemExit('the host has it')"), 0o644))
	require.NoError(t, os.WriteFile(marker, nil, 0o644))
	project := python(pythonHead)
	project.base["tests/test_one.py"] += fmt.Sprintf("import os, sys\nassert sys.prefix == '/deps/venv' and not os.path.exists(%q)\n", marker)
	project.prove(t, open(t, config.Sandbox{}, t.TempDir(), files{"HOME": home, "PATH": filepath.Join(home, "bin")}))
}

func TestNodePreset(t *testing.T) {
	t.Parallel()
	needs(t, "npm", "--version")
	const head = "const {test, describe} = require('node:test'), cart = require('../cart');\n"
	language{
		base: files{
			"package.json":     `{"scripts": {"test": "node --test"}}`,
			"cart.js":          "exports.first = s => s[0].price;",
			"test/one.test.js": head + "test('one', () => { cart.first([{}]) });",
		},
		fix:  files{"cart.js": "exports.first = s => s[0]?.price;"},
		name: "an empty cart #1", file: "test/empty.test.js",
		tests: [][2]string{
			{"", head + "describe('cart', () => { test('an empty cart #1', () => { cart.first([]) }) });"},
			{unloadable, head + "test('an empty cart #1', () => {"},
			{unloadable, head + "test('an empty cart #1', () => { cart.last([]) });"},
			{absent, head + "test('another', () => { cart.first([]) });"},
			{isSkipped, head + "test('an empty cart #1', {skip: true}, () => {});"},
		},
	}.prove(t, open(t, config.Sandbox{}, t.TempDir(), nil))
}

func TestTapesTestsAreNamedWithWhatTheyHold(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it installs tape")
	needs(t, "npm", "--version")
	const head = "const test = require('tape'), cart = require('../cart');\n"
	inner := func(body string) string {
		return head + "test('empty', t => { t.test('inner', st => { " + body + "; st.end() }); t.end() });"
	}
	project := language{
		base: files{
			"package.json": `{"scripts": {"test": "tape 'test/*.js'", "posttest": "npm audit"}, "devDependencies": {"tape": "^5"}}`,
			"cart.js":      "exports.first = s => s[0].price; exports.size = s => 1;",
			"test/one.js":  head + "test('one', t => { t.equal(cart.first([{price: 1}]), 1); t.end() });",
		},
		fix:  files{"cart.js": "exports.first = s => s[0]?.price; exports.size = s => s.length;"},
		name: "empty", file: "test/empty.js",
		tests: [][2]string{
			{"", inner("st.equal(cart.first([]), undefined)")},
			{unloadable, inner("{")},
			{"", inner("st.equal(cart.size([]), 0)")},
			{unloadable, inner("cart.last([])")},
			{"without the fix, the new test passes", inner("st.equal(cart.size([1]), 1)")},
			{isSkipped, head + "test('empty', {skip: true}, t => t.end());"},
		},
	}
	v := online(t, config.Sandbox{})
	project.prove(t, v)
	requireChecked(t, v, project.base)
}

func TestLanguage(t *testing.T) {
	for file, want := range (files{"go.mod": "go", "pyproject.toml": "python", "app.py": "python", "package.json": "node", "Cargo.toml": "rust", "pom.xml": "java", "main.c": ""}) {
		assert.Equal(t, want, Language(config.Sandbox{Preset: "auto"}, tree(files{file: ""})), file)
	}
	assert.Equal(t, "node", Language(config.Sandbox{Preset: "node"}, tree(files{"go.mod": ""})))
	assert.Empty(t, Language(config.Sandbox{Preset: "none"}, tree(files{"go.mod": ""})))
}
