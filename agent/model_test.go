package agent_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const cyclesADay = 144

var (
	dayStart = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ownLine  = regexp.MustCompile(`(?m)^e1( \(.*?\))?: (.*)$`)
)

// modelled is a fixture whose model is as costly as a sound one can be: it always asks to search the logs, and makes an
// observation in every review. It also finds everything harmless.
type modelled struct {
	*fixture
	mu   sync.Mutex
	sent []string
}

func newModelled(t *testing.T, settings ...string) *modelled {
	m := &modelled{fixture: newFixture(t)}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.Now = dayStart
	m.configure(append(settings, `sources.paths = ["*.log"]`, `model.name = "m"`, fmt.Sprintf("model.url = %q", server.URL))...)
	return m
}

func (m *modelled) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	user := gjson.GetBytes(body, "messages.1.content").String()
	m.mu.Lock()
	m.sent = append(m.sent, user)
	m.mu.Unlock()
	quote := fmt.Sprintf(`{"evidence":"e1","text":%q}`, ownLine.FindStringSubmatch(user)[2])
	const prose = `"cause":"c","next_step":"n","confidence":"low"`
	answer := fmt.Sprintf(`{"observations":[{"quote":%s,%s}]}`, quote, prose)
	if gjson.GetBytes(body, "response_format.json_schema.schema.properties.look_up").Exists() {
		answer = fmt.Sprintf(`{"quotes":[%s],%s,"harmless":true,"look_up":[{"kind":"logs","text":"the"}]}`, quote, prose)
	}
	content, _ := json.Marshal(answer)
	_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%s}}]}`, content)
}

func (m *modelled) prompts() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sent
}

// write appends lines that bear the cycle's time, and dates the file by it.
func (m *modelled) write(name string, lines ...string) {
	var text strings.Builder
	for _, line := range lines {
		m.lines++
		fmt.Fprintf(&text, "%s.%06dZ %s\n", m.Now.Format("2006-01-02T15:04:05"), m.lines, line)
	}
	m.append(name, text.String())
	require.NoError(m.t, os.Chtimes(m.path(name), m.Now, m.Now))
}

func (m *modelled) routine(name string, cycle int) {
	for word := range strings.FieldsSeq("cache queue index session ledger mailer search billing") {
		m.write(name, "INFO refreshed the "+word)
	}
	m.write(name, fmt.Sprintf("WARN slow query took %dms", 200+cycle), fmt.Sprintf("WARN retrying upload to 10.0.0.%d", cycle),
		fmt.Sprintf("WARN user %s has no avatar", strings.Fields("ada bob cyd dan eve")[cycle%5]))
}

// next runs a cycle, and moves the time on to the following one.
func (m *modelled) next() *report.Report {
	rep := m.scan()
	require.Empty(m.t, rep.Model.Error.String())
	m.Now = m.Now.Add(10 * time.Minute)
	return rep
}

func TestHealthyDayMakesNoCall(t *testing.T) {
	t.Parallel()
	m := newModelled(t)
	cycles := cyclesADay
	if !testenv.Thorough() {
		cycles /= 6
	}
	for cycle := range cycles {
		m.routine("app.log", cycle)
		require.Empty(t, m.next().Findings)
	}
	assert.Empty(t, m.prompts())
}

// The faults begin hours apart, so that no two share a prompt, and new warnings come all day.
func TestDayWithFiveFaultsMakesAtMostTwelveCalls(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it runs a day of cycles")
	m := newModelled(t)
	faults := []string{"disk is full", "mail bounced", "payment gateway timed out", "cannot parse the invoice", "lost the replica lock"}
	warnings := strings.Fields("certificate clock quota swap lease pool")
	escalated, calls := map[string]bool{}, 0
	var last *report.Report
	for cycle := range cyclesADay {
		m.routine("app.log", cycle)
		for i, fault := range faults {
			if cycle > 6*i {
				m.write("app.log", "ERROR "+fault)
			}
		}
		if cycle%24 == 23 {
			m.write("app.log", "WARN "+warnings[cycle/24]+" trouble")
		}
		last = m.next()
		calls += last.Model.Calls
		for _, f := range last.Findings {
			if f.Status == report.Escalating {
				escalated[f.ID] = true
			}
		}
	}
	t.Logf("%d calls", calls)
	assert.LessOrEqual(t, calls, 12)
	assert.Len(t, m.prompts(), calls)
	assert.Len(t, escalated, len(faults))
	kinds := map[finding.Kind]int{}
	for _, f := range last.Findings {
		kinds[f.Kind]++
		assert.NotNil(t, f.Analysis, f.Title)
	}
	assert.Equal(t, map[finding.Kind]int{finding.LogError: len(faults), finding.ModelObservation: 2}, kinds)
}

func TestIncidentIsOneConversationWithoutPrivateSources(t *testing.T) {
	m := newModelled(t, `sources.private = ["hr.log"]`)
	m.write("db.log", "INFO raised the cache size", "ERROR out of memory")
	m.Now = m.Now.Add(time.Second)
	m.write("api.log", "ERROR connection refused")
	m.write("hr.log", "INFO opened the salaries", "ERROR salaries unreadable")
	analyses := map[string]*report.Analysis{}
	ids := map[string]string{}
	for _, f := range m.next().Findings {
		analyses[f.Title.String()], ids[f.Title.String()] = f.Analysis, f.ID
		assert.Equal(t, finding.Warning, f.Severity, "an opinion downgrades nothing")
	}
	require.Len(t, m.prompts(), 2, "the second answers its search")
	assert.Contains(t, m.prompts()[1], "1 lines match in 2 logs")
	assert.Regexp(t, `(?s)e1: ERROR out of memory.*\(\+1s\): ERROR connection refused.*raised the cache size`, m.prompts()[0])
	assert.NotContains(t, strings.Join(m.prompts(), ""), "salaries")
	assert.Nil(t, analyses["salaries unreadable"])
	assert.True(t, analyses["out of memory"].Harmless)
	assert.Equal(t, "e1", analyses["out of memory"].Quotes[0].Evidence)
	assert.Equal(t, "e1 of "+ids["out of memory"][:8], analyses["connection refused"].Quotes[0].Evidence)
}

func TestObservation(t *testing.T) {
	m := newModelled(t, `sources.private = ["hr.log"]`)
	m.write("app.log", "WARN old news")
	m.write("hr.log", "INFO started")
	assert.Zero(t, m.next().Model.Calls, "first sight is the baseline")

	m.write("app.log", "WARN old news", "WARN certificate expires in 3 days", "WARN certificate expires in 2 days")
	m.write("hr.log", "WARN salaries are late")
	rep := m.next()
	require.Len(t, rep.Findings, 1)
	f := rep.Findings[0]
	assert.Equal(t, []any{finding.ModelObservation, finding.Info, int64(2)}, []any{f.Kind, f.Severity, f.Count})
	assert.Equal(t, "New warning: certificate expires in <*>", f.Title.String())
	assert.Equal(t, "WARN certificate expires in 3 days", f.Analysis.Quotes[0].Text.String())
	assert.Len(t, m.next().Findings, 1)
	require.Len(t, m.prompts(), 1, "an observation is not itself explained")
	assert.NotRegexp(t, "old news|salaries", m.prompts()[0])

	m.configure(`sources.paths = ["*.log"]`, `sources.exclude = ["app.log"]`)
	assert.Empty(t, m.next().Findings)
}

// fetch has the fix lane make its clone, as it does for any preview.
func (m *modelled) fetch(repository string) {
	cfg := config.Default()
	cfg.Fix.Repository, cfg.Model.Name = repository, "m"
	r, err := cfg.Redactor(m.Getenv)
	require.NoError(m.t, err)
	st, err := state.Open(m.t.Context(), m.StateDir, r)
	require.NoError(m.t, err)
	defer st.Close()
	lane, err := fix.Open(m.t.Context(), fix.Options{Config: cfg, StateDir: m.StateDir, State: st, Getenv: m.Getenv, Log: m.Log})
	require.NoError(m.t, err)
	defer lane.Close()
	crash := ledger.Record{SourceTotals: make([]ledger.SourceTotal, 1)}
	crash.ID, crash.Kind = finding.ID(finding.Crash), finding.Crash
	_, err = lane.Preview(m.t.Context(), privacy.New(nil, nil).Findings([]ledger.Record{crash}, nil), false)
	require.NoError(m.t, err)
}

func TestPromptHasTheSourceThatTheLaneFetched(t *testing.T) {
	folder := t.TempDir()
	repo, err := git.PlainInit(folder, false)
	require.NoError(t, err)
	tree, err := repo.Worktree()
	require.NoError(t, err)
	for _, c := range [][3]string{
		{"Start", "cart.py", "def total(cart):\n    return cart.get('price')\n"},
		{"Look prices up directly", "cart.py", "def total(cart):\n    return cart['price']\n"},
		{"Write a readme", "README", "Shop\n"},
	} {
		require.NoError(t, os.WriteFile(folder+"/"+c[1], []byte(c[2]), 0o600))
		_, err = tree.Add(c[1])
		require.NoError(t, err)
		_, err = tree.Commit(c[0], &git.CommitOptions{Author: &object.Signature{Name: "Ada", When: dayStart}})
		require.NoError(t, err)
	}
	m := newModelled(t, fmt.Sprintf("fix.repository = %q", folder), "fix.daily_proposals = 0")
	m.fetch(folder)
	m.append("app.log", "Traceback (most recent call last):\n  File \"/srv/shop/cart.py\", line 2, in total\nKeyError: 'price'\nrestarting\n")
	m.next()
	require.NotEmpty(t, m.prompts())
	assert.Contains(t, m.prompts()[0], "return cart['price']  <-- line 2")
	assert.Contains(t, m.prompts()[0], "Look prices up directly")
	assert.NotRegexp(t, "readme|Ada", m.prompts()[0])
}
