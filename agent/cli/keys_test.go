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
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// effect is something that can be seen from outside, and only when a key has this value.
type effect struct {
	value string
	seen  func(w *world) bool
}

var effects = map[string]effect{
	"schedule":        {`"@every 20m"`, func(w *world) bool { return w.datedReportsAfterWatching() == 2 }},
	"reports.keep":    {`1`, func(w *world) bool { return w.datedReportsAfterWatching() == 1 }},
	"cycle_timeout":   {`"1ns"`, func(w *world) bool { return !strings.Contains(w.scan(), "disk full") }},
	"sources.paths":   {`["other.log"]`, reports("queue lost")},
	"sources.agents":  {`true`, reports(".copilot")},
	"sources.exclude": {`["app.log"]`, func(w *world) bool { return !strings.Contains(w.scan(), "disk full") }},
	"sources.private": {`["app.log"]`, func(w *world) bool { return strings.Contains(w.scan(), "disk full") && len(w.requests) == 0 }},
	"redact.patterns": {`['CUST-\d+']`, func(w *world) bool { return !strings.Contains(w.scan(), "CUST-123") }},
	"redact.keep":     {`['ada@\S+']`, reports("ada@corp.example.org")},

	"digest.schedule": {`"nightly"`, func(w *world) bool { w.scanOn(1); return strings.Contains(w.scanOn(3), "digest saved") }},

	"findings.quiet_period": {`"1d"`, func(w *world) bool { w.scanOn(1); return !strings.Contains(w.scanOn(3), "disk full") }},
	"findings.retention": {`"10d"`, func(w *world) bool {
		w.scanOn(1)
		w.scanOn(9)
		w.append("app.log", "2026-12-21T10:01:00Z ERROR mail bounced")
		return strings.Contains(w.scanOn(20), `"status": "new"`)
	}},

	"model.name":          {`"other"`, sends(`"model":"other"`)},
	"model.url":           {`"SERVER/other"`, sends("/other/chat/completions")},
	"model.key_env":       {`"OTHER_KEY"`, sends("Bearer the-other-one")},
	"model.answer_tokens": {`777`, sends(`"max_tokens":777`)},
	"model.limit_field":   {`"max_completion_tokens"`, sends(`"max_completion_tokens"`)},
	"model.prompt_tokens": {`1000`, func(w *world) bool {
		w.append("app.log", "2026-12-21T12:00:00Z ERROR bad rows "+strings.Repeat("1,", 300))
		return sends("(no room)")(w)
	}},
	"model.provider": {`"openrouter"`, sends("require_parameters")},
	"model.api_version": {`"2024-10-21"`, func(w *world) bool {
		w.append("c.toml", `model.provider = "azure"`)
		return sends("/openai/deployments/m/")(w)
	}},
	"model.response_format": {`"json_object"`, sends(`"type":"json_object"`)},
	"model.temperature":     {`0.25`, sends(`"temperature":0.25`)},
	"model.context_tokens":  {`4000`, sends(`"max_tokens":1000`)},
	"model.input_price":     {`2`, func(w *world) bool { return !reports(`"cost": 0,`)(w) }},
	"model.output_price":    {`2.5`, func(w *world) bool { return !reports(`"cost": 0,`)(w) }},
	"model.language":        {`"German"`, sends("in German")},
	"model.daily_reviews": {`0`, func(w *world) bool {
		w.scan()
		w.append("app.log", "2026-12-21T11:00:01Z WARN certificate expires soon")
		return !sends("certificate expires")(w)
	}},
	"model.more_rounds": {`0`, func(w *world) bool {
		for _, word := range []string{"cache", "queue", "index"} {
			w.append("app.log", "2026-12-21T11:00:01Z INFO rebuilt the "+word)
		}
		return !sends("log_lines")(w)
	}},
	"model.daily_calls":  {`1`, func(w *world) bool { w.scan(); return len(w.requests) == 1 }},
	"model.daily_tokens": {`10`, func(w *world) bool { w.scan(); return len(w.requests) == 0 }},
	"model.timeout":      {`"1ns"`, reports("did not answer within")},
	"model.retries":      {`0`, func(w *world) bool { w.busy.Store(true); w.scan(); return len(w.requests) == 1 }},
}

func reports(text string) func(*world) bool {
	return func(w *world) bool { return strings.Contains(w.scan(), text) }
}

func sends(text string) func(*world) bool {
	return func(w *world) bool {
		w.scan()
		return strings.Contains(strings.Join(w.requests, "\n"), text)
	}
}

func keysOf(prefix string, section reflect.Type) (keys []string) {
	for field := range section.Fields() {
		key := prefix + field.Tag.Get("toml")
		if field.Type.Kind() == reflect.Struct && field.Type != reflect.TypeFor[config.Duration]() {
			keys = append(keys, keysOf(key+".", field.Type)...)
		} else if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
			keys = append(keys, keysOf(key+".", field.Type.Elem())...)
		} else {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestEveryConfigKeyChangesBehaviour(t *testing.T) {
	keys := keysOf("", reflect.TypeFor[config.Config]())
	covered := slices.Concat(slices.Collect(maps.Keys(effects)), slices.Collect(maps.Keys(tableEffects)), slices.Collect(maps.Keys(laneEffects)))
	covered = slices.AppendSeq(slices.AppendSeq(covered, maps.Keys(notifyEffects)), maps.Keys(fleetEffects))
	require.ElementsMatch(t, keys, covered, "every key needs an effect")
	for key := range effects {
		t.Run(key, func(t *testing.T) {
			assert.False(t, effects[key].seen(newWorld(t, nil)), "without the key")
			assert.True(t, effects[key].seen(newWorld(t, map[string]string{key: effects[key].value})), "with the key")
		})
	}
}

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
