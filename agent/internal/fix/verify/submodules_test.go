package verify

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
)

type withSubmodules struct {
	fstest.MapFS
	origin  string
	commits map[string]string
}

func (w withSubmodules) Origin() string                   { return w.origin }
func (w withSubmodules) SubmoduleAt(folder string) string { return w.commits[folder] }

func TestSetUpFetchesSubmodulesAtTheirCommits(t *testing.T) {
	t.Parallel()
	cfg, program, root := verifytest.Config(t), testenv.Program(t, "git"), t.TempDir()
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
		cmd.Dir, cmd.Env = root, []string{"HOME=" + root}
		out, err := cmd.Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(out))
	}
	git("init", "cases")
	for _, text := range []string{"pinned", "later"} {
		require.NoError(t, os.WriteFile(filepath.Join(root, "cases", "case.txt"), []byte(text), 0o644))
		git("-C", "cases", "add", ".")
		git("-C", "cases", "commit", "-m", text)
	}
	var up atomic.Bool
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()

	pinned := git("-C", "cases", "rev-parse", "HEAD^")
	base := withSubmodules{
		tree(files{".gitmodules": "[submodule \"a\"]\npath = tests/my cases\nurl = ../cases\n[submodule \"b\"]\npath = gone\nurl = ../gone\n"}),
		server.URL + "/shop.git", map[string]string{"tests/my cases": pinned, "gone": pinned},
	}
	cfg.Test = []string{"sh", "-c", `grep pinned 'tests/my cases/case.txt' && [ ! -e gone ]`}
	v := open(t, cfg, t.TempDir(), nil)
	baseline, err := v.Baseline(t.Context(), "c1", base)
	require.NoError(t, err)
	assert.Zero(t, baseline.Passed)
	assert.Contains(t, baseline.Proof.Sandbox.String(), "without the submodules tests/my cases, gone")

	up.Store(true) // a baseline that failed for want of them was not kept
	baseline, err = v.Baseline(t.Context(), "c1", base)
	require.NoError(t, err)
	assert.Equal(t, 1, baseline.Passed, "%v", baseline)
	assert.Contains(t, baseline.Proof.Sandbox.String(), "without the submodule gone")
}
