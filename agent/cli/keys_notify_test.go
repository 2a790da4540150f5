package cli

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

const (
	toNtfy = `type = "ntfy", url = "SERVER/topic",`
	// The server is no mail server, so the keys of e-mail show only in whether the config is taken. The notify package
	// tests what they do.
	toMail = `type = "email", url = "smtp://ADDRESS", timeout = "20ms",`
)

// notifyEffects holds texts that the report, or a request to the server, holds.
var notifyEffects = map[string]tableEffect{
	"notify.type":          {`url_env = "HOOK",`, `type = "slack"`, `type = "discord"`, "allowed_mentions"},
	"notify.name":          {toNtfy, ``, `name = "pager"`, `"name": "pager"`},
	"notify.url":           {`type = "ntfy",`, `url = "SERVER/one"`, `url = "SERVER/two"`, "POST /two"},
	"notify.url_env":       {`type = "ntfy",`, `url = "SERVER/one"`, `url_env = "HOOK"`, "POST /hook"},
	"notify.secret_env":    {toNtfy, ``, `secret_env = "KEY"`, "Authorization:[Bearer"},
	"notify.min_severity":  {toNtfy, `min_severity = "critical"`, `min_severity = "warning"`, "WARNING, new"},
	"notify.events":        {toNtfy, `events = ["digest"]`, `events = ["findings"]`, "WARNING, new"},
	"notify.waiting_after": {toNtfy, `waiting_after = "10m"`, `waiting_after = "1m"`, "WAITING: "},
	"notify.quiet_hours":   {toNtfy, ``, `quiet_hours = "AROUND_NOW"`, `"waiting": 2`},
	"notify.timezone":      {toNtfy + `quiet_hours = "AROUND_NOW",`, ``, `timezone = "Asia/Tokyo"`, "WARNING, new"},
	"notify.timeout":       {toNtfy, ``, `timeout = "1ns"`, "no whole answer within 1ns"},
	"notify.from":          {toMail + `to = ["b@localhost"],`, ``, `from = "a@localhost"`, `"type": "email"`},
	"notify.to":            {toMail + `from = "a@localhost",`, ``, `to = ["b@localhost"]`, `"type": "email"`},
	"notify.username":      {toMail + `from = "a@localhost", to = ["b@localhost"], secret_env = "KEY",`, ``, `username = "a"`, `"type": "email"`},
	"heartbeat.url":        {``, ``, `url = "SERVER/ping"`, "GET /ping"},
	"heartbeat.url_env":    {``, ``, `url_env = "HOOK"`, "GET /hook"},
}

func TestEveryKeyOfANotifierChangesBehaviour(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it makes two state folders for each key")
	for key, effect := range notifyEffects {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			form := "notify = [{%s}]"
			if strings.HasPrefix(key, "heartbeat.") {
				form = "heartbeat = {%s}"
			}
			assert.NotContains(t, scanAndListen(t, fmt.Sprintf(form, effect.shared+effect.without)), effect.text)
			assert.Contains(t, scanAndListen(t, fmt.Sprintf(form, effect.shared+effect.with)), effect.text)
		})
	}
}

// scanAndListen scans a log with an error and a session that has waited for 5 minutes. It returns the output and the
// requests that a server got.
func scanAndListen(t *testing.T, setting string) string {
	w, now := &world{t: t, home: t.TempDir()}, time.Now().UTC()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.requests = append(w.requests, fmt.Sprintln(r.Method, r.URL.Path, r.Header, string(body)))
	}))
	defer server.Close()
	hours := now.Add(-time.Hour).Format("15:04-") + now.Add(time.Hour).Format("15:04")
	places := strings.NewReplacer("SERVER", server.URL, "ADDRESS", server.Listener.Addr().String(), "AROUND_NOW", hours)
	w.append("c.toml", "sources.paths = ['app.log', 's']\n"+places.Replace(setting))
	w.append("app.log", "2026-01-01T10:00:00Z ERROR disk full")
	require.NoError(t, os.Mkdir(filepath.Join(w.home, "s"), 0o700))
	for i, event := range [][2]string{
		{"session.start", `{"sessionId":"s","version":1,"producer":"copilot-agent"}`}, {"user.message", `{"content":"Ship it"}`},
		{"assistant.turn_start", `{"turnId":"0"}`}, {"permission.requested", `{"requestId":"r","permissionRequest":{"kind":"shell"}}`},
	} {
		w.append("s/events.jsonl", fmt.Sprintf(`{"type":%q,"data":%s,"id":"e%d","timestamp":%q,"parentId":null}`,
			event[0], event[1], i, now.Add(-5*time.Minute).Format(time.RFC3339)))
	}
	cmd := exec.Command("snagwatch", append(w.args("scan"), "--format", "json")...)
	cmd.Env = []string{"HOME=" + w.home, "TZ=UTC", "HOOK=" + server.URL + "/hook", "KEY=" + base64.StdEncoding.EncodeToString([]byte(t.Name())), noExitDelay}
	out, err := cmd.CombinedOutput()
	w.mu.Lock()
	defer w.mu.Unlock()
	return fmt.Sprintln(string(out), err, w.requests)
}
