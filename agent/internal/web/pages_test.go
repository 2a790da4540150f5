package web

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestAnEmptyPageSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	for path, want := range map[string]string{
		"/": "snagwatch scan", "/findings": "snagwatch scan", "/sessions": "agents = true", "/fixes": "fix propose", "/reports": "snagwatch watch", "/sources": "[sources]",
	} {
		assert.Contains(t, s.get(path).body, want, path)
	}
	for _, path := range []string{"/nothing", "/findings/ab", "/fixes/ab", "/sessions/..%2Ftoken/checkpoint", "/reports/..%2Ftoken", "/reports/2020-01-01T00:00:00Z"} {
		assert.Equal(t, http.StatusNotFound, s.get(path).status, path)
	}
}

func TestEveryPageIsDrawnAndEscaped(t *testing.T) {
	t.Parallel()
	s := demoSite(t, hostile)
	views := s.views(s.propose(hostile, true))
	views["file"] = "/report.html"
	for _, f := range s.rep.Findings {
		views[f.ID] = "/findings/" + f.ID
	}
	for _, session := range s.rep.Sessions {
		views[session.ID] = "/sessions/" + session.ID
	}
	for _, path := range views {
		got := s.get(path)
		assert.Equal(t, http.StatusOK, got.status, "%s: %.300s", path, got.body)
		assert.NotRegexp(t, `<script|<img|<a href="/planted| style=|ZgotmplZ`, got.body, path)
		assert.Equal(t, policy, got.header.Get("Content-Security-Policy"))
	}
	assert.Contains(t, s.get("/").body, "likely first cause")
	assert.NotRegexp(t, `<form|<link|<a [^>]*href="[^#]`, s.get("/report.html").body, "the file stands alone")
}

func TestAChangedLineNeverPassesForAHeader(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []diffLine{
		{"file", "+++ b/q.sql", 0, 0}, {"hunk", "@@ -7,2 +7,2 @@", 0, 0}, {"same", " a", 7, 7}, {"del", "--- note", 8, 0}, {"add", "+++ b", 0, 8},
		{"file", "--- /dev/null", 0, 0}, {"hunk", "@@ -0,0 +1 @@", 0, 0}, {"add", "+c", 0, 1},
	}, diffLines("+++ b/q.sql\n@@ -7,2 +7,2 @@\n a\n--- note\n+++ b\n--- /dev/null\n@@ -0,0 +1 @@\n+c\n"))
}

func TestAChartDrawsOrCountsEveryOccurrence(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 1, 12, 30, 0, 0, time.UTC)
	for hoursAgo, want := range map[time.Duration]struct {
		unit    string
		outside int64
	}{23: {"hour", 0}, 24: {"6 hours", 0}, 200: {"day", 0}, 2000: {"day", 1}} {
		hour := now.Truncate(time.Hour)
		f := report.Finding{Finding: finding.Finding{Count: 5001, Hours: []finding.Hour{{Start: hour.Add(-hoursAgo * time.Hour), Count: 1}, {Start: hour, Count: 5000}}}}
		c := windowOf([]report.Finding{f}, now).chart(f)
		assert.Equal(t, want.unit, c.Unit)
		assert.Equal(t, want.outside, c.Outside)
		assert.Len(t, c.Bars, 2-int(want.outside))
		assert.GreaterOrEqual(t, c.Bars[0].Height, leastHeight)
	}
}

func TestASessionsPageSaysWhatItAsks(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	var records strings.Builder
	for i, event := range [][2]string{
		{"session.start", `{"sessionId":"s","version":1,"producer":"copilot-agent"}`},
		{"user.message", `{"content":"Ship it"}`}, {"assistant.message", `{"content":"Done. Shall I push?"}`}, {"assistant.turn_end", `{}`},
	} {
		fmt.Fprintf(&records, `{"type":%q,"data":%s,"id":"e%d","timestamp":%q}`+"\n", event[0], event[1], i, time.Now().Format(time.RFC3339))
	}
	path := filepath.Join(t.TempDir(), "events.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(records.String()), 0o600))
	rep, err := cycle.Cycle{
		State: s.state, Timeout: time.Minute, Log: s.Log,
		Settings: diagnostics.Settings{Redactor: s.state.Redactor, Paths: []string{path}, Now: time.Now()},
	}.Run(t.Context())
	require.NoError(t, err)
	require.Len(t, rep.Sessions, 1)
	assert.Contains(t, s.get("/sessions/"+rep.Sessions[0].ID).body, "It asks you: Shall I push?")
}
