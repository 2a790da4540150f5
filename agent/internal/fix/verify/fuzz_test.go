package verify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/sandbox"
)

func FuzzResults(f *testing.F) {
	for _, output := range []string{
		`{"Action":"run","Package":"p","Test":"TestA"}` + "\n" + `{"Action":"pass","Package":"p","Test":"TestA"}`, "--- FAIL: TestA (0.0s)",
		"a.py::test_a PASSED\nFAILED a.py::test_b - no", "ok 1 - a # SKIP\nnot ok 2 - a.js", "\x1b[32m✔ a (1ms)\n✖ failing tests:\n✖ b",
		"test_a (m.C) ... ok\nERROR: setUp (m.C)",
	} {
		f.Add(output, true)
		f.Add(output, false)
	}
	f.Fuzz(func(t *testing.T, output string, fails bool) {
		r := run{Result: sandbox.Result{Output: []byte(output)}}
		if fails {
			r.ExitCode = 1
		}
		got := parseResults(r)
		require.NotEmpty(t, got.tests)
		require.False(t, got.has(missing))
		require.False(t, fails && got.clean(), "a command that failed counts as clean")

		r.Output = []byte("--- FAIL: TestPlanted (0.0s)\n" + output)
		if !strings.Contains(output, preset.ReportsMark) { // a report takes the place of the console's lines
			require.Equal(t, failed, parseResults(r).tests["TestPlanted"], "later output hides a failure")
		}
		require.Empty(t, newComplaints(countComplaints(r), r), "a linter's complaint is new beside itself")
	})
}
