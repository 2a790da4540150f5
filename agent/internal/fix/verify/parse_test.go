package verify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/sandbox"
)

func exited(code int, lines ...string) run {
	return run{Result: sandbox.Result{ExitCode: code, Output: []byte(strings.Join(lines, "\n"))}}
}

func TestParseResults(t *testing.T) {
	type tests = map[string]outcome
	for name, c := range map[string]struct {
		run  run
		want tests
	}{
		"a Go test that ends the program": {exited(1,
			`{"Action":"run","Package":"p","Test":"TestA"}`,
			`{"Action":"output","Package":"p","Test":"TestA","Output":"ok 1 - printed\n"}`,
			`{"Action":"fail","Package":"p"}`,
		), tests{"p.TestA": failed}},
		"a Go package that panics as it starts": {exited(1, `{"Action":"fail","Package":"p"}`), tests{"p": broken}},
		"go test -v":                            {exited(1, "--- FAIL: TestA (0.00s)", "    --- SKIP: TestA/b (0.00s)"), tests{"TestA": failed, "TestA/b": skipped}},
		"pytest": {exited(1,
			"t.py::test_a[x - y] PASSED   [ 50%]", "t.py::test_b PASSED", "t.py::test_b ERROR", "t.py::test_c XFAIL (why)",
			"FAILED t.py::T::test_d[1 - 2] - assert [1] == [2]", "ERROR u.py - ImportError",
		), tests{"t.py::test_a[x - y]": passed, "t.py::test_b": broken, "t.py::test_c": skipped, "t.py::T::test_d[1 - 2]": failed, "u.py": broken}},
		"unittest before Python 3.11": {exited(1,
			"test_a (m.C) ... FAIL", "test_b (m.C) ... ok", "FAIL: test_a (m.C)", "ERROR: setUpClass (m.D)",
		), tests{"m.C.test_a": failed, "m.C.test_b": passed, "m.D.setUpClass": broken}},
		"TAP": {exited(1,
			"ok 1 works", "not ok 2 - works # time=3ms", "not ok 3 - later # TODO soon", "ok 4 - /src/empty.js", "ok  \tshop\t0.1s",
		), tests{"works": passed, "works #2": failed, "later": skipped}},
		"Jest": {exited(1, "  \x1b[32m✓\x1b[39m a (3 ms)", "  ✕ b", "  ○ skipped c"), tests{"a": passed, "b": failed, "c": skipped}},
		"Node's spec reporter": {exited(1,
			"✖ a (1.5ms)", "﹣ b (0.1ms) # SKIP", "✖ failing tests:", "✖ a (1.5ms)",
		), tests{"a": failed, "b": skipped}},
		"Cargo": {exited(101,
			"     Running unittests src/lib.rs (/cache/cargo/debug/deps/a-0123456789abcdef)", "test t::b - should panic ... ok", "test t::c ... FAILED",
			"test t::d ... ignored, slow", "thread 't::e' has overflowed its stack", "   Doc-tests a", "test src/lib.rs - f (line 3) ... ok",
		), tests{"a::t::b": passed, "a::t::c": failed, "a::t::d": skipped, "a::t::e": failed, "a::src/lib.rs - f": passed}},
		"Jest's report": {exited(1, "✓ printed", preset.ReportsMark, `{"testResults": [{"name": "/src/b.js", "status": "failed"}, {"name": "/src/a.js",
			"assertionResults": [{"ancestorTitles": ["s"], "title": "t", "status": "passed"}, {"title": "u", "status": "pending"}]}]}`,
		), tests{"a.js > s > t": passed, "a.js > u": skipped, "b.js": broken}},
		"JUnit's reports": {exited(0, "", preset.ReportsMark, `<?xml version="1.0"?><testsuite><testcase name="a" classname="C"><error/></testcase></testsuite>`,
			`<?xml version="1.0"?><testsuite><testcase name="b" classname="D"><system-out><![CDATA[<error>]]></system-out></testcase></testsuite>`,
		), tests{"C.a": failed, "D.b": passed}},
		"a failure that no test explains": {exited(2, "ok 1 - a"), tests{"a": passed, wholeCommand: failed}},
		"no names":                        {exited(0, "fine"), tests{wholeCommand: passed}},
	} {
		assert.Equal(t, c.want, parseResults(c.run).tests, name)
	}
}

func TestFindTheNewTest(t *testing.T) {
	r := results{tests: map[string]outcome{
		"t.py::C::test_a[1]": passed, "t.py::C::test_a[2]": failed, "p.TestB/case": skipped, "adds": passed, "never adds": failed,
	}}
	for name, want := range map[string]outcome{
		"test_a": failed, "C.test_a": failed, "t.py::C::test_a[1]": passed, "TestB/case": skipped, "adds": passed, "st_a": missing,
	} {
		assert.Equal(t, want, r.find(name), name)
	}
}

func TestAMissingNameInTheProjectIsARealFailure(t *testing.T) {
	const python = "tests/test_a.py:3: in test_a\ncart.py:2: in first\nE   NameError: name 'x' is not defined\n"
	const node = "error: 'x is not a function'\nstack: |-\n  first (/src/cart.js:1:9)\n  /src/a.test.js:2:3\n"
	assert.False(t, lacksName(python, "tests/test_a.py"))
	assert.True(t, lacksName(python, "cart.py"))
	assert.False(t, lacksName(node, "a.test.js"))
	assert.True(t, lacksName(node, "cart.js"))
}

func TestNewComplaints(t *testing.T) {
	known := countComplaints(exited(1, "a.py:3:1: F401 unused", "  3 | import os", "   9:5  error  no-undef", "Found 2 errors."))
	assert.Empty(t, newComplaints(known, exited(1, "a.py:30:1: F401 unused", " 30 | import os, re", "  10:5  error  no-undef")))
	assert.Equal(t, []string{"a.py:3:1: F402 unused"}, newComplaints(known, exited(1, "a.py:3:1: F402 unused")))
	assert.NotEmpty(t, newComplaints(known, exited(2, "the linter crashed")))
	assert.NotEmpty(t, newComplaints(nil, exited(1)), "a silent failure")
	assert.Empty(t, newComplaints(nil, exited(0, "a.py:1: a warning")))
}
