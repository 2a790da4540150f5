package diagnostics_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// lineByLine runs a cycle after each line of a log, and checks that one pass finds the same.
func lineByLine(t *testing.T, log string) *watcher {
	path := filepath.Join(t.TempDir(), "app.log")
	w := newWatcher(t, diagnostics.Settings{Paths: []string{path}})
	for line := range strings.Lines(log) {
		appendTo(t, path, line, noon)
		w.cycle(noon)
	}
	assert.Equal(t, summarise(newWatcher(t, w.settings).cycle(noon).findings()), summarise(w.findings()))
	return w
}

func TestErrorLines(t *testing.T) {
	w := lineByLine(t, `2026-12-21T10:00:00Z ERROR payment 7 was declined
2026-12-21 10:00:01,500 [error] payment 81 was declined
2026-12-21T10:00:02Z INFO retrying after error in payment 7
2026-12-21T10:00:03Z WARN no ERROR here either
an error in prose
`)
	f := w.only(finding.LogError)
	assert.EqualValues(t, 2, f.Count)
	assert.Equal(t, "payment <*> was declined", f.Title.String())
}

func TestDotnetCrashesGroupByTheirInnermostCause(t *testing.T) {
	trace := func(function, line string) string {
		return `2026-12-21T10:00:00Z ERROR request failed
Unhandled exception. System.AggregateException: One or more errors occurred.
 ---> System.TimeoutException: no answer for order ` + line + `
   at System.Net.Http.HttpClient.Send(HttpRequestMessage request)
   at Shop.Bank.` + function + `(String id) in /srv/` + line + `/Bank.cs:line ` + line + `
   --- End of inner exception stack trace ---
   at Shop.Program.Main(String[] a) in /srv/Program.cs:line 9
`
	}
	w := lineByLine(t, trace("Notify", "21")+trace("Refund", "40")+trace("Notify", "23")+"2026-12-21T10:00:00Z INFO caught System.IO.IOException: retrying\n")
	seen := map[string]int64{}
	for _, f := range w.findings() {
		seen[f.Title.String()] = f.Count
		assert.Equal(t, finding.Critical, f.Severity)
	}
	assert.Equal(t, map[string]int64{"TimeoutException in Shop.Bank.Notify": 2, "TimeoutException in Shop.Bank.Refund": 1}, seen)
}
