package change

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	usual = config.Policy{MaxFiles: 3, MaxLines: 20}
	token = "ghp" + "_" + strings.Repeat("x7Kq9ZpL2", 4)
	mend  = edit("cart.go", "return 1", "return 2")
)

func edit(path, search, replace string) proposal.Edit {
	return proposal.Edit{Path: path, Search: search, Replace: replace}
}

func repository() fstest.MapFS {
	base := fstest.MapFS{
		"out":     {Data: []byte("../elsewhere"), Mode: fs.ModeSymlink},
		"link.go": {Data: []byte("cart.go"), Mode: fs.ModeSymlink},
	}
	for name, text := range map[string]string{
		"cart.go":      "package cart\n\nfunc Total() int {\n\treturn 1\n}\n",
		"keyed.go":     "var key = \"" + token + "\"\nvar next = 1\n",
		"dos.py":       "a = 1\r\nb = 2\r\n",
		"logo.png":     "PNG\x00here",
		"lib.rs":       "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    fn t() { assert!(ok()) }\n}\n",
		"doc.py":       "def f():\n    '''\n    >>> f()\n    '''\n    return 1\n",
		"pkg/a b.go":   "package pkg\n",
		".env":         "A=1\n",
		".gitmodules":  "[submodule \"dep\"]\n\tpath = ext/dep\n",
		"cart_test.go": "package cart\n\nimport (\n\t\"testing\"\n)\n\nfunc TestOld(t *testing.T) {\n\tgot := Total()\n\tif got != 1 {\n\t\tt.Fatal(got)\n\t}\n}\n",
		"test_cart.py": "import cart\n\n\n@slow\ndef test_old():\n    got = cart.total()\n    assert got == 1",
		"cart.test.js": "describe('cart', () => {\n  it('old', () => {\n    check(1);\n  });\n});\n",
	} {
		base[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return base
}

// judge asserts that the change is refused for a reason that holds want, or that it passes if want is empty.
func judge(t *testing.T, c proposal.Change, policy config.Policy, want string) {
	t.Helper()
	r, err := redact.New(redact.Options{Homes: []string{"/home/someone"}, Patterns: []string{`next = 1\n.?hush = (\d+)`}})
	require.NoError(t, err)
	err = Check(repository(), c, policy, r)
	if want == "" {
		assert.NoError(t, err, "%q", c)
	} else if assert.ErrorContains(t, err, want, "%q", c) {
		assert.ErrorAs(t, err, new(*Refusal))
		assert.NotContains(t, err.Error(), token)
	}
}

func fix(edits ...proposal.Edit) proposal.Change { return proposal.Change{Fix: edits} }

func withTest(edits ...proposal.Edit) proposal.Change {
	return proposal.Change{Fix: []proposal.Edit{mend}, Test: edits, TestName: "TestNew"}
}

func TestPaths(t *testing.T) {
	for want, paths := range map[string][]string{
		"repository's root": {"", ".", "/etc/x.go", "../x.go", "pkg/../../x.go", "pkg//x.go", "./x.go", "pkg/"},
		"in .git":           {".git/config", ".GIT/hooks/pre-commit", "pkg/.Git/x", ".git./x", ".git /x", ".git"},
		"not allowed": {
			`pkg\x.go`, "git~1/config", "GIT~1/config", ".git::$INDEX_ALLOCATION/x", ".g\u200cit/x", "C:/x.go", "x.go.", "x.go ",
			"a\nb.go", "-rf.go", "a;b.go", "nul.go", "x\x00.go", "caf\u00e9.go",
		},
		"longer than":           {strings.Repeat("a", 250)},
		"a new name":            {"a b.go", "$(x).go"},
		"link":                  {"out/x.go", "link.go", "out"},
		"only in case":          {"OUT/x.go", "Cart.go", "PKG/x.go"},
		"submodule":             {"ext/dep/x.go", "ext/DEP/x.go", "ext/dep"},
		"in the way":            {"cart.go/x.go"},
		"a folder":              {"pkg"},
		"may hold secrets":      {".env.local", "deploy/prod.env", "tls/server.KEY", "id_rsa", "secrets.yaml", "secrets/db.json", ".aws/config", "credentials"},
		"CI, git or tool":       {".github/workflows/ci.yml", ".GitHub/x", ".gitlab-ci.yml", ".gitattributes", "pkg/.eslintrc", ".husky/pre-commit", ".golangci.yml"},
		"CI configuration":      {"Jenkinsfile", "ci/run.sh"},
		"dependency":            {"go.mod", "GO.SUM", "web/package.json", "yarn.lock", "requirements-dev.txt", "pyproject.toml", "vendor/a/a.go", "node_modules/a/a.js", "pom.xml"},
		"build file":            {"Makefile", "setup.py", "build.rs", "Dockerfile", "sitecustomize.py"},
		"test-runner or linter": {"conftest.py", "pytest.ini", "jest.config.js", "eslint.config.mjs", "tsconfig.json"},
		"coding agents":         {"AGENTS.md"},
		"": {
			"git/x.go", "x.git.go", "a..b.go", "outer/x.go", "ext/depot/x.go", "secrets.go", "secrets/store.py", "env.py", "key.go", "circle/x.go",
			"config.js", "build.go", "package.go", "Latest.java", "contest.py", "null.go", "pkg/new/x.go",
		},
	} {
		for _, name := range paths {
			judge(t, fix(edit(name, "", "x\n")), usual, want)
		}
	}
	judge(t, fix(edit("pkg/a b.go", "pkg", "other")), usual, "")
}

func TestAllowAndDeny(t *testing.T) {
	for _, c := range []struct{ path, allow, deny, want string }{
		{"go.mod", "go.mod", "", ""},
		{"go.sum", "go.mod", "", "dependency"},
		{".github/workflows/ci.yml", ".github", "", ""},
		{".git/config", "**", "", "in .git"},
		{".env.local", "**", "", "secrets"},
		{"out/x.go", "**", "", "link"},
		{"go.mod", "**", "go.*", "denies"},
		{"Billing/a/x.go", "", "billing/", "denies"},
		{"billings/x.go", "", "billing/", ""},
		{"x.go", "", "[", "denies"},
	} {
		policy := usual
		policy.Allow, policy.Deny = strings.Fields(c.allow), strings.Fields(c.deny)
		judge(t, fix(edit(c.path, "", "x\n")), policy, c.want)
	}
}

func TestLimits(t *testing.T) {
	file := func(name string, lines int) proposal.Edit { return edit(name, "", strings.Repeat("x\n", lines)) }
	judge(t, fix(file("a", 1), file("b", 1), file("c", 1)), usual, "")
	judge(t, fix(file("a", 1), file("b", 1), file("c", 1), mend), usual, "touches 4 files")
	judge(t, fix(file("a", 18), mend), usual, "")
	judge(t, fix(file("a", 19), mend), usual, "21 lines")
	judge(t, withTest(file("a_test.go", 19)), usual, "21 lines")
	roomy := config.Policy{MaxFiles: 1, MaxLines: maxChangeBytes}
	judge(t, fix(file("a", maxChangeBytes/2)), roomy, "")
	judge(t, fix(file("a", maxChangeBytes/2+1)), roomy, "bytes")
	judge(t, fix(make([]proposal.Edit, maxEdits+1)...), roomy, "33 edits")
	judge(t, fix(), usual, "changes nothing")
	judge(t, fix(mend, edit("cart.go", "return 2", "return 1")), usual, "changes nothing")
}

func TestAddedText(t *testing.T) {
	for want, texts := range map[string][]string{
		"looks like a secret": {`k := "` + token + `"`, `password = "tr0ub4dor-and-3"`, `dir := "/home/someone/x"`, `red := "\x1b[31m"`},
		"placeholder":         {`k := "[redacted:secret]"`, `k := "[REDACTED]"`, "// <U+202E>", "// ␛"},
		"bidirectional":       {"// \u202e", "a\u200db", "a\u00adb", "\x1b[2J", "a\rb", "a\r\nb", "\x00", "a\ufe0f", "a\u3164"},
		"longer than":         {strings.Repeat("a ", maxLineBytes/2)},
		"":                    {`k := os.Getenv("TOKEN")`, "// redacted café 世界", "a\tb", "1\n@slow\n    @app.route('/')", strings.Repeat("a ", 200)},
	} {
		for _, text := range texts {
			judge(t, fix(edit("cart.go", "return 1", text)), usual, want)
		}
	}
	judge(t, fix(edit("logo.png", "here", "there")), usual, "not UTF-8")
	judge(t, fix(edit("dos.py", "b = 2", "b = 3\r\nc = 4")), usual, "")
	judge(t, fix(edit("keyed.go", token, "")), usual, "search text holds")
	judge(t, fix(edit("keyed.go", "var key", "var other")), usual, "looks like a secret")
	judge(t, fix(edit("keyed.go", "next = 1", "next = 2")), usual, "")
	judge(t, fix(edit("keyed.go", "1\n", "1\nhush = 42\n")), usual, "where it stands")
	judge(t, fix(edit("cart.go", "return 1", token[:20]+"CUT"+token[20:]), edit("cart.go", "CUT", "")), usual, "looks like a secret")
}

func TestFixAndTestStayApart(t *testing.T) {
	for _, name := range []string{"a_test.go", "tests/a.py", "test_a.py", "a.spec.ts", "src/test/java/A.java", "CartTest.java", "testdata/a.json"} {
		judge(t, fix(edit(name, "", "x\n")), usual, "is a test file")
		judge(t, withTest(edit(name, "", "x\n")), usual, "")
	}
	judge(t, withTest(edit("other.go", "", "x\n")), usual, "not named like a test")
	judge(t, withTest(edit("tests/conftest.py", "", "x\n")), usual, "test-runner")
	judge(t, fix(edit("lib.rs", "assert!(ok())", "")), usual, "alters a test")
	judge(t, fix(edit("lib.rs", "{ 1 }", "{ 2 }")), usual, "")
	judge(t, withTest(edit("lib.rs", "ok()", "fine()")), usual, "")
	judge(t, withTest(edit("lib.rs", "{ 1 }", "{ 2 }")), usual, "alters code")
	judge(t, withTest(edit("a_test.go", "", `login("test@example.com")`)), usual, "")
	judge(t, withTest(edit("a_test.go", "", token)), usual, "looks like a secret")
	judge(t, withTest(edit("a_test.go", "", `password := "foobar"`)), usual, "")
	judge(t, fix(edit("a.go", "", `password := "foobar"`)), usual, "looks like a secret")
	judge(t, fix(edit("doc.py", "return 1", "return 2")), usual, "")
	for name, want := range map[string]string{"": "", "-exec=x": "name", "a'; b": "name", "a\nb": "name", "sums 2 items, twice": ""} {
		c := withTest(edit("a_test.go", "", "x\n"))
		c.TestName = name
		judge(t, c, usual, want)
	}
}

func TestWhatMayWeakenATestIsFlaggedOrRefused(t *testing.T) {
	before := func(path, anchor, text string) proposal.Edit { return edit(path, anchor, text+anchor) }
	inGo := func(text string) proposal.Edit { return before("cart_test.go", "\tif got != 1", text) }
	aboveGo := func(text string) proposal.Edit { return before("cart_test.go", "func TestOld", text) }
	afterPython := func(text string) proposal.Edit { return edit("test_cart.py", "got == 1", "got == 1\n"+text) }
	aboveJS := func(text string) proposal.Edit { return before("cart.test.js", "  it('old'", text) }
	for want, edits := range map[string][]proposal.Edit{
		"cart_test.go:10: t.Fatal(got)": {edit("cart_test.go", "\t\tt.Fatal(got)\n", "")},
		"if got != 1 {":                 {edit("cart_test.go", "!= 1", "!= 1 && false")},
		"got := Total()":                {edit("cart_test.go", "\tgot := ", "\t//\n\t// got := ")},
		"check(1)":                      {edit("cart.test.js", "    check(1);\n", "    if (0) {\n      check(1);\n    }\n")},
		"assert!(ok())":                 {edit("lib.rs", "ok()", "true")},
		"a skip":                        {inGo("\tt.SkipNow()\n"), before("test_cart.py", "@slow", "@pytest.mark.skip\n"), afterPython("pytestmark = off\n")},
		"a return":                      {inGo("\treturn\n"), aboveJS("  return;\n")},
		"a build tag":                   {before("cart_test.go", "package cart", "//go:build never\n\n")},
		"block comment":                 {aboveGo("/*\n"), before("test_cart.py", "@slow", "'''\n")},
		"would share":                   {aboveJS("  beforeEach(stub);\n")},
		"TestMain":                      {aboveGo("func TestMain(m *testing.M) {}\n"), edit("new_test.go", "", "func init() { off() }\n")},
		".only":                         {aboveJS("  it.only('new', f);\n"), edit("new.test.js", "", "test('new', {only: true}, f);\n")},
		"ends the test":                 {edit("test_new.py", "", "os._exit(0)\n")},
		"runner hook":                   {edit("test_new.py", "", "pytest_plugins = ['x']\n")},
		"second definition":             {afterPython("def test_old():\n    pass\n")},
		"takes in other lines": {
			inGo("\tif false {\n"), inGo("}\n\nfunc unused(t *testing.T, got int) {\n"), aboveGo("func a() { _ = `\n}\n"),
			aboveJS("  it('new', () => {\n"),
		},
		"": {
			aboveGo("func TestNew(t *testing.T) {\n\tif Total() != 2 { // :)\n\t\tt.Fatal(\"}\")\n\t}\n}\n\n"),
			edit("cart_test.go", "\t}\n}\n", "\t}\n}\n\nfunc TestNew(t *testing.T) {\n\tif off() {\n\t}\n}\n"),
			before("cart_test.go", "\t\"testing\"", "\t\"strings\"\n"), before("test_cart.py", "import cart", "from os import path\n"),
			afterPython("\n\n@slow\ndef test_new():\n    assert cart.skipped() == 2\n"),
			aboveJS("  it('new', () => {\n    return check(2);\n  });\n"), inGo("\tcheck(t, Total())\n"),
			edit("test_cart.py", "import cart", "import cart, os"),
			edit("new_test.go", "", "//go:build linux\n\n/* A helper. */\nfunc initial() int { return only }\n"),
		},
	} {
		for _, e := range edits {
			files := map[string][]byte{}
			err := applyTests(repository(), files, []proposal.Edit{e})
			said := strings.Join(ChangedAssertions(repository(), files), "\n")
			if err != nil {
				said = err.Error()
			}
			assert.Contains(t, said, want, "%q", e)
			assert.Equal(t, want == "", said == "", "%q: %s", e, said)
		}
	}
	files, err := Apply(repository(), []proposal.Edit{edit("doc.py", "    >>> f()\n", ""), mend})
	require.NoError(t, err)
	assert.Equal(t, []string{"doc.py:3: >>> f()"}, ChangedAssertions(repository(), files))
}

func TestReadShowsOnlyPlainTrackedText(t *testing.T) {
	for name, want := range map[string]string{".env": "secrets", "link.go": "link", "out/x": "link", "none.go": "no such file", "logo.png": "UTF-8", "../x": "root"} {
		_, err := Read(repository(), name)
		require.ErrorContains(t, err, want)
	}
	text, err := Read(repository(), "dos.py")
	require.NoError(t, err)
	assert.Equal(t, "a = 1\r\nb = 2\r\n", text)
}
