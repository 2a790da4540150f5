package agent_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	declined = "payment was declined"
	diskFull = "disk is full"
)

func TestCountsCarryOnAcrossRuns(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 3)
	assert.Equal(t, 3, total(f.scan()))
	assert.Equal(t, 3, total(f.scan()))
	f.fail("app.log", declined, 2)
	assert.Equal(t, 5, total(f.scan()))
}

func TestQuietFindingResolvesAndRegresses(t *testing.T) {
	f := newFixture(t)
	f.Now = time.Now()
	f.fail("app.log", declined, 1)
	assert.Equal(t, report.New, f.scan().Findings[0].Status, "however old the log's own times are")
	f.Now = f.Now.AddDate(0, 0, 8)
	assert.Empty(t, f.scan().Findings)
	f.fail("app.log", declined, 1)
	assert.Equal(t, report.Regressed, f.scan().Findings[0].Status)
}

func TestPathsLimitTheReport(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 3)
	f.fail("other.log", declined, 4)
	assert.Equal(t, 3, total(f.scan()))
	f.fail("app.log", declined, 1)
	f.Paths = []string{f.path("other.log")}
	rep := f.scan()
	assert.Equal(t, 4, total(rep))
	assert.Len(t, rep.Sources, 1)
	f.Paths = []string{f.path("none-*.log")}
	assert.Empty(t, f.scan().Findings)
	f.Paths = nil
	assert.Equal(t, 8, total(f.scan()))
}

func TestWhenTheHomeFolderIsRead(t *testing.T) {
	const paths = `sources.paths = ["app.log"]`
	for name, c := range map[string]struct {
		config     []string
		home, path bool
		sessions   int
	}{
		"nothing is named":      {sessions: 1},
		"the config has paths":  {config: []string{paths}},
		"and asks for agents":   {config: []string{paths, "sources.agents = true"}, sessions: 1},
		"or a home is given":    {config: []string{paths}, home: true, sessions: 1},
		"agents are turned off": {config: []string{"sources.agents = false"}},
		"a path is given":       {config: []string{"sources.agents = true"}, home: true, path: true},
	} {
		f := newFixture(t)
		f.configure(c.config...)
		f.fail("app.log", declined, 1)
		f.append("home/.copilot/session-state/s1/events.jsonl",
			`{"type":"session.start","data":{"sessionId":"s1","producer":"copilot-agent"},"id":"1","timestamp":"2026-01-01T10:00:00Z","parentId":null}`+"\n")
		if c.home {
			f.Home = f.path("home")
		}
		if c.path {
			f.Paths = []string{f.path("app.log")}
		}
		assert.Len(t, f.scan().Sessions, c.sessions, name)
	}
}

func TestExcludingASourceErasesIt(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 1)
	f.scan()
	require.Contains(t, f.saved()["ledger.db"], declined)
	f.configure(`sources.paths = ["app.log"]`, `sources.exclude = ["**/app.log"]`)
	assert.Empty(t, f.scan().Findings)
	for name, content := range f.saved() {
		assert.Zero(t, strings.Count(content, declined), name)
	}
}

func TestStdinSavesNothing(t *testing.T) {
	f := newFixture(t)
	f.Paths, f.Stdin = []string{"-"}, strings.NewReader("2026-01-01T10:00:00Z ERROR "+declined)
	assert.Equal(t, 1, total(f.scan()))
	require.ErrorContains(t, f.open().Start(t.Context()), "standard input")
	assert.NoDirExists(t, f.StateDir)
}

func TestDryRunStartsFromTheStateAndLeavesIt(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 3)
	f.DryRun = true
	assert.Equal(t, 3, total(f.scan()))
	assert.NoDirExists(t, f.StateDir)

	f.DryRun = false
	f.scan()
	before := f.saved()
	require.NoError(t, os.Remove(f.path("app.log")))
	f.fail("app.log", declined, 2)
	f.DryRun = true
	assert.Equal(t, 5, total(f.scan()))
	assert.Equal(t, before, f.saved())
}

func TestModelNeverSeesAPrivateSource(t *testing.T) {
	f := newFixture(t)
	f.configure(`sources.paths = ["*.log"]`, `sources.private = ["**/payroll.log"]`)
	f.fail("app.log", declined, 1)
	f.fail("payroll.log", declined, 1)
	f.fail("payroll.log", diskFull, 1)
	f.DryRun = true
	calls := f.hangModel()
	rep := f.scan()
	assert.Equal(t, 3, total(rep))
	require.Len(t, rep.Model.Prompts, 1)
	assert.Contains(t, rep.Model.Prompts[0].User.String(), declined)
	assert.NotContains(t, rep.Model.Prompts[0].User.String(), "payroll")
	assert.Empty(t, calls)
}

// hangModel turns on a model that never answers, and returns a channel that gets a value for each call.
func (f *fixture) hangModel() <-chan struct{} {
	calls := make(chan struct{}, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		calls <- struct{}{}
		<-r.Context().Done()
	}))
	f.t.Cleanup(server.Close)
	f.Model, f.ModelURL = "m", server.URL
	return calls
}

func TestDeadlineCostsOnlyTheExplanation(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 1)
	f.scan()
	f.configure(`sources.paths = ["app.log"]`, `cycle_timeout = "200ms"`)
	f.hangModel()
	rep := f.scan()
	assert.Equal(t, 1, total(rep))
	assert.NotEmpty(t, rep.Model.Error.String())
}

func TestUnreadBytesCarryOverADeadline(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 20000)
	f.configure(`sources.paths = ["app.log"]`, `cycle_timeout = "1ns"`)
	rep := f.scan()
	assert.Less(t, total(rep), 20000)
	require.Len(t, rep.Sources, 1)
	assert.NotEmpty(t, rep.Sources[0].Skipped)
	f.configure(`sources.paths = ["app.log"]`)
	assert.Equal(t, 20000, total(f.scan()))
}

func TestProcessesOnOneStateFolderCountOnce(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 5000)
	self, err := os.Executable()
	require.NoError(t, err)
	var runs errgroup.Group
	shared := f.open()
	for range 3 {
		runs.Go(func() error {
			child := exec.Command(self)
			child.Env, child.Stdout = []string{childVariable + "=" + f.root}, t.Output()
			return child.Run()
		})
		runs.Go(func() error {
			_, err := shared.RunOnce(t.Context())
			return err
		})
	}
	require.NoError(t, runs.Wait())
	assert.Equal(t, 5000, total(f.scan()))
}

func TestOpenRefusesWhatCannotWork(t *testing.T) {
	f := newFixture(t)
	f.Schedule = "@every 1s"
	_, err := agent.Open(f.Options)
	require.ErrorIs(t, err, config.ErrInvalid)
	f.Schedule, f.StateDir = "", f.ConfigFile
	_, err = agent.Open(f.Options)
	require.ErrorContains(t, err, "is a file")
}

func TestCancelledOrClosedAgentDoesNotRun(t *testing.T) {
	a := newFixture(t).open()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := a.RunOnce(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, a.Close())
	_, err = a.RunOnce(t.Context())
	require.ErrorContains(t, err, "closed")
	require.ErrorContains(t, a.Start(t.Context()), "closed")
}
