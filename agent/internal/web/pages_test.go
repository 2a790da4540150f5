package web

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/report"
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
		assert.NotRegexp(t, `<script>|<img|<a href="/planted| style=|ZgotmplZ`, got.body, path)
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

func TestASavedReportLinksToWhatIsStillKnown(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	page := s.get("/reports/" + s.Now.Format(time.RFC3339)).body
	for _, kind := range []string{"crash", "session.died"} {
		assert.Contains(t, page, `<a href="/findings/`+s.findingWith(kind).ID+`">`)
	}
	assert.Equal(t, "snagwatch show 0badc0de", withLinks("snagwatch show 0badc0de", s.rep))
}

func TestSourcesNamesTheFileThatIsThere(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, strings.Repeat(logLine(0, "INFO all is well"), 100))
	require.NoError(t, errors.Join(err, w.Close()))
	s.log("cut.log.gz", packed.String()[:packed.Len()-10])
	s.scan()
	assert.Regexp(t, `(?s)cut\.log\.gz</span>.*cut short`, s.get("/sources").body)
}

func TestAnUnchangedPageIsNotDrawnAgain(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	p := s.person()
	again := func(version string) int { return s.ask("/", nil, "Cookie", p.cookie, "If-None-Match", version).status }
	var version string
	require.Eventually(t, func() bool { // a minute may end between the two
		version = html.UnescapeString(regexp.MustCompile(`data-version="([^"]+)"`).FindStringSubmatch(p.open("/"))[1])
		return again(version) == http.StatusNotModified
	}, time.Minute, time.Millisecond)
	s.log("app.log", logLine(0, "ERROR the till is jammed"))
	s.scan()
	assert.Equal(t, http.StatusOK, again(version))
}

func TestAModelsExplanationIsShownAsText(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	s.log("app.log", logLine(0, "ERROR the till is jammed"))
	answer, err := json.Marshal(map[string]any{
		"cause": "A coin is stuck in the drawer <b>again</b>.", "next_step": "Open the drawer.", "confidence": "medium", "harmless": false,
		"quotes": []map[string]string{{"evidence": "e1", "text": "the till is jammed"}},
	})
	require.NoError(t, err)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, answer)
	}))
	defer model.Close()
	cfg := config.Default()
	cfg.Choose(config.Flags("scripted", "", model.URL+"/v1"))
	explainer := explain.New(cfg.Model, "", s.state.Redactor, s.state.Ledger)
	defer explainer.Close()
	s.model = &cycle.Model{Explainer: explainer}
	s.scan()

	require.Empty(t, s.rep.Model.Error.String())
	page := s.get("/findings/" + s.findingWith("jammed").ID).body
	assert.Regexp(t, `(?s)by the model scripted, with medium confidence.*A coin is stuck in the drawer.*Open the drawer.*<blockquote>.*e1.*the till is jammed`, page)
	assert.NotContains(t, page, "<b>again")
	assert.Equal(t, 1, s.count("q=coin"))
}
