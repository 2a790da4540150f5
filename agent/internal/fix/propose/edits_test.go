package propose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/prompts"
)

func TestASearchIsMatchedTolerantlyAndStoredExactly(t *testing.T) {
	const python = "def f(n):\n    x = 1\n    return x / n\n"
	const guarded = "def f(n):\n    x = 1\n    if not n:\n        return 0\n    return x / n\n"
	for name, c := range map[string]struct{ text, search, replace, want string }{
		"part of a line":      {python, "x / n", "x // n", "def f(n):\n    x = 1\n    return x // n\n"},
		"exact lines":         {python, "    return x / n\n", "    if not n:\n        return 0\n    return x / n\n", guarded},
		"no indentation":      {python, "return x / n", "if not n:\n    return 0\nreturn x / n", guarded},
		"from the first word": {python, "return x / n", "if not n:\n        return 0\n    return x / n", guarded},
		"only search is bare": {python, "return x / n", "    if not n:\n        return 0\n    return x / n", guarded},
		"lines are shifted":   {python, "x = 1\nreturn x / n", "x = 1\nif not n:\n    return 0\nreturn x / n", guarded},
		"a body is added":     {"\tf()\n", "f()", "if a {\n\tf()\n}", "\tif a {\n\t\tf()\n\t}\n"},
		"spaces for tabs":     {"{\n\tf()\n}\n", "    f()", "    if a {\n        f()\n    }", "{\n\tif a {\n\t\tf()\n\t}\n}\n"},
		"trailing space":      {"a  \nb\n", "a\nb ", "c", "c\n"},
		"deleting a line":     {"a\n  b\nc\n", "b", "", "a\nc\n"},
		"CRLF":                {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
		"CRLF within lines":   {"1 a\r\nb 2\r\n", "a\nb", "a\nx\nb", "1 a\r\nx\r\nb 2\r\n"},
		"a line within lines": {"x = 10\nx = 1\nmax = 1\n", "x = 1", "x = 2", "x = 10\nx = 2\nmax = 1\n"},
		"beside a mask":       {"k = '" + fakeKey + "'\nn = 1\n", "n = 1", "n = 2", "k = '" + fakeKey + "'\nn = 2\n"},
	} {
		exact, with, reason := match(c.text, locate.Redacted(redactor, "a.py", c.text).String(), c.search, c.replace)
		require.Empty(t, reason, name)
		assert.Equal(t, 1, strings.Count(c.text, exact), name)
		assert.Equal(t, c.want, strings.Replace(c.text, exact, with, 1), name)
	}
}

func TestASearchWithNoOnePlaceIsRefused(t *testing.T) {
	text := "a = 1\n  a = 1\nb = 2\nk = '" + fakeKey + "'\nd = '/home/someone/x'\nred = '\\x1b[31mstop'\n"
	for search, want := range map[string]string{
		"b = 3": notFound, "b  = 2": notFound, " \n": notFound, "a = 1": foundTwice, "\ta = 1": foundTwice,
		"k = '[redacted:github-fakeKey]'": spansMasked, "d = '~/x'": spansMasked, "red = 'stop'": spansMasked,
		// A right guess at a masked value is answered like a wrong one.
		"k = '" + fakeKey[:6]: notFound, "k = 'wrong": notFound,
	} {
		_, _, reason := match(text, locate.Redacted(redactor, "a.py", text).String(), search, "x")
		assert.Equal(t, want, reason, search)
	}
}

func TestAPathFromTheTraceIsTakenForTheTrackedOne(t *testing.T) {
	for _, name := range []string{"./cart/cart.go", "cart.go", "/srv/shop/cart/cart.go"} {
		asked := guard
		asked.Path = name
		assert.Equal(t, []proposal.Edit{editOf(guard)}, scripted(answer(meanTest, asked)).fix(t).Change.Fix)
	}
}

func TestAGoTestIsMended(t *testing.T) {
	body := "func TestMeanOfNone(t *testing.T) {\nif Mean(0, 0) != 0 {\n t.Fatal()\n}\n}"
	for _, text := range []string{body, "```go\n" + meanTest + "```", "package main\nimport \"fmt\"\n" + body, "package cart_test\n" + body} {
		assert.Equal(t, meanTest, scripted(answer(text, guard)).fix(t).Change.Test[0].Replace)
	}
	taken := strings.Replace(meanTest, "OfNone", "", 1)
	assert.Equal(t, "TestMeanRegression", scripted(answer(taken, guard)).fix(t).Change.TestName)
	assert.Equal(t, "TestMeanOfNone", scripted(answer(taken+body, guard)).fix(t).Change.TestName, "the sample was copied")
	assert.Contains(t, scripted(answer("Call Mean with 0.", guard)).declined(t), "not a valid Go file")
	assert.Contains(t, scripted(answer("package cart", guard)).declined(t), "with one new test")
}

func TestATestMayBeAddedToAnExistingFile(t *testing.T) {
	added := prompts.FixEdit{Path: "cart/cart_test.go", Search: "func TestMean(t *testing.T) {", Replace: "func TestNone(t *testing.T) {}\n\nfunc TestMean(t *testing.T) {"}
	s := scripted(answer("", guard, added))
	assert.Equal(t, []proposal.Edit{editOf(added)}, s.fix(t).Change.Test)
	assert.Equal(t, []string{"TestNone", "cart/cart_test.go"}, []string{s.trials[0].TestName, s.trials[0].TestFile})
	assert.Contains(t, scripted(answer("", added)).declined(t), "only tests")
}

func TestCodePlacesAndNamesTheTest(t *testing.T) {
	const pythonTest, nodeTest = "class T(unittest.TestCase):\n    def test_none(self):\n        pass", `test("mean() of [] none isn't NaN", () => {});`
	for _, c := range []struct {
		source             string
		others             []string
		test               string
		path, name, advice string
	}{
		{"shop/cart.py", nil, pythonTest, "test_cart_7f3a9c.py", "test_none", "`from shop.cart import ...`, and a unittest.TestCase"},
		{
			"src/shop/cart.py", []string{"src/shop/__init__.py", "", "tests/test_a.py", "def test_a(): pass", "tests/test_cart_7f3a9c.py", ""},
			pythonTest, "tests/test_cart_7f3a9c_2.py", "test_none", "`from shop.cart import ...`, and has one function",
		},
		{"lib/cart.js", nil, nodeTest, "lib/cart-7f3a9c.test.js", "mean of none isnt NaN", "require('node:assert'); const { ... } = require('./cart.js');"},
		{
			"lib/cart.js", []string{"test/unit/cart.spec.mjs", "import a from 'a';\nit('a', f);"},
			nodeTest, "test/unit/cart-7f3a9c.spec.mjs", "mean of none isnt NaN", "import { ... } from '../../lib/cart.js';",
		},
		{"shop/__init__.py", nil, pythonTest, "test_shop_7f3a9c.py", "test_none", "`from shop import ...`"},
		{
			"src/cart.ts", []string{"cart.test.ts", "import a from './a.json';\nimport b from './src/b';\nit('a', f);"},
			nodeTest, "cart-7f3a9c.test.ts", "mean of none isnt NaN", "from './src/cart';",
		},
		{
			"src/cart.mts", []string{"cart.test.ts", "import b from './src/b.js';\nit('a', f);"},
			nodeTest, "cart-7f3a9c.test.ts", "mean of none isnt NaN", "from './src/cart.mjs';",
		},
		{
			"src/cart/index.ts", []string{"cart.test.ts", "import b from './src/b.ts';\nit('a', f);"},
			nodeTest, "cart-7f3a9c.test.ts", "mean of none isnt NaN", "from './src/cart/index.ts';",
		},
		{"src/main/java/Cart.java", nil, "class NoneTest {\n@Test\nvoid ofNone() {}\n}", "src/test/java/NoneTest.java", "ofNone", "one test"},
	} {
		s := scripted(answer(c.test, prompts.FixEdit{Path: c.source, Search: "wrong", Replace: "right"}))
		s.Base, s.Finding = files(append(c.others, c.source, "wrong\n")...), crash(c.source+":1")
		s.fix(t)
		assert.Equal(t, []string{c.path, c.name}, []string{s.trials[0].TestFile, s.trials[0].TestName})
		assert.Contains(t, s.asked[0], c.advice)
	}
}

func TestAGoTestAvoidsTheNameInAnotherFix(t *testing.T) {
	for path, want := range map[string]string{"cart/cart_91c0aa_test.go": "TestMeanOfNoneRegression", "tax/tax_91c0aa_test.go": "TestMeanOfNone"} {
		s := scripted(answer(meanTest, guard))
		s.Beside = []proposal.Edit{{Path: path, Replace: meanTest}}
		assert.Equal(t, want, s.fix(t).Change.TestName)
	}
}

func TestAShellFunctionIsATest(t *testing.T) {
	for text, want := range map[string]string{
		". ./a.sh\ntest_x() { a; }\n": "test_x", "test_x ()\n{\n\ta\n}\n": "test_x", "test_x() (a)\n": "test_x", "test_x\ntest -e a\n": "",
	} {
		repo, err := locate.Open(files(), redactor)
		require.NoError(t, err)
		j := &job{tree: &tree{Repo: repo}}
		assert.Equal(t, want, j.newTestName(proposal.Edit{Path: "a_test.sh", Replace: text}), text)
	}
}

func editOf(e prompts.FixEdit) proposal.Edit {
	return proposal.Edit{Path: e.Path, Search: e.Search, Replace: e.Replace}
}
