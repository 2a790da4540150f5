package diagnostics_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func newProber(t *testing.T, probes ...diagnostics.Probe) *watcher {
	return newWatcher(t, diagnostics.Settings{Probes: probes, Probe: true, Complete: true})
}

func (w *watcher) conditionTitles() (titles []string) {
	for _, condition := range w.verdict.Conditions {
		titles = append(titles, condition.Title.String())
	}
	return titles
}

// daemon is a child process under a name that no other process has.
type daemon struct {
	*exec.Cmd
	name, pidFile string
	leak          func()
}

func startDaemon(t *testing.T) daemon {
	dir := t.TempDir()
	s := daemon{Cmd: exec.Command(os.Args[0]), name: fmt.Sprint("service", time.Now().UnixNano()), pidFile: filepath.Join(dir, "pid")}
	s.Args[0], s.Env = s.name, []string{"STAND_IN=-"}
	in, err := s.StdinPipe()
	require.NoError(t, err)
	out, err := s.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, s.Start())
	t.Cleanup(func() { _, _ = s.Process.Kill(), s.Wait() })
	answers := bufio.NewScanner(out)
	s.leak = func() {
		_, _ = fmt.Fprintln(in, "leak")
		require.True(t, answers.Scan())
	}
	s.leak()
	require.NoError(t, os.WriteFile(s.pidFile, fmt.Appendf(nil, "\ufeff%d\r\n/data\r\n", s.Process.Pid), 0o600))
	return s
}

func TestProcessProbes(t *testing.T) {
	t.Parallel()
	s := startDaemon(t)
	stale, garbled := filepath.Join(t.TempDir(), "stale"), filepath.Join(t.TempDir(), "garbled")
	appendTo(t, stale, fmt.Sprint(s.Process.Pid), time.Now().Add(-time.Hour))
	appendTo(t, garbled, "nginx", time.Now())
	w := newProber(t,
		diagnostics.Probe{Name: "a", PIDFile: garbled}, diagnostics.Probe{Name: "file", PIDFile: s.pidFile},
		diagnostics.Probe{Name: "name", Process: s.name}, diagnostics.Probe{Name: "both", PIDFile: stale, Process: s.name},
		diagnostics.Probe{Name: "reused", PIDFile: stale}, diagnostics.Probe{Name: "other", PIDFile: s.pidFile, Process: "other"},
	)
	titles := w.cycle(morning).conditionTitles()
	require.Len(t, titles, 2)
	for _, title := range titles {
		assert.Regexp(t, `^(reused|other) is down: process \d+ is now another program`, title)
	}
	assert.Contains(t, w.readings[0].Error.String(), "does not start with a process id")
	assert.False(t, w.verdict.Settled["probe:a"])

	require.NoError(t, s.Process.Kill())
	require.Error(t, s.Wait(), "it has ended, by the signal")
	assert.Len(t, w.cycle(morning).verdict.Conditions, 5)
}

func TestNetworkProbes(t *testing.T) {
	t.Parallel()
	var status, failures, requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		out.Header().Set("Location", "/elsewhere")
		if _, password, _ := r.BasicAuth(); password != "sesame" || failures.Add(-1) >= 0 {
			out.WriteHeader(http.StatusBadGateway)
		} else {
			out.WriteHeader(int(status.Load()))
		}
	}))
	defer server.Close()
	address := server.Listener.Addr().String()
	w := newProber(t, diagnostics.Probe{Name: "port", TCP: address}, diagnostics.Probe{Name: "web", HTTP: "http://ada:sesame@" + address + "/sesame?k=sesame"})

	w.settings.Probe = false
	assert.Empty(t, w.cycle(morning).verdict.Settled)
	assert.Zero(t, requests.Load())
	w.settings.Probe = true

	status.Store(http.StatusFound)
	failures.Store(1)
	assert.Empty(t, w.cycle(morning).conditionTitles(), "one failed try")
	assert.EqualValues(t, 2, requests.Load(), "a redirect is not followed")

	status.Store(http.StatusServiceUnavailable)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	assert.Empty(t, w.cycleUntil(ctx, morning).conditionTitles(), "cut short")
	assert.False(t, w.verdict.Settled["probe:web"])
	assert.Equal(t, []string{"web is down: " + address + " answers HTTP 503 Service Unavailable"}, w.cycle(morning).conditionTitles())

	web := w.only(finding.ProbeDown).ID
	server.Close()
	require.Len(t, w.cycle(morning.Add(time.Hour)).verdict.Conditions, 2)
	assert.Equal(t, morning, w.findings()[web].FirstSeen)
	assert.NotContains(t, fmt.Sprint(w.findings(), w.readings, string(w.saved["probe:web"].Summary)), "sesame")

	w.settings.Probes = nil
	assert.Empty(t, w.cycle(morning).verdict.Conditions)
	assert.True(t, w.verdict.Settled["probe:web"], "a probe that was removed ends its outage")
}

func TestARealLeakIsFoundAndARestartEndsIt(t *testing.T) {
	t.Parallel()
	s := startDaemon(t)
	w, now := newProber(t, diagnostics.Probe{Name: "shop", PIDFile: s.pidFile}), morning
	for cycle := range 32 {
		s.leak()
		now = now.Add(10 * time.Minute)
		if w.cycle(now); cycle < 20 {
			require.Empty(t, w.verdict.Conditions)
		}
	}
	titles := strings.Join(w.conditionTitles(), "\n")
	assert.Contains(t, titles, "shop may be leaking memory")
	assert.Contains(t, titles, "shop may be leaking descriptors")

	require.NoError(t, os.Rename(startDaemon(t).pidFile, s.pidFile))
	assert.Empty(t, w.cycle(now.Add(10*time.Minute)).verdict.Conditions)
}
