package web

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const hostile = `<script>document.title='owned'</script><img src=/planted><a href="/planted">x</a>`

// site is a real server on loopback, over a scratch state.
type site struct {
	Options
	t      testing.TB
	url    string
	server *server
	// stop ends the server, and opened gets the link that a browser would be started with.
	stop             func()
	opened           chan string
	home, repository string
	state            *state.State
	model            *cycle.Model
	rep              *report.Report
	syncs            atomic.Int32
	off              atomic.Bool
	fleet            atomic.Pointer[config.Fleet]
}

func serve(t testing.TB, home string, now time.Time) *site {
	r, err := redact.New(redact.Options{Homes: []string{home}})
	require.NoError(t, err)
	s, dir := &site{t: t, home: home, opened: make(chan string, 1)}, filepath.Join(home, "state")
	s.Options = Options{StateDir: dir, Reports: reports.Folder(filepath.Join(dir, "reports")), Now: now, Hosts: []string{"proxy.test"}, Log: slog.New(slog.DiscardHandler)}
	s.Getenv = func(name string) string { return map[string]string{config.FleetPasswordEnv: pgtest.Password}[name] }
	s.Setup = func() Setup {
		cfg := config.Default()
		cfg.Fix.Repository = s.repository
		if fleet := s.fleet.Load(); fleet != nil {
			cfg.Fleet = *fleet
		}
		if s.off.Load() {
			return Setup{Config: cfg, Redactor: r}
		}
		return Setup{Config: cfg, Redactor: r, Sync: func() { s.syncs.Add(1) }}
	}
	s.Token, err = EnsureToken(dir)
	require.NoError(t, err)
	s.state, err = state.Open(t.Context(), dir, r)
	require.NoError(t, err)
	l, err := Listen(t.Context(), "0")
	require.NoError(t, err)
	s.url = l.URL()
	done := make(chan error)
	s.Open = func(link string) error {
		s.opened <- link
		return nil
	}
	s.server = newServer(l, s.Options)
	ctx, stop := context.WithCancel(t.Context())
	s.stop = stop
	go func() { done <- s.server.serve(ctx) }()
	t.Cleanup(func() {
		assert.NoError(t, <-done)
		assert.NoError(t, s.state.Close())
	})
	return s
}

func emptySite(t *testing.T) *site { return serve(t, t.TempDir(), time.Time{}) }

// demoSite has scanned the demo's recordings, and a log with these errors.
func demoSite(t testing.TB, errors ...string) *site {
	stage, err := demo.Open(true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, stage.Close()) })
	for i, message := range errors {
		line := fmt.Sprintf("2026-12-18T03:00:00Z ERROR %s\n", message)
		require.NoError(t, os.WriteFile(filepath.Join(stage.Home, "logs", fmt.Sprint("extra", i, ".log")), []byte(line), 0o600))
	}
	cfg, err := config.Load(stage.ConfigFile, func(name string) string {
		return map[string]string{"HOME": stage.Home, "USERPROFILE": stage.Home}[name]
	})
	require.NoError(t, err)
	s := serve(t, stage.Home, stage.Now)
	r := s.state.Redactor
	model := explain.New(cfg.Model, "", r, s.state.Ledger)
	defer model.Close()
	s.rep, err = cycle.Cycle{
		State: s.state, Timeout: time.Minute, Log: s.Log, Model: &cycle.Model{Explainer: model},
		Settings: diagnostics.Settings{Redactor: r, Home: stage.Home, Paths: cfg.Sources.Paths, Private: cfg.Sources.Private, Now: stage.Now, All: true},
	}.Run(t.Context())
	require.NoError(t, err)
	var markdown strings.Builder
	require.NoError(t, render.Markdown(&markdown, view.New(s.rep, s.Render).Report()))
	_, err = s.Reports.Dated(stage.Now, []byte(markdown.String()))
	require.NoError(t, err)
	s.watched(func(w *store.Watch) { w.Began, w.Finished = time.Now(), time.Now() })
	return s
}

func (s *site) watched(change func(*store.Watch)) {
	require.NoError(s.t, s.state.Store.UpdateWatch(s.t.Context(), change))
}

func (s *site) findingWith(words string) report.Finding {
	s.t.Helper()
	for _, f := range s.rep.Findings {
		if strings.Contains(f.Title.String(), words) || string(f.Kind) == words {
			return f
		}
	}
	require.FailNow(s.t, "no finding", words)
	return report.Finding{}
}

// propose records a pending fix of the demo's crash, and returns its hash.
func (s *site) propose(line string, verified bool) string {
	text, f := s.state.Redactor.Text, s.findingWith("crash")
	change := proposal.Change{Fix: []proposal.Edit{{Path: "cart.go", Search: "return total - c.Amount", Replace: line}}}
	made := report.Move{
		Proposal: change.Hash(), State: proposal.Pending, Via: text("snagwatch"),
		Decision: report.Decision{By: text("snagwatch"), At: s.Now},
	}
	_, err := s.state.Ledger.Move(s.t.Context(), made, func(p *proposal.Proposal) error {
		*p = proposal.Proposal{
			Finding: f.ID, Fault: f.Title, Title: text("Treat a missing coupon as no discount"), Why: text("An unknown code gives a nil coupon."),
			Model: text("scripted"), Change: change, Base: strings.Repeat("5e", 20),
			Diff: text("--- a/cart.go\n+++ b/cart.go\n@@ -40,3 +40,3 @@\n func applyDiscount(total int, c *Coupon) int {\n-\treturn total - c.Amount\n+\t" + line + "\n }\n"),
			Proof: report.Proof{Verified: verified, Sandbox: text("bubblewrap"), Steps: []report.Step{
				{Name: text("the new test fails without the fix"), Passed: true, Seconds: 1, Output: text("--- FAIL: TestNoCoupon")},
				{Name: text("the tests pass with it"), Passed: verified, Seconds: 1},
			}},
		}
		return nil
	})
	require.NoError(s.t, err)
	return made.Proposal
}

func (s *site) audit(hash string) []report.Move {
	log, err := s.state.Ledger.Audit(s.t.Context(), hash)
	require.NoError(s.t, err)
	return log
}

type answer struct {
	status int
	header http.Header
	body   string
}

// ask follows no redirect. With a form it posts. Headers are pairs of name and value.
func (s *site) ask(path string, form url.Values, headers ...string) answer {
	s.t.Helper()
	method := http.MethodGet
	if form != nil {
		method, headers = http.MethodPost, append(headers, "Content-Type", "application/x-www-form-urlencoded")
	}
	r, err := http.NewRequestWithContext(context.Background(), method, s.url+path, strings.NewReader(form.Encode()))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	got, err := new(http.Transport).RoundTrip(r)
	require.NoError(s.t, err)
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	require.NoError(s.t, err)
	require.NotContains(s.t, fmt.Sprint(got.Header, string(body)), s.Token)
	return answer{got.StatusCode, got.Header, string(body)}
}

func (s *site) get(path string) answer {
	s.t.Helper()
	return s.ask(path, nil, "Authorization", "Bearer "+s.Token)
}

// signIn returns the cookie, and the CSRF token that a page gives to whoever has it.
func (s *site) signIn() (cookie, csrf string) {
	cookie, _, _ = strings.Cut(s.ask("/login", url.Values{"token": {s.Token}}).header.Get("Set-Cookie"), ";")
	found := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(s.ask("/", nil, "Cookie", cookie).body)
	require.NotNil(s.t, found)
	return cookie, found[1]
}

// person is a browser that runs no script, and is signed in.
type person struct {
	site         *site
	cookie, csrf string
}

func (s *site) person() person {
	cookie, csrf := s.signIn()
	return person{s, cookie, csrf}
}

func (p person) open(path string) string {
	p.site.t.Helper()
	got := p.site.ask(path, nil, "Cookie", p.cookie)
	require.Equal(p.site.t, http.StatusOK, got.status, got.body)
	return got.body
}

// send posts a form from a page, requires that it leads back there, and returns that page.
func (p person) send(from, to string, form url.Values) string {
	p.site.t.Helper()
	maps.Copy(form, url.Values{"csrf": {p.csrf}, "back": {from}, "once": {rand.Text()}})
	require.Equal(p.site.t, from, p.site.ask(to, form, "Cookie", p.cookie, "Origin", p.site.url).header.Get("Location"))
	return p.open(from)
}

// log appends to a file in the site's folder of logs.
func (s *site) log(name, text string) {
	require.NoError(s.t, os.MkdirAll(filepath.Join(s.home, "logs"), 0o700))
	file, err := os.OpenFile(filepath.Join(s.home, "logs", name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	_, err = file.WriteString(text)
	require.NoError(s.t, err)
	require.NoError(s.t, file.Close())
}

// scan runs a cycle over the folder of logs, by the real clock.
func (s *site) scan() {
	var err error
	s.rep, err = cycle.Cycle{
		State: s.state, Timeout: time.Minute, Log: s.Log, Model: s.model,
		Settings: diagnostics.Settings{Redactor: s.state.Redactor, Paths: []string{filepath.Join(s.home, "logs")}, Now: time.Now(), All: true},
	}.Run(s.t.Context())
	require.NoError(s.t, err)
}

// views returns the address of one of each page, by name.
func (s *site) views(hash string) map[string]string {
	session := "/sessions/" + s.findingWith("session.died").Sessions[0]
	return map[string]string{
		"overview": "/", "findings": "/findings", "finding": "/findings/" + s.findingWith("crash").ID, "empty": "/findings?q=zebra",
		"sessions": "/sessions", "session": session, "checkpoint": session + "/checkpoint", "fixes": "/fixes", "fix": "/fixes/" + hash,
		"reports": "/reports", "report": "/reports/" + s.Now.Format(time.RFC3339), "sources": "/sources",
		"digest": "/digest", "muted": "/findings?status=muted",
	}
}
