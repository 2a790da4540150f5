package forge_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const branch = "fix/findings"

var redactor, _ = redact.New(redact.Options{})

func connect(t *testing.T, cfg config.Forge, token string) *forge.Client {
	t.Helper()
	require.NotEmpty(t, cfg.URL, "a test must not reach github.com")
	c, err := forge.New(cfg, token, redactor)
	require.NoError(t, err)
	return c
}

// fix is a verified proposal from an hour ago.
func fix(n int) proposal.Proposal {
	return proposal.Proposal{
		ID: proposal.Change{Fix: []proposal.Edit{{Path: fmt.Sprint(n)}}}.Hash(), Finding: "7f3a9c21d04be8a6513c9e07b2f4d188",
		Fault: redact.Const("nil pointer dereference in applyDiscount"), Evidence: redact.Const("panic: runtime error\n\tcart.go:41"),
		Title: redact.Sprintf("Handle missing coupon %d", n), Why: redact.Const("The lookup returns nil for an unknown code."),
		Model: redact.Const("small-model"), Approver: redact.Const("owner"), Base: strings.Repeat("ab", 20),
		Diff: redact.Sprintf("--- a/cart.go\n+++ b/cart.go\n@@ -1 +1 @@\n-old\n+new %d\n", n),
		Proof: report.Proof{Verified: true, Sandbox: redact.Const("bubblewrap"), Flaky: []redact.Text{redact.Const("TestClock")}, Steps: []report.Step{
			{Name: redact.Const("the new test fails without the fix"), Passed: true},
		}},
		State: proposal.Pending, Created: time.Now().Add(-time.Hour).Truncate(time.Hour).Add(time.Duration(n) * time.Millisecond),
	}
}

func fixes(n int) []proposal.Proposal {
	var all []proposal.Proposal
	for i := range n {
		all = append(all, fix(i))
	}
	return all
}

// writes returns the requests since the last call that could change something.
func writes(f *forgetest.Forge) []string {
	return slices.DeleteFunc(f.Requests(), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}

func serve(t *testing.T, token string, handler http.HandlerFunc) *forge.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, config.Forge{Project: "owner/shop", URL: server.URL}, token)
}

func TestNewRefusesBadSettings(t *testing.T) {
	for _, c := range []struct{ project, url, token, want string }{
		{"shop", "https://forge.invalid", "t", "OWNER/NAME"},
		{"owner/..", "https://forge.invalid", "t", "OWNER/NAME"},
		{"owner/shop", "https://forge.invalid", " \n", "FORGE_TOKEN"},
		{"owner/shop", "forge.invalid/api/v1", "t", "https://HOST/api/v3/"},
		{"owner/shop", "https://me:hunter2@forge.invalid", "t", "no password"},
		{"owner/shop", "http://forge.invalid", "t", "unencrypted"},
	} {
		_, err := forge.New(config.Forge{Project: c.project, URL: c.url, TokenEnv: "FORGE_TOKEN"}, c.token, redactor)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestWrongTokenAndUnseenRepository(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		cfg := f.Config()
		_, err := connect(t, cfg, rand.Text()).Pulls(t.Context(), "", branch)
		require.ErrorIs(t, err, forge.ErrRefused)
		require.ErrorContains(t, err, "FORGE_TOKEN")

		cfg.Project = "owner/other"
		_, err = connect(t, cfg, f.Token).Pulls(t.Context(), "", branch)
		require.ErrorContains(t, err, "can see the repository")
	})
}

func TestRateLimits(t *testing.T) {
	reset := time.Now().Add(20 * time.Minute)
	for name, c := range map[string]struct {
		failure forgetest.Failure
		wait    time.Duration
	}{
		"403 quota":     {forgetest.QuotaSpent(403, reset), 20 * time.Minute},
		"429 quota":     {forgetest.QuotaSpent(429, reset), 20 * time.Minute},
		"403 secondary": {forgetest.TooFast(403, 5*time.Minute), 5 * time.Minute},
		"429 secondary": {forgetest.TooFast(429, 5*time.Minute), 5 * time.Minute},
		"no time named": {forgetest.Failure{Status: 403, Message: "secondary rate limit"}, time.Minute},
		"reset is past": {forgetest.QuotaSpent(403, reset.Add(-time.Hour)), time.Minute},
		"wrong clock":   {forgetest.QuotaSpent(429, reset.AddDate(1, 0, 0)), 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			f := forgetest.Fake(t)
			f.Fail(c.failure)
			_, err := connect(t, f.Config(), f.Token).Pulls(t.Context(), "", branch)
			var wait *forge.Wait
			require.ErrorAs(t, err, &wait)
			assert.WithinDuration(t, time.Now().Add(c.wait), wait.Until, 20*time.Second)
			assert.NotErrorIs(t, err, forge.ErrRefused)
		})
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	c := serve(t, rand.Text(), func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	_, err := c.Pulls(t.Context(), "", branch)
	require.ErrorContains(t, err, "redirects to "+elsewhere.URL)
	assert.False(t, reached.Load())
}

func TestOddAnswers(t *testing.T) {
	token, other := strings.ToLower(rand.Text()), "ghp_"+(rand.Text() + rand.Text())[:36]
	for want, handler := range map[string]http.HandlerFunc{
		"larger than 32 MiB": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `["`, strings.Repeat("a", 33<<20)) },
		"not JSON":           func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"200 pages": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", `</pulls?page=2>; rel="next"`)
			fmt.Fprint(w, "[]")
		},
		"try again later": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprintf(w, `{"message": "saw %s and %s \u001b[2J"}`, token, other)
		},
	} {
		_, err := serve(t, token, handler).Pulls(t.Context(), "", branch)
		require.ErrorContains(t, err, want)
		for _, hidden := range []string{token, other, "\x1b"} {
			assert.NotContains(t, err.Error(), hidden)
		}
	}
}

func TestSilentForge(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := serve(t, rand.Text(), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).Pulls(ctx, "", branch)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
