package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// world is a scratch home with a config, two logs and a model server.
type world struct {
	t    *testing.T
	home string
	// busy makes the server fail in a way that is worth a retry.
	busy     atomic.Bool
	mu       sync.Mutex
	requests []string
}

func newWorld(t *testing.T, changes map[string]string) *world {
	w := &world{t: t, home: t.TempDir()}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	settings := map[string]string{"sources.paths": `["app.log"]`, "model.name": `"m"`, "model.url": `"SERVER/v1"`}
	maps.Copy(settings, changes)
	for key, value := range settings {
		w.append("c.toml", key+" = "+strings.ReplaceAll(value, "SERVER", server.URL))
	}
	for i := range 8 {
		w.append("app.log", fmt.Sprintf("2026-12-21T10:00:0%dZ ERROR disk full for CUST-123 ada@corp.example.org %s", i, strings.Repeat("padding ", 60)))
	}
	w.append("app.log", "2026-12-21T11:00:00Z ERROR mail bounced")
	w.append("other.log", "2026-12-21T10:00:00Z ERROR queue lost")
	return w
}

func (w *world) append(name, line string) {
	file, err := os.OpenFile(filepath.Join(w.home, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(w.t, err)
	defer file.Close()
	_, err = fmt.Fprintln(file, line)
	require.NoError(w.t, err)
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, fmt.Sprint(r.URL.Path, r.Header["Authorization"], string(body)))
	if w.busy.Load() && len(w.requests) == 1 {
		out.Header().Set("Retry-After", "0")
		out.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	quote := "mail bounced"
	if !strings.Contains(string(body), "e1: ERROR "+quote) {
		quote = "disk full"
	}
	answer, _ := json.Marshal(`{"cause":"c","next_step":"n","confidence":"low","quotes":[{"evidence":"e1","text":"` + quote + `"}]}`)
	_, _ = fmt.Fprintf(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`, answer)
}

func (w *world) args(verb string) []string {
	return []string{verb, "--all", "--config", filepath.Join(w.home, "c.toml"), "--state", filepath.Join(w.home, "state")}
}

// scanOn scans as of a day of January 2027.
func (w *world) scanOn(day int) string {
	return w.scan("--now", fmt.Sprintf("2027-01-%02dT00:00:00Z", day))
}

// scan returns the report as JSON.
func (w *world) scan(flags ...string) string {
	cmd := exec.Command("snagwatch", slices.Concat(w.args("scan"), flags, []string{"--format", "json"})...)
	cmd.Env = []string{"HOME=" + w.home, "OTHER_KEY=the-other-one", noExitDelay}
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, string(out))
	w.mu.Lock() // orders the server's writes before the caller's reads
	defer w.mu.Unlock()
	return string(out)
}

// datedReportsAfterWatching runs watch for 25 minutes of a fake clock, on a log that gains an error every 10.
func (w *world) datedReportsAfterWatching() int {
	w.t.Setenv("HOME", w.home)
	w.t.Setenv("USERPROFILE", w.home)
	w.t.Setenv("OPENAI_API_KEY", "")
	// The runtime's signal goroutine must start outside the fake clock's bubble.
	primed := make(chan os.Signal, 1)
	signal.Notify(primed, syscall.SIGHUP)
	signal.Stop(primed)

	synctest.Test(w.t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 25*time.Minute)
		defer stop()
		for _, minutes := range []time.Duration{5, 15} {
			time.AfterFunc(minutes*time.Minute, func() { w.append("app.log", "2026-12-21T10:01:00Z ERROR mail bounced") })
		}
		root := new(program).root()
		root.SetArgs(w.args("watch"))
		require.NoError(t, root.ExecuteContext(ctx))
	})
	dated, err := filepath.Glob(filepath.Join(w.home, "state", "reports", "2*.md"))
	require.NoError(w.t, err)
	return len(dated)
}

func putFile(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
