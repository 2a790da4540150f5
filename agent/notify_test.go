package agent_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listen configures a notifier and a heartbeat. The function returns the messages and pings since it was last called.
func (f *fixture) listen(settings ...string) func() (messages []string, pings int) {
	var (
		mu    sync.Mutex
		got   []string
		beats int
	)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == "/ping" {
			beats++
		} else {
			got = append(got, string(body))
		}
	}))
	f.t.Cleanup(server.Close)
	f.configure(append(settings, fmt.Sprintf("heartbeat.url = '%s/ping'\nnotify = [{type = 'ntfy', url = '%[1]s/topic'}]", server.URL))...)
	return func() (messages []string, pings int) {
		mu.Lock()
		defer mu.Unlock()
		messages, pings, got, beats = got, beats, nil, 0
		return messages, pings
	}
}

func TestOnlyARealCycleNotifiesAndOnlyAboutWhatItMayShare(t *testing.T) {
	f := newFixture(t)
	heard := f.listen(`sources.paths = ["*.log"]`, `sources.private = ["secret.log"]`)
	f.fail("app.log", "disk full", 1)
	f.fail("other.log", "queue lost", 1)
	f.fail("secret.log", "payroll failed", 1)
	usual := f.Options
	for _, change := range []func(){
		func() { f.DryRun = true },
		func() { f.Paths, f.Stdin = []string{"-"}, strings.NewReader("ERROR disk full\n") },
		func() { f.Now = time.Now() },
	} {
		change()
		assert.NotEmpty(t, f.scan().Findings)
		messages, pings := heard()
		assert.Empty(t, messages)
		assert.Zero(t, pings)
		f.Options = usual
	}

	for _, step := range []struct {
		paths     []string
		want, not string
	}{{[]string{f.path("other.log")}, "queue lost", "disk full|payroll"}, {nil, "disk full", "queue lost|payroll"}} {
		f.Paths = step.paths
		assert.Equal(t, 1, f.scan().Notifications[0].Sent)
		messages, _ := heard()
		require.Len(t, messages, 1)
		assert.Contains(t, messages[0], step.want)
		assert.NotRegexp(t, step.not, messages[0])
	}
	f.scan()
	messages, pings := heard()
	assert.Empty(t, messages)
	assert.Equal(t, 1, pings)
}

func TestALostSourceIsToldOnce(t *testing.T) {
	f := newFixture(t)
	heard := f.listen(`sources.paths = ["app.log"]`)
	require.NoError(t, os.WriteFile(f.path("app.log"), []byte("INFO started\n"), 0o600))
	f.scan()
	require.NoError(t, os.Remove(f.path("app.log")))
	for range 4 {
		f.scan()
	}
	messages, _ := heard()
	require.Len(t, messages, 1)
	assert.Contains(t, messages[0], "app.log")
}

func TestProcessesThatScanAtOnceSendOneMessage(t *testing.T) {
	f := newFixture(t)
	heard := f.listen(`sources.paths = ["app.log"]`)
	f.fail("app.log", "disk full", 1)
	var scans sync.WaitGroup
	for range 4 {
		scans.Go(func() {
			child := exec.Command(os.Args[0])
			child.Env = []string{childVariable + "=" + f.root}
			out, err := child.CombinedOutput()
			assert.NoError(t, err, string(out))
		})
	}
	scans.Wait()
	messages, pings := heard()
	assert.Len(t, messages, 1)
	assert.Equal(t, 4, pings)
}
