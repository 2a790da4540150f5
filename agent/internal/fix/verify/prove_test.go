package verify

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type files = map[string]string

func tree(layers ...files) fstest.MapFS {
	all := fstest.MapFS{}
	for name, data := range whole(layers...) {
		all[name] = &fstest.MapFile{Data: data, Mode: 0o644}
	}
	return all
}

func whole(layers ...files) map[string][]byte {
	all := map[string][]byte{}
	for _, layer := range layers {
		for name, text := range layer {
			all[name] = []byte(text)
		}
	}
	return all
}

// open gives the verifier a scratch home folder, this machine's PATH, and env.
func open(t *testing.T, cfg config.Sandbox, dir string, env files) *Verifier {
	t.Helper()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	all := files{"PATH": os.Getenv("PATH"), "HOME": t.TempDir()}
	maps.Copy(all, env)
	v, err := New(cfg, dir, func(name string) string { return all[name] }, r)
	require.NoError(t, err)
	return v
}

const newTest = "tests/test_add.sh"

var goodFix = files{"calc.sh": "add() { echo $(($1 + $2)); }"}

// shellTrial is the proven change of verifytest, with the test and further changed files as given.
func shellTrial(test string, changed files) Trial {
	if test == "" {
		test = verifytest.Change().Test[0].Replace
	}
	only := files{newTest: test}
	return Trial{TestOnly: whole(only), WithFix: whole(only, goodFix, changed), TestName: "test_add", TestFile: newTest}
}

// onRun is a test that fails on the given runs, which it counts in the build cache.
func onRun(runs string) string {
	return `echo >>/cache/runs; case $(wc -l </cache/runs) in ` + runs + `) exit 1;; esac`
}

func joined(names []redact.Text) string { return redact.Join(names, " ").String() }

func TestProve(t *testing.T) {
	t.Parallel()
	const other = "tests/test_other.sh"
	byExitCode := func(cfg *config.Sandbox) {
		cfg.Test, cfg.TestOne = []string{"sh", "-c", "for f in tests/*.sh; do sh $f || exit; done"}, []string{"sh", "{dir}/{name}.sh"}
	}
	linted := func(cfg *config.Sandbox) { cfg.Lint = []string{"sh", "-c", "! grep -Hn TODO *.sh"} }
	for name, c := range map[string]struct {
		configure               func(*config.Sandbox)
		base, changed           files
		test                    string
		problem, failing, flaky string
	}{
		"a good fix":                {},
		"a test that always passes": {test: "true", problem: "without the fix, the new test passes"},
		"a skipped test":            {test: "exit 77", problem: "without the fix, the new test is skipped"},
		"a fix that does not work":  {test: "false", problem: "with the fix, the new test fails"},
		"flaky without the fix":     {test: onRun("1|2"), problem: "without the fix, the new test is flaky: on run 3 of 3 it passes"},
		"flaky with the fix":        {test: onRun("1|2|3|5"), problem: "with the fix, the new test is flaky: on run 2 of 3 it fails"},
		"a test over a limit": {
			configure: func(cfg *config.Sandbox) { cfg.OutputKiB = 1 }, test: "seq 1000",
			problem: "without the fix, the new test was stopped at the sandbox's output limit",
		},
		"breaks another test": {base: files{other: "true"}, changed: files{other: "false"}, problem: "tests are newly broken: test_other fails"},
		"skips another test":  {base: files{other: "true"}, changed: files{other: "exit 77"}, problem: "tests are newly broken: test_other is skipped"},
		"hides another test":  {base: files{other: "true"}, changed: files{other: "rm tests/test_zero.sh"}, problem: "tests are newly broken: test_zero does not run"},
		"adds a failing test": {changed: files{other: "false"}, problem: "tests are newly broken: test_other fails"},
		"already failing":     {base: files{other: "false"}, failing: "test_other"},
		"mends another test":  {base: files{other: "false"}, changed: files{other: "true"}},
		"flaky in baseline":   {base: files{other: onRun("1|3")}, flaky: "test_other"},
		"fails once":          {base: files{other: onRun("2")}, flaky: "test_other"},
		"base fails now too":  {base: files{other: onRun("2|3|4")}, flaky: "test_other"},

		"exit codes":                {configure: byExitCode},
		"exit codes, syntax error":  {configure: byExitCode, test: "if then", problem: "without the fix, the new test does not build or load"},
		"exit codes, breaks a test": {configure: byExitCode, changed: files{other: "false"}, problem: "tests are newly broken: (the test command) fails"},
		"exit codes, red baseline":  {configure: byExitCode, base: files{other: "false"}, problem: "cannot be compared"},
		"exit codes, never green":   {configure: byExitCode, base: files{other: onRun("1|3|4|5")}, problem: "newly broken"},
		"only a suite":              {configure: func(cfg *config.Sandbox) { cfg.TestOne = nil }},
		"no commands":               {configure: func(cfg *config.Sandbox) { cfg.Test = nil }, problem: "give the sandbox a test command"},

		"lint moved":  {configure: linted, base: files{"a.sh": "# TODO\n"}, changed: files{"a.sh": "\n\n# TODO\n"}},
		"lint is new": {configure: linted, changed: files{"a.sh": "# TODO\n"}, problem: "the linter has new complaints"},
		"lint twice":  {configure: linted, base: files{"a.sh": "# TODO\n"}, changed: files{"a.sh": "# TODO\n# TODO\n"}, problem: "the linter has new complaints"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := verifytest.Config(t)
			if c.configure != nil {
				c.configure(&cfg)
			}
			proof, err := open(t, cfg, t.TempDir(), nil).Prove(t.Context(), "c1", tree(verifytest.Files(), c.base), shellTrial(c.test, c.changed))
			require.NoError(t, err)
			requireVerdict(t, c.problem, proof)
			assert.Equal(t, c.failing, joined(proof.AlreadyFailing))
			if c.problem == "" {
				assert.Equal(t, c.flaky, joined(proof.Flaky))
			}
		})
	}
}

func TestATrialThatNamesNoTest(t *testing.T) {
	t.Parallel()
	const file, zero = "tests/all.sh", "test_zero() { [ $(add 1 0) = 1 ]; }\n"
	const pinned, corrected = "test_pinned() { [ $(add 3 2) = 1 ]; }\n", "test_corrected() { [ $(add 3 2) = 5 ]; }\n"
	const runner = `. ./calc.sh; . $0; for n in $(grep -o '^test_[a-z]*' $0); do $n && echo "ok - $n" || echo "not ok - $n"; done`
	for name, c := range map[string]struct {
		tests            files
		problem, flagged string
	}{
		"corrects and renames a test": {tests: files{file: zero + corrected}, flagged: file + ":2: " + strings.TrimSpace(pinned)},
		"leaves the pinned test":      {tests: files{file: zero + pinned + corrected}, problem: "newly broken: test_pinned fails"},
		"adds a test that passes":     {tests: files{file: zero + pinned + "test_more() { true; }\n"}, problem: "without the fix, the new test passes"},
		"adds a test that fails":      {tests: files{file: zero + pinned + "test_more() { false; }\n"}, problem: "with the fix, the new test fails"},
		"has no test":                 {problem: "no regression test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := verifytest.Config(t)
			cfg.Test, cfg.TestOne = []string{"sh", "-c", runner, file}, []string{"sh", "-c", runner, "{file}"}
			base := tree(verifytest.Files(), files{file: zero + pinned})
			proof, err := open(t, cfg, t.TempDir(), nil).Prove(t.Context(), "c1", base, Trial{TestOnly: whole(c.tests), WithFix: whole(c.tests, goodFix)})
			require.NoError(t, err)
			requireVerdict(t, c.problem, proof)
			assert.Equal(t, c.flagged, joined(proof.ChangedAssertions))
		})
	}
}

func requireVerdict(t *testing.T, problem string, proof report.Proof) {
	t.Helper()
	require.Equal(t, problem == "", proof.Verified, "%v", proof)
	require.Contains(t, proof.Problem.String(), problem, "%v", proof)
	for i, step := range proof.Steps {
		require.Equal(t, proof.Verified || i < len(proof.Steps)-1, step.Passed, "only the last step can fail")
	}
}

func TestTogether(t *testing.T) {
	t.Parallel()
	v := open(t, verifytest.Config(t), t.TempDir(), nil)
	base := tree(verifytest.Files(), files{"tests/test_other.sh": "true"})
	for problem, combined := range map[string]fs.FS{
		"":                        tree(verifytest.Files(), goodFix, files{"tests/test_other.sh": "true", "new/file": ""}),
		"test_zero fails":         tree(verifytest.Files(), files{"tests/test_other.sh": "true", "calc.sh": ""}),
		"test_other does not run": tree(verifytest.Files()),
	} {
		proof, err := v.Together(t.Context(), "c1", base, combined)
		require.NoError(t, err)
		requireVerdict(t, problem, proof)
	}
}

func TestChangedCodeLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	cfg := verifytest.Config(t)
	cfg.Setup = []string{"sh", "-c", "mkdir node_modules; for d in . node_modules /deps /downloads /cache; do echo base >$d/mark; done"}
	dir := t.TempDir()
	v := open(t, cfg, dir, nil)
	base := tree(verifytest.Files(), files{".git/config": "private"})
	const marks = "./mark node_modules/mark /deps/mark /downloads/mark /cache/mark"

	spoiler := shellTrial("for f in "+marks+"; do echo spoilt >$f; done; false", nil)
	proof, err := v.Prove(t.Context(), "c1", base, spoiler)
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(proof.Steps[0].Output.String(), "Read-only file system"))

	proof, err = v.Prove(t.Context(), "c1", base, shellTrial("mkdir -p locked/in; chmod 0 locked; touch node_modules/.cache/f; cat "+marks+"; ls -d .git "+dir+" 2>/dev/null", nil))
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("base\n", 5)+"not ok - test_add", proof.Steps[0].Output.String())
	assert.NoDirExists(t, filepath.Join(dir, "scratch"))
}

func TestOnlySetUpHasTheNetworkAndItsVariables(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	needs(t, "bash")
	cfg := verifytest.Config(t)
	look := fmt.Sprintf(`{ : </dev/tcp/%s; } 2>/dev/null && n=online; echo "[$n $PROXY $OTHER $GIVEN]"`, strings.Replace(listener.Addr().String(), ":", "/", 1))
	cfg.Setup, cfg.Test = []string{"bash", "-c", look + " >seen"}, []string{"bash", "-c", "cat seen; " + look + "; false"}
	cfg.SetupEnv, cfg.Env = []string{"PROXY"}, []string{"GIVEN=given"}
	baseline, err := open(t, cfg, t.TempDir(), files{"PROXY": "proxy", "OTHER": "other"}).Baseline(t.Context(), "c1", tree())
	require.NoError(t, err)
	assert.Equal(t, "[online proxy  given]\n[   given]", baseline.Proof.Steps[1].Output.String())
}

func TestAChangeCannotWriteThroughALink(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	base := tree(verifytest.Files())
	base["link"] = &fstest.MapFile{Data: []byte(outside), Mode: fs.ModeSymlink}
	_, err := open(t, verifytest.Config(t), t.TempDir(), nil).Prove(t.Context(), "c1", base, shellTrial("", files{"link/file": ""}))
	require.ErrorContains(t, err, "escapes")
	assert.NoFileExists(t, filepath.Join(outside, "file"))
}

func TestBaselineIsKeptRedactedAndBounded(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	cfg, dir := verifytest.Config(t), t.TempDir()
	base := tree(verifytest.Files(), files{"tests/" + token + ".sh": "echo " + token + "; false", "tests/skip.sh": "exit 77", "tests/runs.sh": onRun("0")})
	runs := func() int {
		data, err := os.ReadFile(filepath.Join(dir, "cache", "runs"))
		require.NoError(t, err)
		return len(data)
	}
	measure := func(v *Verifier, commit string) report.Baseline {
		baseline, err := v.Baseline(t.Context(), commit, base)
		require.NoError(t, err)
		return baseline
	}
	v := open(t, cfg, dir, nil)
	first := measure(v, "c1")
	assert.Equal(t, []int{2, 1, 1, 2}, []int{first.Passed, first.Skipped, len(first.Proof.AlreadyFailing), runs()})
	assert.Equal(t, first, measure(open(t, cfg, dir, nil), "c1"))
	assert.Equal(t, 2, runs(), "the second answer was kept")
	kept, _ := filepath.Glob(filepath.Join(dir, "commits", "*", recordName))
	stored, err := os.ReadFile(kept[0])
	require.NoError(t, err)
	assert.True(t, json.Valid(stored))
	assert.NotContains(t, string(stored), token)

	for _, commit := range []string{"c2", "c3", "c1", "c4", "c1"} {
		measure(v, commit)
	}
	assert.Equal(t, 8, runs(), "c1 stayed because it was in use")
	kept, _ = filepath.Glob(filepath.Join(dir, "commits", "*"))
	assert.Len(t, kept, maxCommits)

	cfg.Env = []string{"CHANGED=1"}
	v = open(t, cfg, dir, nil)
	v.disk.maxCache = 4
	measure(v, "c1")
	assert.Equal(t, 2, runs(), "a new config measures again, and the full cache was emptied first")
}

func TestABaselineThatCannotBeHad(t *testing.T) {
	t.Parallel()
	cfg := verifytest.Config(t)
	cfg.Test, cfg.Timeout.Duration = []string{"sleep", "20"}, 100*time.Millisecond
	proof, err := open(t, cfg, t.TempDir(), nil).Prove(t.Context(), "c1", tree(), shellTrial("", nil))
	require.NoError(t, err)
	requireVerdict(t, "on the base commit the test suite was stopped at the sandbox's time limit", proof)

	cfg = verifytest.Config(t)
	cfg.Setup = []string{"sh", "-c", "echo no route; false"}
	_, err = open(t, cfg, t.TempDir(), nil).Baseline(t.Context(), "c1", tree())
	assert.Regexp(t, `(?s)set-up failed.*no route`, err)

	cfg.Preset = "go"
	_, err = open(t, cfg, t.TempDir(), files{"PATH": ""}).Baseline(t.Context(), "c1", tree())
	require.ErrorContains(t, err, "needs go on PATH")
}

func TestNewRefuses(t *testing.T) {
	t.Parallel()
	home, state := t.TempDir(), t.TempDir()
	for want, cfg := range map[string]config.Sandbox{
		"unknown sandbox preset":    {Preset: "cobol"},
		"unknown sandbox mechanism": {Mechanism: "none"},
		"not the absolute path":     {ReadOnly: []string{"tools"}},
		home + " holds the home":    {ReadOnly: []string{home}},
		state + " holds the home":   {ReadOnly: []string{state}},
	} {
		_, err := New(cfg, filepath.Join(state, "verify"), func(string) string { return home }, nil)
		require.ErrorContains(t, err, want)
	}
}

func TestALimitThatStopsTheBaseTooBlamesNoChange(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"linter", "test suite"} {
		cfg, shown := verifytest.Config(t), t.TempDir()
		flood := []string{"sh", "-c", "if [ -e flood ] || [ -e " + shown + "/flood ]; then yes; fi"}
		if cfg.ReadOnly, cfg.OutputKiB = []string{shown}, 1; command == "linter" {
			cfg.Lint = flood
		} else {
			cfg.Test = flood
		}
		v, base := open(t, cfg, t.TempDir(), nil), tree(verifytest.Files())
		proof, err := v.Together(t.Context(), "c1", base, tree(verifytest.Files(), files{"flood": ""}))
		require.NoError(t, err)
		assert.False(t, proof.Verified || proof.BaseFailed(), "the change alone is stopped")

		require.NoError(t, os.WriteFile(filepath.Join(shown, "flood"), nil, 0o644))
		proof, err = v.Together(t.Context(), "c1", base, tree(verifytest.Files(), goodFix))
		require.NoError(t, err)
		assert.True(t, proof.BaseFailed())
		assert.Contains(t, proof.Problem.String(), "on the base commit the "+command+" was stopped")
	}
}
