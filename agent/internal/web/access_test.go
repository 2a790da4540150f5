package web

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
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

func TestASignInEnds(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	cookie, csrf := s.signIn()
	s.server.logins.mu.Lock()
	s.server.logins.list[0].ends = time.Now()
	s.server.logins.mu.Unlock()

	got := s.ask("/findings", url.Values{"csrf": {csrf}, "action": {"mute"}, "back": {"/findings?q=disk"}}, "Cookie", cookie)
	assert.Equal(t, http.StatusUnauthorized, got.status)
	assert.Contains(t, got.body, "You were signed out, so nothing was changed.")
	assert.Contains(t, got.body, `name="next" value="/findings?q=disk"`)
}

func TestTheLinkForABrowserWorksOnce(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	link := strings.TrimPrefix(<-s.opened, s.url)
	assert.Equal(t, http.StatusUnauthorized, s.ask(link+"x", nil).status)
	first := s.ask(link, nil)
	cookie, _, _ := strings.Cut(first.header.Get("Set-Cookie"), ";")
	assert.Equal(t, http.StatusOK, s.ask(first.header.Get("Location"), nil, "Cookie", cookie).status)
	assert.Contains(t, s.ask(link, nil).body, "That link has been used")
	assert.Contains(t, s.ask("/login?code=", nil).body, "Sign in", "no code is not the code that was used up")
	assert.Equal(t, "/", s.ask("/login", nil, "Cookie", cookie).header.Get("Location"))

	var l logins
	now := time.Now()
	assert.False(t, l.useCode(l.newCode(now), now.Add(linkLasts)))
}

func TestAnApprovalNeedsTheTokenAndTheChangeOnScreen(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	hash, unproved := s.propose("return total", true), s.propose("return 0", false)
	p := s.person()
	decide := func(changes url.Values) string {
		form := url.Values{"token": {s.Token}, "hash": {hash}, "revision": {"1"}, "action": {"approve"}}
		maps.Copy(form, changes)
		return p.send("/fixes/"+hash, "/fixes", form)
	}
	for _, refused := range []struct {
		changes url.Values
		why     string
	}{
		{url.Values{"token": nil}, "not this server&#39;s token"}, // all that another local server could have
		{url.Values{"token": {p.csrf}}, "not this server&#39;s token"},
		{url.Values{"hash": {hash[:20]}}, "the whole hash"},
		{url.Values{"action": {"merge"}}, "no decision that this page offers"},
		{url.Values{"revision": nil}, "no decision that this page offers"},
		{url.Values{"revision": {"2"}}, "has changed since you opened it"},
		{url.Values{"hash": {strings.Repeat("0", len(hash))}}, "No fix has a hash"},
		{url.Values{"hash": {unproved}}, "tick the box"},
		{url.Values{"reason": {strings.Repeat("é", 501)}}, "over 500 characters"},
	} {
		assert.Contains(t, decide(refused.changes), refused.why)
	}
	forged := url.Values{"token": {s.Token}, "hash": {hash}, "revision": {"1"}, "action": {"approve"}}
	assert.Equal(t, http.StatusForbidden, s.ask("/fixes", forged, "Cookie", p.cookie).status, "it lacks the CSRF token")
	s.off.Store(true)
	assert.Contains(t, decide(nil), "The fix lane is off in this server, so nothing was changed")
	s.off.Store(false)
	require.Len(t, s.audit(hash), 1)
	require.Len(t, s.audit(unproved), 1)
	require.Zero(t, s.syncs.Load())

	assert.Contains(t, decide(url.Values{"hash": {unproved}, "unverified": {"yes"}}), "Approved.")
	assert.Equal(t, proposal.Approved, s.audit(unproved)[1].State)
	reason := strings.Repeat("é", 500)
	assert.Contains(t, decide(url.Values{"action": {"reject"}, "reason": {reason}}), "Rejected.")
	assert.Equal(t, reason, s.audit(hash)[1].Reason.String())
	assert.EqualValues(t, 1, s.syncs.Load())
}

func TestADoubleClickDecidesOnceAndTellsItsOwnPage(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	hash, other := s.propose("return total", true), s.propose("return 0", true)
	p := s.person()
	form := url.Values{"csrf": {p.csrf}, "back": {"/fixes/" + hash}, "token": {s.Token}, "hash": {hash}, "revision": {"1"}, "action": {"approve"}}
	var clicks sync.WaitGroup
	for range 2 {
		clicks.Go(func() {
			assert.Equal(t, "/fixes/"+hash, s.ask("/fixes", form, "Cookie", p.cookie).header.Get("Location"))
		})
	}
	clicks.Wait()

	assert.NotContains(t, p.open("/fixes/"+other), "Approved.")
	assert.Contains(t, p.open("/fixes/"+hash), "Approved. A sync")
	assert.NotContains(t, p.open("/fixes/"+hash), "Approved. A sync")
	assert.Len(t, s.audit(hash), 2)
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
