package cli

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
)

const pageToken = "pagepagepagepagepage"

// visitor is signed in to a shop's `snagwatch serve`.
type visitor struct {
	t      *testing.T
	client *http.Client
	url    string
}

// serve runs the server until the test ends.
func (s *shop) serve(flags ...string) *visitor {
	server := s.command(append([]string{"serve", "--listen", "0"}, flags...)...)
	server.Env = append(slices.Clip(server.Env), "SNAGWATCH_TOKEN="+pageToken)
	log, err := server.StderrPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, server.Start())
	s.t.Cleanup(func() {
		assert.NoError(s.t, server.Process.Signal(os.Interrupt))
		assert.NoError(s.t, server.Wait())
	})
	line, err := bufio.NewReader(log).ReadString('\n')
	require.NoError(s.t, err)
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	v := &visitor{s.t, &http.Client{Jar: jar}, regexp.MustCompile(`http://\S+`).FindString(line)}
	v.read(v.client.PostForm(v.url+"/login", url.Values{"token": {pageToken}}))
	return v
}

func (v *visitor) read(got *http.Response, err error) string {
	v.t.Helper()
	require.NoError(v.t, err)
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	require.NoError(v.t, err)
	require.Equal(v.t, http.StatusOK, got.StatusCode, string(body))
	return string(body)
}

// await returns a page once it matches a pattern.
func (v *visitor) await(path, pattern string) string {
	v.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		page := v.read(v.client.Get(v.url + path))
		if regexp.MustCompile(pattern).MatchString(page) {
			return page
		}
		require.True(v.t, time.Now().Before(deadline), "%s never matched %s:\n%s", path, pattern, page)
	}
}

// send posts a page's hidden fields, with the token and an action.
func (v *visitor) send(page, to, action string) string {
	v.t.Helper()
	form := url.Values{"token": {pageToken}, "action": {action}}
	for _, field := range regexp.MustCompile(`type="hidden"[^>]* name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	return v.read(v.client.PostForm(v.url+to, form))
}

func TestAFixIsFollowedOnThePage(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, forge *forgetest.Forge) {
		s := newShop(t, "shell", func(testing.TB) *forgetest.Forge { return forge })
		fix := s.proposed()
		for _, args := range [][]string{{"report"}, {"show", fix.Finding}, {"sessions"}} {
			assert.Regexp(t, `(?s)^<!doctype html>.*</html>\s*$`, s.run(append(args, "--format", "html")...))
		}
		v, path := s.serve(), "/fixes/"+fix.ID
		page := v.await(path, "Awaits your approval")
		s.requireNothingPushed()
		assert.Contains(t, v.send(page, "/fixes", "approve"), "(page)")
		page = v.await(path, `(?s)On the branch.*Pull request</dt><dd><a href="http[^"]+/1"`)

		s.SetStatus(s.Head(fixBranch), "tests", "failure")
		v.send(page, "/sync", "")
		page = v.await(path, `(?s)>failing</span>.*Failed</dt><dd>[^<]*tests`)

		s.Close(s.Pulls()[0].Number)
		v.send(page, "/sync", "")
		v.send(v.await(path, "Its pull request was closed unmerged"), "/fixes", "approve")
		page = v.await(path, `(?s)On the branch.*<a href="http[^"]+/2".*A sync pushes`)

		s.Merge(s.Pulls()[0].Number)
		assert.Contains(t, v.send(page, "/fixes", "withdraw"), "unless it has been merged")
		v.await(path, "It could not be withdrawn, because it had been merged")
	})
}

func TestServeFinishesAFailedSyncWhenItStarts(t *testing.T) {
	t.Parallel()
	s := newShop(t, "shell", forgetest.Fake)
	fix := s.proposed()
	s.Fail(forgetest.Failure{Path: "/git-receive-pack", Status: http.StatusInternalServerError, Times: 100})
	s.exits(1, "fix", "approve", fix.ID)
	s.Heal()
	s.requireNothingPushed()
	s.serve().await("/fixes/"+fix.ID, "On the branch")
	assert.Contains(t, s.Branches(), fixBranch)
}

func TestOpenStartsABrowserWithALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for xdg-open")
	}
	s := newShop(t, "shell", forgetest.Fake)
	s.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" >\"$HOME/link\"\n")
	s.env = append(s.env, "PATH="+filepath.Join(s.home, "bin")+":"+os.Getenv("PATH"))
	v := s.serve("--open")
	var link []byte
	require.Eventually(t, func() bool {
		link, _ = os.ReadFile(filepath.Join(s.home, "link"))
		return len(link) > 0
	}, time.Minute, 10*time.Millisecond)
	assert.NotContains(t, string(link), pageToken)
	v.client.Jar, _ = cookiejar.New(nil)
	assert.Contains(t, v.read(v.client.Get(strings.TrimSpace(string(link)))), "Sign out")
}
