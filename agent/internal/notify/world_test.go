package notify

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const hookPath = "/hooks/open-sesame"

type request struct {
	*http.Request
	body string
}

// world is a state folder, a server and a clock. Each cycle opens the state anew, as a restarted process would.
type world struct {
	t        *testing.T
	dir      string
	now      time.Time
	redactor *redact.Redactor
	entry    config.Notify
	env      map[string]string
	system   system
	agenda   Agenda
	// news, findings, fixes and sessions are added to what every cycle reads, and private names the private sources.
	news     News
	findings []ledger.Record
	fixes    []report.Fix
	sessions []finding.Session
	private  []string

	mu       sync.Mutex
	answer   http.HandlerFunc
	requests []request
}

func newWorld(t *testing.T, kind string) *world {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	w := &world{t: t, dir: t.TempDir(), now: time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC), redactor: r}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.env = map[string]string{"URL": server.URL + hookPath, "KEY": base64.StdEncoding.EncodeToString([]byte(strings.Repeat("key", 10)))}
	w.entry = config.Notify{Type: kind, URLEnv: "URL", SecretEnv: "KEY"}
	w.system.popUp = func(string, string) error { panic("no pop-up was expected") }
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	w.requests = append(w.requests, request{r, string(body)})
	answer := w.answer
	w.mu.Unlock()
	if answer != nil {
		answer(out, r)
	}
}

func (w *world) answers(answer http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answer = answer
}

func status(code int, retryAfter string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Retry-After", retryAfter)
		out.WriteHeader(code)
	}
}

// take returns the requests since it was last called.
func (w *world) take() (got []request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	got, w.requests = w.requests, nil
	return got
}

func (w *world) getenv(name string) string { return w.env[name] }

func (w *world) text(s string) redact.Text { return w.redactor.Text(s) }

func idOf(title string) string { return finding.ID(finding.LogError, title) }

func (w *world) sourceTotal(title string, severity finding.Severity, s ledger.State) ledger.SourceTotal {
	return ledger.SourceTotal{Source: ledger.IDOf("app.log"), State: s, Finding: finding.Finding{
		ID: idOf(title), Kind: finding.LogError, Severity: severity, Title: w.text(title), Count: 1, Remedy: redact.Const("Look into it."),
		Evidence: []finding.Evidence{{Path: redact.Const("/var/log/app.log")}},
	}}
}

func (w *world) with(use func(*state.State)) {
	st, err := state.Open(w.t.Context(), w.dir, w.redactor)
	require.NoError(w.t, err)
	defer st.Close()
	use(st)
}

func (w *world) publish(sourceTotals ...ledger.SourceTotal) {
	w.with(func(st *state.State) { require.NoError(w.t, st.Ledger.Publish(w.t.Context(), w.now, sourceTotals)) })
}

func (w *world) raise(title string, severity finding.Severity) {
	w.publish(w.sourceTotal(title, severity, ledger.Live))
}

func (w *world) end(title string) { w.publish(w.sourceTotal(title, finding.Warning, ledger.Ended)) }

func (w *world) mute(title string) { w.order(decide.Order{IDs: []string{idOf(title)}, Now: w.now}) }

func (w *world) muteRule(rule ledger.Rule) {
	w.with(func(*state.State) {}) // a folder with no state takes no mute
	w.order(decide.Order{Rule: rule, Now: w.now})
}

func (w *world) order(mute decide.Order) {
	d, err := query.Open(w.t.Context(), w.dir, w.redactor)
	require.NoError(w.t, err)
	defer d.Close()
	_, err = decide.Mute(w.t.Context(), d, mute)
	require.NoError(w.t, err)
}

func command(words string) string { return "snagwatch " + words }

func (w *world) notify() (result report.Notifier) {
	w.with(func(st *state.State) {
		page, err := query.Find(w.t.Context(), st, w.sessions, query.Query{Now: w.now})
		require.NoError(w.t, err)
		news := w.news
		news.At, news.Privacy = cmp.Or(news.At, w.now), privacy.New(w.private, w.sessions)
		news.Muted, news.Judged = page.MutesIn, map[string]bool{}
		for _, s := range w.sessions {
			news.Judged[s.ID] = true
		}
		page.Findings = append(page.Findings, w.findings...)
		news.Findings = page.Shareable(news.Privacy)
		news.Fixes, news.Sessions = privacy.FixesFor(news.Findings, w.fixes), news.Privacy.Sessions(w.sessions, nil)
		n := Notifiers{
			Entries: []config.Notify{w.entry}, Ledger: st.Ledger, Redactor: w.redactor, Getenv: w.getenv, system: w.system,
			Command: command, Now: func() time.Time { return w.now }, Log: slog.New(slog.DiscardHandler), Agenda: &w.agenda,
		}
		result = n.Notify(w.t.Context(), news)[0]
	})
	return result
}

// after runs a cycle some time later, and returns the webhooks that it sent.
func (w *world) after(wait time.Duration) (sent []payloadData) {
	w.now = w.now.Add(wait)
	w.notify()
	for _, r := range w.take() {
		var p payload
		require.NoError(w.t, json.Unmarshal([]byte(r.body), &p))
		sent = append(sent, p.Data)
	}
	return sent
}

func (w *world) oneAfter(wait time.Duration) payloadData {
	w.t.Helper()
	sent := w.after(wait)
	require.Len(w.t, sent, 1)
	return sent[0]
}
