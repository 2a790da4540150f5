package cycle

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"flag"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var corpus = flag.String("corpus", "", "a folder of transcripts for TestAlerts to replay")

const (
	// A replay looks as soon as its transcript pauses for replayPause, as watch does, and every replayEvery.
	replayPause, replayEvery = time.Second, 10 * time.Minute
	// awayAfter is the most of one pause that counts as working time.
	awayAfter = 30 * time.Minute
)

// replayer runs cycles by a clock of its own, with a notifier that has the default settings.
type replayer struct {
	*machine
	cycle  Cycle
	agenda notify.Agenda

	mu   sync.Mutex
	sent []gjson.Result
}

func newReplayer(t *testing.T, paths ...string) *replayer {
	r := &replayer{machine: newMachine(t)}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sent = append(r.sent, gjson.GetBytes(body, "data"))
	}))
	t.Cleanup(server.Close)
	st, err := state.OpenEmpty(t.Context(), r.settings.Redactor)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	log := slog.New(slog.DiscardHandler)
	r.cycle = Cycle{State: st, Timeout: time.Hour, Log: log, Settings: diagnostics.Settings{Redactor: r.settings.Redactor}}
	for _, path := range paths {
		r.cycle.Settings.Paths = append(r.cycle.Settings.Paths, filepath.Join(r.home, path))
	}
	r.cycle.Notifiers = &notify.Notifiers{
		Entries: []config.Notify{{Type: config.Webhook, URL: server.URL, SecretEnv: "KEY"}}, Ledger: st.Ledger, Redactor: st.Redactor,
		Getenv:  func(string) string { return base64.StdEncoding.EncodeToString(make([]byte, 32)) },
		Command: func(words string) string { return "snagwatch " + words }, Now: func() time.Time { return r.cycle.Settings.Now },
		Log: log, Agenda: &r.agenda,
	}
	return r
}

func (r *replayer) lookAt(now time.Time) *report.Report {
	r.cycle.Settings.Now = now
	r.agenda.Take(now)
	rep, err := r.cycle.Run(r.t.Context())
	require.NoError(r.t, err)
	return rep
}

// idleUntil runs the cycles that the agenda and the schedule bring while nothing is written.
func (r *replayer) idleUntil(end time.Time) {
	for scheduled := 0; ; scheduled++ {
		next := end
		if scheduled < 7 { // no rule has a longer timer
			next = r.cycle.Settings.Now.Add(replayEvery)
		}
		if due, ok := r.agenda.Next(); ok && due.Before(next) {
			next = due
		}
		if !next.Before(end) {
			return
		}
		r.lookAt(next)
	}
}

func (r *replayer) take() (sent []gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sent, r.sent = r.sent, nil
	return sent
}

// TestAlerts writes each transcript as its agent did, and logs every message that a notifier would have got.
func TestAlerts(t *testing.T) {
	if *corpus == "" {
		t.Skip("it is a measurement, which needs -corpus")
	}
	counts, worked := map[string]int{}, time.Duration(0)
	require.NoError(t, filepath.WalkDir(*corpus, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".jsonl" {
			t.Run(filepath.Base(path), func(t *testing.T) { worked += replayAlerts(t, path, counts) })
		}
		return err
	}))
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%d\t%.1f in 8 hours\t%s", counts[what], float64(counts[what])*8/worked.Hours(), what)
	}
	t.Logf("%.0f hours of sessions", worked.Hours())
	assert.Positive(t, worked)
}

// replayAlerts adds one transcript's messages to counts, and returns its working time.
func replayAlerts(t *testing.T, path string, counts map[string]int) (worked time.Duration) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	r, patience := newReplayer(t, filepath.Base(path)), config.Notify{}.Patience()
	var last time.Time
	var pending []byte
	pause := func(until time.Time, prefix string) {
		r.add(filepath.Base(path), pending)
		pending = nil
		rep := r.lookAt(last.Add(replayPause))
		busy := func(s finding.Session) bool { return s.State == finding.Working && !s.Activity.IsZero() }
		if until.Sub(last) > patience && prefix == "" && slices.ContainsFunc(rep.Sessions, busy) {
			counts["not sent: a call that stood still, perhaps for an approval"]++
		}
		r.idleUntil(until)
		for _, message := range r.take() {
			t.Logf("%s%s, then %s of quiet\n%s", prefix, last.Format(time.DateTime), until.Sub(last).Round(time.Second), message.Get("text"))
			counts[prefix+message.Get("items.0.event").Str+" "+message.Get("items.0.status").Str]++
		}
	}
	for line := range bytes.Lines(content) {
		if at := gjson.GetBytes(line, "timestamp").Time(); at.After(last) {
			gap := at.Sub(cmp.Or(last, at))
			worked += min(gap, awayAfter)
			if gap > replayPause {
				pause(at, "")
			}
			last = at
		}
		pending = append(pending, line...)
	}
	pause(last.Add(patience+replayEvery), "after the last record: ")
	return worked
}

// TestALimitFromWarningToReset follows two Codex sessions of one account.
func TestALimitFromWarningToReset(t *testing.T) {
	t.Parallel()
	r, now, resets := newReplayer(t, "."), recorded, recorded.Add(2*time.Hour)
	write := func(project, kind, payload string) {
		now = now.Add(time.Second)
		r.add("rollout-"+project+".jsonl", []byte(`{"timestamp":"`+now.Format(time.RFC3339)+`","type":"`+kind+`","payload":`+payload+"}\n"))
	}
	use := func(project, percent string) {
		write(project, "event_msg", `{"type":"token_count","info":null,"rate_limits":{"limit_id":"codex","secondary":null,"primary":`+
			`{"used_percent":`+percent+`,"window_minutes":300,"resets_at":`+strconv.FormatInt(resets.Unix(), 10)+`}}}`)
	}
	told := func() (texts []string) {
		r.lookAt(now)
		for _, message := range r.take() {
			texts = append(texts, message.Get("text").Str)
		}
		return texts
	}
	for _, project := range []string{"shop", "api"} {
		write(project, "session_meta", `{"id":"`+project+`","cwd":"/src/`+project+`","originator":"codex-tui","cli_version":"0.120.0","source":"cli"}`)
		write(project, "event_msg", `{"type":"user_message","message":"Tidy up"}`)
		use(project, "89.5")
	}
	assert.Empty(t, told())
	use("shop", "91.0")
	assert.Regexp(t, `^\[WARNING, new: 91% of codex's 5-hour usage limit is used; it resets 2026-12-25 11:00 UTC\n`, told())
	use("api", "96.0")
	assert.Empty(t, told())

	for _, project := range []string{"shop", "api"} {
		write(project, "event_msg", `{"type":"error","message":"You've hit your usage limit. Try again at 2:00 PM."}`)
	}
	assert.Regexp(t, `^\[WARNING, escalating: Stopped by codex's usage limit, which resets 2026-12-25 11:00 UTC \(api in codex.*\n  Also in shop`, told())
	assert.Len(t, r.lookAt(now).Findings, 1)

	r.idleUntil(resets.Add(time.Hour))
	sent := r.take()
	require.Len(t, sent, 1)
	assert.Equal(t, `["limit-over","limit-over"]`, sent[0].Get("items.#.status").Raw)
	for _, f := range r.lookAt(resets.Add(2 * time.Hour)).Findings {
		assert.Equal(t, finding.Info, f.Severity, f.Title)
	}
	assert.Empty(t, r.take())
}
