package web

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

func TestOnlyTheTokenOpensAnything(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	cookie, csrf := s.signIn()
	for _, path := range []string{"/", "/findings", "/fixes/1", "/report.html", "/metrics", "/v1/status", "/v1/nothing"} {
		for _, given := range []string{"", "Bearer ", "Bearer " + s.Token[1:], "Basic " + s.Token, "Bearer " + csrf} {
			assert.Equal(t, http.StatusUnauthorized, s.ask(path, nil, "Authorization", given).status, "%s with %q", path, given)
		}
	}
	assert.Equal(t, http.StatusUnauthorized, s.ask("/v1/status", nil, "Cookie", cookie).status, "the cookie opens no route")
	assert.Equal(t, http.StatusUnauthorized, s.ask("/logout", url.Values{}, "Authorization", "Bearer "+s.Token).status, "the bearer token sends no form")
	assert.Empty(t, s.ask("/login", url.Values{"token": {"wrong"}}).header.Get("Set-Cookie"))

	assert.Equal(t, http.StatusSeeOther, s.ask("/logout", url.Values{"csrf": {csrf}}, "Cookie", cookie).status)
	assert.Equal(t, http.StatusUnauthorized, s.ask("/", nil, "Cookie", cookie).status, "a copy of the cookie is signed out too")
}

func TestALoginLeadsOnlyToThisServer(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	for next, want := range map[string]string{
		"/findings?q=a+b&severity=critical": "/findings?q=a+b&severity=critical", "/sessions/a.b:c/checkpoint": "/sessions/a.b:c/checkpoint",
		"//elsewhere.test": "/", `/\elsewhere.test`: "/", "http://elsewhere.test": "/", "/a/..//elsewhere.test": "/", "/login": "/",
	} {
		got := s.ask("/login", url.Values{"token": {s.Token + "\n"}, "next": {next}})
		assert.Equal(t, want, got.header.Get("Location"))
		assert.Contains(t, got.header.Get("Set-Cookie"), "HttpOnly; SameSite=Strict")
	}
}

func TestLoginsEndAndAreBounded(t *testing.T) {
	t.Parallel()
	var l logins
	now := time.Now()
	first := []*http.Cookie{{Value: l.add(now).cookie}}
	assert.NotNil(t, l.find(first, now))
	assert.Nil(t, l.find(first, now.Add(loginLasts)))
	for range maxLogins {
		l.add(now)
	}
	assert.Nil(t, l.find(first, now))
}

func TestHostAndOriginAreChecked(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	for header, want := range map[[2]string]int{
		{"Host", "localhost:9"}: 303, {"Host", "[::1]:9"}: 303, {"Host", "Proxy.test"}: 303, {"Origin", s.url}: 303,
		{"Host", "rebound.test"}: 403, {"Host", "localhost.rebound.test"}: 403, {"Host", "192.0.2.1"}: 403,
		{"Origin", "http://127.0.0.1:1"}: 403, {"Origin", "null"}: 403, {"Sec-Fetch-Site", "same-site"}: 403,
	} {
		assert.Equal(t, want, s.ask("/login", url.Values{"token": {s.Token}}, header[:]...).status, header)
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, s.ask("/login", url.Values{"token": {strings.Repeat("x", maxBodyBytes)}}).status)
}

func TestAnApprovalNeedsTheTokenAndTheChangeOnScreen(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	hash, unproved := s.propose("return total", true), s.propose("return 0", false)
	cookie, csrf := s.signIn()
	decide := func(changes url.Values) int {
		form := url.Values{"csrf": {csrf}, "token": {s.Token}, "hash": {hash}, "state": {"pending"}, "action": {"approve"}}
		maps.Copy(form, changes)
		return s.ask("/fixes", form, "Cookie", cookie, "Origin", s.url).status
	}
	assert.Equal(t, http.StatusForbidden, decide(url.Values{"token": nil}), "all that another local server could have")
	assert.Equal(t, http.StatusForbidden, decide(url.Values{"token": {csrf}}))
	assert.Equal(t, http.StatusForbidden, decide(url.Values{"csrf": nil}))
	assert.Equal(t, http.StatusBadRequest, decide(url.Values{"hash": {hash[:20]}}))
	assert.Equal(t, http.StatusBadRequest, decide(url.Values{"action": {"merge"}}))
	assert.Equal(t, http.StatusNotFound, decide(url.Values{"hash": {strings.Repeat("0", len(hash))}}))
	assert.Equal(t, http.StatusConflict, decide(url.Values{"hash": {unproved}}))
	s.off.Store(true)
	assert.Equal(t, http.StatusConflict, decide(nil))
	s.off.Store(false)
	require.Len(t, s.audit(hash), 1)
	require.Len(t, s.audit(unproved), 1)
	require.Zero(t, s.syncs.Load())

	assert.Equal(t, http.StatusSeeOther, decide(url.Values{"hash": {unproved}, "unverified": {"yes"}}))
	assert.Equal(t, proposal.Approved, s.audit(unproved)[1].State)
	assert.Equal(t, http.StatusSeeOther, decide(url.Values{"action": {"reject"}, "reason": {"too blunt"}}))
	assert.Equal(t, "too blunt", s.audit(hash)[1].Reason.String())
	assert.Equal(t, http.StatusConflict, decide(nil), "it changed after it was on screen")
	assert.EqualValues(t, 1, s.syncs.Load())
}

func TestTheGeneratedTokenIsKeptAndPrivate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	token, err := EnsureToken(dir)
	require.NoError(t, err)
	again, err := EnsureToken(dir)
	require.NoError(t, err)
	assert.Equal(t, token, again)
	require.NoError(t, os.Truncate(TokenFile(dir), 0))
	_, err = EnsureToken(dir)
	require.ErrorContains(t, err, "empty")
	if runtime.GOOS != "windows" {
		require.NoError(t, os.Chmod(TokenFile(dir), 0o644))
		_, err = EnsureToken(dir)
		assert.ErrorContains(t, err, "other users")
	}
}

func TestAnAddressWithNoHostIsLoopback(t *testing.T) {
	t.Parallel()
	l, err := Listen(t.Context(), ":0")
	require.NoError(t, err)
	assert.True(t, l.Loopback())
	require.NoError(t, l.Close())
	for _, address := range []string{"localhost", "http://localhost:80", ":99999"} {
		_, err := Listen(t.Context(), address)
		assert.ErrorIs(t, err, config.ErrInvalid, address)
	}
}
