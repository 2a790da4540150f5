package diagnostics_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// lineByLine runs a cycle after each line of a log, and checks that one pass finds the same.
func lineByLine(t *testing.T, log string, settings ...diagnostics.Log) *watcher {
	path := filepath.Join(t.TempDir(), "app.log")
	w := newWatcher(t, diagnostics.Settings{Paths: []string{path}, Logs: settings})
	for line := range strings.Lines(log) {
		appendTo(t, path, line, noon)
		w.cycle(noon)
	}
	assert.Equal(t, summarise(newWatcher(t, w.settings).cycle(noon).findings()), summarise(w.findings()))
	return w
}

func TestErrorLines(t *testing.T) {
	t.Parallel()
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

func TestEvidenceIsTheFirstAndLastLinesWithWhatLedUpToThem(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for order := range 50 {
		fmt.Fprintf(&log, "2026-12-21T10:%02d:00Z INFO order %d password=hunter2\n2026-12-21T10:%02d:01Z ERROR order %d failed\n", order, order, order, order)
	}
	path := filepath.Join(t.TempDir(), "app.log")
	appendTo(t, path, log.String(), noon)
	f := newWatcher(t, diagnostics.Settings{Paths: []string{path}}).cycle(noon).only(finding.LogError)

	assert.EqualValues(t, 50, f.Count)
	assert.Equal(t, []finding.Hour{{Start: noon.Add(-2 * time.Hour), Count: 50}}, f.Hours)
	assert.EqualValues(t, 2, f.Evidence[0].Line)
	assert.EqualValues(t, 100, f.Evidence[len(f.Evidence)-1].Line)
	require.Len(t, f.Evidence[2].Before, 3)
	assert.Contains(t, f.Evidence[2].Before[2].String(), "INFO order 2 password=[redacted")
}

func TestAWideningTemplateTakesItsFindingsAlong(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for user := range strings.FieldsSeq("root admin oracle guest postgres ubuntu deploy backup jenkins nagios") {
		fmt.Fprintf(&log, "2026-12-21T10:00:00Z ERROR login refused for user %s from the public gateway\n", user)
	}
	f := lineByLine(t, log.String()).only(finding.LogError)
	assert.EqualValues(t, 10, f.Count)
	assert.Equal(t, "login refused for user <*> from the public gateway", f.Title.String())
}

func TestACrashTakesTheErrorLineThatIntroducesIt(t *testing.T) {
	t.Parallel()
	w := lineByLine(t, strings.Repeat(`2026-12-21 10:00:00,000 ERROR payment 7 was declined
2026-12-21 10:00:01,000 ERROR Exception on /cart [GET]
Traceback (most recent call last):
  File "/srv/shop/cart.py", line 41, in total
    return price / count
ZeroDivisionError: division by zero
`, 2))
	assert.Equal(t, counts{finding.Crash: 2, finding.LogError: 2}, w.counts())
	assert.Equal(t, "payment <*> was declined", w.only(finding.LogError).Title.String())
}

func TestACrashTakesItsOwnErrorLinesAndNoOthers(t *testing.T) {
	t.Parallel()
	const (
		lead = "2026-12-21 10:00:01 ERROR could not serve the cart\n"
		node = "Error: boom\n    at total (/srv/shop/cart.js:4:9)\n"
		java = "java.lang.IllegalStateException: boom\n\tat shop.Cart.total(Cart.java:4)\n"
	)
	for name, c := range map[string]struct {
		log  string
		want counts
	}{
		"node":           {lead + node, counts{finding.Crash: 1}},
		"two errors":     {errorLine + lead + node, counts{finding.Crash: 1, finding.LogError: 1}},
		"no levels":      {"could not serve the cart\njava.io.IOException: write failed\nand the retry failed\n\tat shop.Cart.total(Cart.java:4)\n", counts{finding.Crash: 1}},
		"its own header": {lead + "2026-12-21 10:00:01 ERROR " + java, counts{finding.Crash: 1, finding.LogError: 1}},
		"uncaught":       {lead + "/srv/shop/cart.js:4\n  throw e\n  ^\n\n" + node, counts{finding.Crash: 1, finding.LogError: 1}},
		"panic":          {lead + "panic: boom\n\ngoroutine 1 [running]:\nmain.total()\n\t/srv/shop/cart.go:4 +0x1d\n", counts{finding.Crash: 1, finding.LogError: 1}},
		"no trace":       {lead + "Error: boom\n2026-12-21 10:00:02 INFO served\n", counts{finding.LogError: 2}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, lineByLine(t, c.log).counts()) })
	}
}

func TestAWidenedTitleKeepsItsProgram(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for name := range strings.FieldsSeq("fig kiwi lime pear plum") {
		fmt.Fprintf(&log, "Dec 21 10:00:00 web1 mailer[7]: delivery to the %s queue failed\n", name)
	}
	path := filepath.Join(t.TempDir(), "app.log")
	appendTo(t, path, log.String(), noon)
	scan, err := diagnostics.Discover(newWatcher(t, diagnostics.Settings{Paths: []string{path}, Now: noon}).settings, nil)
	require.NoError(t, err)
	var titles []string
	_, err = scan.Fold(t.Context(), func(batches []diagnostics.Batch) error {
		for _, batch := range batches {
			for _, rename := range batch.Renames {
				titles = append(titles, rename.Title.String())
			}
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]string{"mailer: delivery to the <*> queue failed"}, 4), titles)
}

func TestADeadUpstreamIsOneFindingOnAllRoutes(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for _, request := range []string{"GET /cart", "POST /cart", "GET /users/7"} {
		fmt.Fprintf(&log, "10.0.0.1 - - [21/Dec/2026:10:00:00 +0000] \"%s HTTP/1.1\" 502 157\n", request)
	}
	f := lineByLine(t, log.String()).only(finding.LogError)
	assert.EqualValues(t, 3, f.Count)
	assert.Equal(t, "requests were answered with status 502 Bad Gateway", f.Title.String())
}

func TestALineThatStandsForRepeatsCountsAsThem(t *testing.T) {
	t.Parallel()
	w := lineByLine(t, `Dec 21 10:00:00 web1 backup[7]: upload 4 failed
Dec 21 10:00:05 web1 backup[7]: message repeated 5 times: [ upload 4 failed]
Dec 21 10:00:09 web1 backup[7]: upload 5 failed
`)
	assert.EqualValues(t, 7, w.only(finding.LogError).Count)
}

func TestRulesAndIgnoreLists(t *testing.T) {
	t.Parallel()
	w := lineByLine(t, errorLine+`2026-12-21T10:00:01Z ERROR favicon.ico is missing
2026-12-21T10:00:02Z INFO disk at 97%
2026-12-21T10:00:03Z ERROR disk at 99%
`,
		diagnostics.Log{Ignore: []*regexp.Regexp{regexp.MustCompile("favicon")}},
		diagnostics.Log{Match: "other.log", Ignore: []*regexp.Regexp{regexp.MustCompile("payment")}},
		diagnostics.Log{Match: "app.*", Rules: []diagnostics.Rule{
			{Name: "Disk nearly full", Match: regexp.MustCompile(`disk at 9\d`), Severity: finding.Critical, Remedy: "Free some space."},
		}})
	assert.Equal(t, counts{finding.LogError: 1, finding.LogRule: 2}, w.counts())
	f := w.only(finding.LogRule)
	assert.Equal(t, []string{"Disk nearly full", "Free some space.", "critical"}, []string{f.Title.String(), f.Remedy.String(), f.Severity.String()})
}

func TestAHomeMadeFormatInItsOwnZone(t *testing.T) {
	t.Parallel()
	pattern, err := diagnostics.CompileLogPattern(`^(?P<message>.*) ~ (?P<level>\w+) ~ (?P<time>.*)$`, "02.01.06 15h04")
	require.NoError(t, err)
	w := lineByLine(t, "pump stalled ~ error ~ 21.12.26 11h30\npump failed over ~ info ~ 21.12.26 11h31\n",
		diagnostics.Log{Pattern: pattern, Zone: time.FixedZone("", 2*3600)})
	f := w.only(finding.LogError)
	assert.Equal(t, "pump stalled", f.Title.String())
	assert.Equal(t, noon.Add(-150*time.Minute), f.LastSeen)
}

func TestALogWithNoLevelsSaysThatTheyWereInferred(t *testing.T) {
	t.Parallel()
	w := lineByLine(t, "Dec 21 10:00:00 web1 backup[7]: started\nDec 21 10:00:05 web1 backup[7]: upload failed\n")
	assert.Equal(t, "backup: upload failed", w.only(finding.LogError).Title.String())
	assert.Contains(t, fmt.Sprint(w.cycle(noon).readings[0].Notes), "inferred")
}

func TestWhatIsNotTakenInIsCounted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ log, reason string }{
		"an only line with no end": {strings.TrimSpace(errorLine), "no line end"},
		"a last line with no end":  {errorLine + "2026", "no line end"},
	} {
		path := filepath.Join(t.TempDir(), "app.log")
		appendTo(t, path, c.log, noon)
		w := newWatcher(t, diagnostics.Settings{Paths: []string{path}})
		for range 2 {
			assert.Contains(t, fmt.Sprint(w.cycle(noon).readings[0].Skipped), c.reason, name)
		}
		assert.NotContains(t, fmt.Sprint(w.cycle(noon.Add(time.Hour)).readings[0].Skipped), "no line end", name)
	}
}
