package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type results map[Area][]Check

// examine also requires what holds for every run: a fault has a remedy, no secret shows, and no state is made.
func examine(t *testing.T, e Exam, config string, env map[string]string) results {
	t.Helper()
	dir, got := t.TempDir(), results{}
	e.ConfigFile, e.StateDir, e.Getenv = filepath.Join(dir, "c.toml"), filepath.Join(dir, "state"), func(name string) string { return env[name] }
	require.NoError(t, os.WriteFile(e.ConfigFile, []byte(config), 0o600))
	if e.DryRun == nil {
		e.DryRun = func(context.Context) (*report.Report, error) { return new(report.Report), nil }
	}
	e.Each = func(c Check) {
		got[c.Area] = append(got[c.Area], c)
		require.Equal(t, c.Status == Failed || c.Status == Warning, !c.Mend.IsZero(), c)
		for _, secret := range env {
			require.NotContains(t, fmt.Sprint(c), secret)
		}
	}
	e.Run(t.Context())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	return got
}

func (r results) require(t *testing.T, area Area, status Status, says string) {
	t.Helper()
	require.Len(t, r[area], 1, r)
	require.Equal(t, status, r[area][0].Status, r[area])
	require.Contains(t, r[area][0].Detail.String(), says)
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestModels(t *testing.T) {
	key := strings.Repeat("hush", 5)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		answer, known := map[string]string{"good": `{"ready":true}`, "chatty": "Hello!"}[request.Model]
		switch sent := r.Header.Get("Authorization"); {
		case sent != "Bearer "+key:
			http.Error(w, "wrong key: "+sent, http.StatusUnauthorized)
		case !known:
			http.Error(w, "no such model", http.StatusNotFound)
		default:
			_, _ = fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, answer)
		}
	})
	with := func(name, key, more string) results {
		return examine(t, Exam{}, fmt.Sprintf("model = {name = %q, url = %q}\n%s", name, address+"/v1", more), map[string]string{"OPENAI_API_KEY": key})
	}
	with("good", key, "").require(t, Model, OK, "answered")
	with("god", key, "").require(t, Model, Failed, "check model.name")
	with("chatty", key, "").require(t, Model, Warning, "not with the JSON")
	with("good", strings.Repeat("stale", 4), "").require(t, Model, Failed, "OPENAI_API_KEY")

	got := with("good", key, "fix = {repository = 'none', model.name = 'god', sandbox.mechanism = 'builtin'}")
	got.require(t, Model, OK, "answered")
	got.require(t, FixModel, Failed, "no such model")
	got.require(t, Repository, Failed, "none")
}

func TestSourcesAreCountedUnlessTheyFail(t *testing.T) {
	rep := new(report.Report)
	for i := range maxAlike + 1 {
		rep.Sources = append(rep.Sources,
			diagnostics.Reading{Path: redact.Sprintf("a%d", i), Format: "claude"},
			diagnostics.Reading{Path: redact.Sprintf("b%d", i), Error: redact.Const("permission denied")})
	}
	got := examine(t, Exam{DryRun: func(context.Context) (*report.Report, error) { return rep, nil }}, "", nil)[Source]
	require.Len(t, got, 1+maxAlike+1)
	require.Equal(t, "a0 and 5 others", got[0].Name.String())
	require.Equal(t, Failed, got[1].Status)
}

func TestNotifierSendsOnlyWhenAsked(t *testing.T) {
	var sent atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sent.Add(1); r.URL.Path != "/hook" {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	const config = "[[notify]]\ntype = 'slack'\nurl_env = 'HOOK'\n"
	examine(t, Exam{}, config, map[string]string{"HOOK": address + "/hook"}).require(t, Notifier, OK, "nothing was sent")
	examine(t, Exam{}, config, map[string]string{"HOOK": "no-address-at-all"}).require(t, Notifier, Failed, "must start with")
	examine(t, Exam{SendTest: true}, "heartbeat.url_env = 'BEAT'", map[string]string{"BEAT": address + "/hook"}).require(t, Notifier, OK, "not fetched")
	require.Zero(t, sent.Load())
	examine(t, Exam{SendTest: true}, config, map[string]string{"HOOK": address + "/hook"}).require(t, Notifier, OK, "accepted")
	require.EqualValues(t, 1, sent.Load())
	examine(t, Exam{SendTest: true}, config, map[string]string{"HOOK": address + "/gone"}).require(t, Notifier, Failed, "404")
}

func laneConfig(cloneURL, project, api string) string {
	return fmt.Sprintf("[fix]\nrepository = %q\nsandbox.mechanism = 'builtin'\nforge = {project = %q, url = %q, approval_issue = true}", cloneURL, project, api)
}

func TestGiteaToken(t *testing.T) {
	testenv.Costly(t, "it starts Gitea")
	f := forgetest.Gitea(t)
	commit := f.Push(forgetest.Base, "Start", map[string]string{"a": "1"})
	with := func(token string) results {
		return examine(t, Exam{}, laneConfig(f.CloneURL, f.Project, f.URL), map[string]string{"GITHUB_TOKEN": token})
	}
	got := with(f.Token)
	got.require(t, Repository, OK, commit[:12])
	got.require(t, Forge, Failed, "a writer cannot approve")
	with(f.TokenOf(forgetest.Owner)).require(t, Forge, OK, "no write")
	with(f.TokenOf(forgetest.Reader)).require(t, Forge, Failed, "may only read")
	with(strings.Repeat("0", 40)).require(t, Forge, Failed, "refused the token")
	require.Equal(t, []string{forgetest.Base}, f.Branches())
	require.Empty(t, f.Issues())
}

func TestGitHubTokenIsCheckedByReading(t *testing.T) {
	f := forgetest.Fake(t)
	f.Push(forgetest.Base, "Start", map[string]string{"a": "1"})
	api, err := url.Parse(f.URL)
	require.NoError(t, err)
	fake := &url.URL{Scheme: api.Scheme, Host: api.Host}
	// with puts the answer about the repository itself before the fake.
	with := func(repository string, scopes ...string) results {
		front := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/repos/"+f.Project) {
				httputil.NewSingleHostReverseProxy(fake).ServeHTTP(w, r)
				return
			}
			w.Header()["X-Oauth-Scopes"] = scopes
			_, _ = io.WriteString(w, repository)
		})
		config := strings.ReplaceAll(laneConfig(f.CloneURL, f.Project, f.URL), fake.String(), front)
		return examine(t, Exam{}, config, map[string]string{"GITHUB_TOKEN": f.Token})
	}
	const usual = `{"private": true, "has_issues": true, "permissions": {"pull": true, "push": true}}`
	with(usual).require(t, Forge, OK, "no write")
	with(usual, "gist, repo").require(t, Forge, OK, "no write")
	with(usual, "public_repo").require(t, Forge, Failed, "lacks the scope")
	with(`{"has_issues": true, "permissions": {"pull": true}}`).require(t, Forge, Failed, "may only read")
	with(`{}`).require(t, Forge, Failed, "has no issues")
	with(`{"archived": true}`).require(t, Forge, Failed, "archived")
	for path, says := range map[string]string{"/user": "a user's token", "/pulls": "read pull requests", "/issues": "read issues", "/status": "statuses"} {
		f.Fail(forgetest.Failure{Path: path, Status: http.StatusForbidden})
		with(usual).require(t, Forge, Failed, says)
	}
	for _, request := range f.Requests() {
		require.Regexp(t, "^GET ", request)
	}

	readOnly := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("service") == "git-receive-pack" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		httputil.NewSingleHostReverseProxy(fake).ServeHTTP(w, r)
	})
	config := strings.ReplaceAll(laneConfig(f.CloneURL, f.Project, f.URL), fake.String(), readOnly)
	examine(t, Exam{}, config, map[string]string{"GITHUB_TOKEN": f.Token}).require(t, Repository, Failed, "leave to push")
	examine(t, Exam{}, config, nil).require(t, Forge, Failed, "there is no token")
}

func TestSandbox(t *testing.T) {
	verifytest.Config(t) // skips on a machine with no sandbox
	examine(t, Exam{}, "fix.repository = 'none'", nil).require(t, Sandbox, OK, "confined")
	t.Setenv("PATH", t.TempDir())
	examine(t, Exam{}, "fix = {repository = 'none', sandbox = {mechanism = 'podman', image = 'x'}}", nil).require(t, Sandbox, Failed, "no sandbox works")
}
