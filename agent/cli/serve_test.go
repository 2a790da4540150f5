package cli

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
)

func TestAnApprovalOnThePageIsPushed(t *testing.T) {
	t.Parallel()
	s := newShop(t, "shell", forgetest.Fake)
	fix, token := s.proposed(), strings.Repeat("page", 5)
	for _, args := range [][]string{{"report"}, {"show", fix.Finding}, {"sessions"}} {
		assert.Regexp(t, `(?s)^<!doctype html>.*</html>\s*$`, s.run(append(args, "--format", "html")...))
	}
	server := s.command("serve", "--listen", "0")
	server.Env = append(slices.Clip(server.Env), "SNAGWATCH_TOKEN="+token)
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	defer func() { assert.NoError(t, server.Process.Signal(os.Interrupt)); assert.NoError(t, server.Wait()) }()
	line, err := bufio.NewReader(log).ReadString('\n')
	require.NoError(t, err)

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	post := func(path string, form url.Values) string {
		got, err := (&http.Client{Jar: jar}).PostForm(regexp.MustCompile(`http://\S+`).FindString(line)+path, form)
		require.NoError(t, err)
		defer got.Body.Close()
		body, err := io.ReadAll(got.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, got.StatusCode, string(body))
		return string(body)
	}
	form := url.Values{"token": {token}, "action": {"approve"}}
	for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="(\w+)"`).FindAllStringSubmatch(post("/login", url.Values{"token": {token}, "next": {"/fixes/" + fix.ID[:8]}}), -1) {
		form.Set(field[1], field[2])
	}
	s.requireNothingPushed()
	assert.Contains(t, post("/fixes", form), "via page")
	for deadline := time.Now().Add(2 * time.Minute); s.fix().State != "pushed"; time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "no sync pushed it")
	}
	assert.Contains(t, s.Branches(), fixBranch)
}
