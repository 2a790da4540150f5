package diagnostics_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var contextNow = time.Date(2026, 12, 21, 12, 0, 0, 0, time.UTC)

func (w *watcher) context(t *testing.T, f finding.Finding) diagnostics.Context {
	return diagnostics.ReadContext(t.Context(), w.settings, f, slices.Collect(maps.Keys(w.verdict.Covered)), w.verdict.Sessions)
}

func (w *watcher) oddities() []diagnostics.Oddity {
	scan, err := diagnostics.Discover(w.settings, slices.Collect(maps.Values(w.saved)))
	require.NoError(w.t, err)
	return scan.Oddities(w.verdict)
}

func watchFile(t *testing.T, name, text string) (*watcher, string) {
	path := filepath.Join(t.TempDir(), name)
	appendTo(t, path, text, contextNow)
	return newWatcher(t, diagnostics.Settings{Paths: []string{path}}).cycle(contextNow), path
}

func textsOf(lines []diagnostics.ContextLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Text.String())
	}
	return texts
}

func TestLinesAroundAFinding(t *testing.T) {
	t.Parallel()
	const log = "INFO started\nWARN pool is nearly empty\nERROR query failed\nINFO recovered\n"
	w, path := watchFile(t, "app.log", log)
	f := w.only(finding.LogError)
	c := w.context(t, f)
	assert.Equal(t, []string{"INFO started", "WARN pool is nearly empty"}, textsOf(c.Before))
	assert.Equal(t, []bool{false, true}, []bool{c.Before[0].Trouble, c.Before[1].Trouble})
	assert.Equal(t, []string{"INFO recovered"}, textsOf(c.After))
	assert.Empty(t, c.Missing)
	assert.Empty(t, diagnostics.ReadContext(t.Context(), w.settings, f, nil, nil).After, "a source that is not given is not opened")

	// The new file has a line at the same offset.
	require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer("query", "other", "started", "STARTED").Replace(log)), 0o600))
	c = w.context(t, f)
	assert.Equal(t, []string{"INFO started", "WARN pool is nearly empty"}, textsOf(c.Before), "those that were stored with it")
	assert.Empty(t, c.After)
	assert.Equal(t, "[further lines of the log (the file was rotated or changed since)]", fmt.Sprint(c.Missing))
}

func TestContextIsBoundedAndMasksKeyBlocks(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("c2hvcnQgbGluZQ42\n", 20)
	key := "-----BEGIN RSA " + "PRIVATE KEY-----\n" + body + "-----END RSA " + "PRIVATE KEY-----\n"
	routine := strings.Repeat("INFO served an order\n", 10_000)
	w, _ := watchFile(t, "app.log", routine+key+"INFO loaded\nERROR query failed\n"+routine)
	c := w.context(t, w.only(finding.LogError))
	assert.Len(t, c.Before, 2000)
	assert.Len(t, c.After, 30)
	assert.NotContains(t, strings.Join(textsOf(c.Before), "\n"), "c2hvcnQ")
	assert.Equal(t, body, w.settings.Redactor.Text(body).String(), "without its first line, the key would not be known")
}

func TestLinesAfterACrashSkipItsTrace(t *testing.T) {
	t.Parallel()
	w, _ := watchFile(t, "app.log", "INFO pricing\nTraceback (most recent call last):\n  File \"cart.py\", line 2, in total\nKeyError: 'price'\nINFO restarted\n")
	assert.Equal(t, []string{"INFO restarted"}, textsOf(w.context(t, w.only(finding.Crash)).After))
}

func TestEveryUnchangedHomeGivesItsContext(t *testing.T) {
	t.Parallel()
	for _, h := range allHomes(t) {
		if len(h.Want) == 0 {
			continue
		}
		w := h.laidOut(t).cycle(h.Now)
		for _, f := range w.findings() {
			c := w.context(t, f)
			assert.Empty(t, c.Missing, "%s in %s", f.Kind, h.name)
			if strings.HasPrefix(string(f.Kind), "session.") {
				assert.NotEmpty(t, c.Steps, "%s in %s", f.Kind, h.name)
			}
		}
	}
}

func TestStructuredCrashIsKnownByItsMessage(t *testing.T) {
	t.Parallel()
	w, _ := watchFile(t, "app.log", `{"level":"error","msg":"unhandled failure","error":"app: a.c:21: f: Assertion `+"`n > 0'"+` failed."}`+"\n"+`{"level":"info","msg":"up"}`+"\n")
	c := w.context(t, slices.Collect(maps.Values(w.findings()))[0])
	assert.Empty(t, c.Missing)
	assert.Len(t, c.After, 1)
}

// failingSession is a Claude Code transcript with three different calls that fail, and then a reply.
func failingSession(minute int) string {
	var text strings.Builder
	n := 0
	record := func(role, message string) {
		parent := "null"
		if n > 0 {
			parent = fmt.Sprintf(`"u%d"`, n)
		}
		n++
		fmt.Fprintf(&text, `{"parentUuid":%s,"isSidechain":false,"cwd":"/w","sessionId":"s1","version":"2.1.0","type":%q,"message":{"role":%[2]q,%s},`+
			`"uuid":"u%d","timestamp":"2026-12-21T10:%02d:%02dZ"}`+"\n", parent, role, message, n, minute, n)
	}
	record("user", `"content":"Deploy it"`)
	for _, step := range []string{"build", "push", "roll"} {
		record("assistant", fmt.Sprintf(`"id":"m%s","stop_reason":"tool_use","content":[{"type":"tool_use","id":%[1]q,"name":"Bash","input":{"command":"make %[1]s"}}]`, step))
		record("user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":%q,"is_error":true,"content":"cannot %[1]s"}]`, step))
	}
	record("assistant", `"id":"m9","stop_reason":"end_turn","content":[{"type":"text","text":"All done."}]`)
	return text.String()
}

func TestOddEndingAndItsSteps(t *testing.T) {
	t.Parallel()
	w, path := watchFile(t, "s1.jsonl", failingSession(0))
	require.Empty(t, w.findings())
	oddities := w.oddities()
	require.Len(t, oddities, 1)
	assert.Equal(t, "Session stopped with 3 of its 3 calls failed", oddities[0].Title.String())
	assert.Empty(t, w.cycle(contextNow.Add(48*time.Hour)).oddities(), "an old ending")

	c := w.context(t, oddities[0].Finding)
	assert.Equal(t, "2.1.0", c.Session.Version.String())
	assert.Equal(t, []string{"call started: make roll", "call failed: cannot roll", "reply: All done."}, textsOf(c.Steps[5:]))

	require.NoError(t, os.WriteFile(path, []byte(failingSession(1)), 0o600))
	c = w.context(t, oddities[0].Finding)
	assert.Empty(t, c.Steps)
	assert.Equal(t, "[the session's steps (the file was rotated or changed since)]", fmt.Sprint(c.Missing))
}

func TestOnlyWarningsNeverSeenBeforeAreOdd(t *testing.T) {
	t.Parallel()
	w, path := watchFile(t, "app.log", "WARN slow query took 5ms\nWARN user ada has no avatar\n")
	assert.Empty(t, w.oddities())
	appendTo(t, path, "WARN slow query took 90ms\nWARN user bob has no avatar\nINFO brand new\nWARN disk nearly full\n", contextNow)
	oddities := w.cycle(contextNow).oddities()
	require.Len(t, oddities, 1)
	assert.Equal(t, finding.ID(finding.ModelObservation, "warning", "disk nearly full"), oddities[0].ID)
	assert.Empty(t, w.cycle(contextNow.Add(72*time.Hour)).oddities())
}

func TestLogsAreSearchedRoundAFaultsTime(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for minute := -20_000; minute < 20_000; minute++ {
		fmt.Fprintf(&log, "%s INFO tick %d of the clock\n", contextNow.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), minute)
		if minute == -3 {
			log.WriteString("2026-12-21T11:57:30Z WARN login with password=swordfish\n")
		}
	}
	w, path := watchFile(t, "db.log", log.String())
	logs := diagnostics.LogFiles(w.settings, slices.Collect(maps.Values(w.saved)))
	require.Equal(t, []string{path}, logs)
	search := func(text string) diagnostics.Matches {
		return diagnostics.SearchLogs(t.Context(), w.settings, finding.Evidence{Time: contextNow}, logs, text)
	}
	ticks := search("TICK")
	assert.Equal(t, 6*60+3, ticks.Count)
	require.Len(t, ticks.Lines, 200)
	assert.Contains(t, ticks.Lines[199].Text.String(), "tick 2 of")
	assert.Equal(t, []string{"2026-12-21T11:57:30Z WARN login with password=[redacted:secret]"}, textsOf(search("").Lines))
	assert.Zero(t, search("swordfish").Count, "a masked value cannot be guessed at")
}
