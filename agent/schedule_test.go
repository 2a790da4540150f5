package agent_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
)

const interval = 10 * time.Minute

// onFakeClock runs a test in which time passes only in pass. A goroutine that is left over fails it.
func onFakeClock(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.PollEvery = time.Minute + time.Microsecond // never at a cycle's instant, or pass could return while that waits for the lock
		f.fail("app.log", declined, 1)
		test(t, f)
	})
}

// pass moves the fake clock on, and returns when the cycles that came due have finished.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) start() *agent.Agent {
	a := f.open()
	require.NoError(f.t, a.Start(f.t.Context()))
	pass(0)
	return a
}

// latest returns the saved report, or "" if there is none. It reads no other file, since a database's may come and go.
func (f *fixture) latest() string {
	data, err := os.ReadFile(filepath.Join(f.StateDir, "reports", "latest.md"))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(f.t, err)
	}
	return string(data)
}

func (f *fixture) dated() []string {
	names, err := filepath.Glob(filepath.Join(f.StateDir, "reports", "2*.md"))
	require.NoError(f.t, err)
	return names
}

// inNextCycle has the next cycle call hook, by way of its first look at the environment.
func (f *fixture) inNextCycle() func(hook func()) {
	var armed atomic.Pointer[func()]
	getenv := f.Getenv
	f.Getenv = func(name string) string {
		if hook := armed.Swap(nil); hook != nil {
			(*hook)()
		}
		return getenv(name)
	}
	return func(hook func()) { armed.Store(&hook) }
}

func TestWatchSavesAndLogsOnlyNews(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.configure(`sources.paths = ["app.log"]`, `reports.keep = 2`)
		f.start()
		assert.Contains(t, f.latest(), declined, "the first cycle runs at once")
		first, latest := f.dated(), f.latest()
		require.Len(t, first, 1)

		pass(3 * interval)
		assert.Equal(t, first, f.dated())
		assert.NotEqual(t, latest, f.latest(), "it says when it was written")
		assert.Equal(t, 1, strings.Count(f.log(), "\n"), f.log())

		f.fail("app.log", diskFull, 1)
		pass(interval - time.Second)
		assert.NotContains(t, f.latest(), diskFull)
		pass(time.Second)
		assert.Contains(t, f.latest(), diskFull)

		require.NoError(t, os.Remove(f.path("app.log")))
		pass(2 * interval)
		assert.Contains(t, f.log(), "unreadable=1")
		assert.Contains(t, f.log(), "findings=2 occurrences=2")
		assert.Contains(t, f.log(), "app.log can no longer be read")
		pass(2 * interval)
		assert.Equal(t, 4, strings.Count(f.log(), "\n"), f.log())
		assert.Len(t, f.dated(), 2)
		assert.NoFileExists(t, first[0])
	})
}

func TestWatchIgnoresItsOwnFiles(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.fail("snagwatch.log", diskFull, 1)
		f.Paths, f.OwnFiles = []string{f.root}, []string{f.path("snagwatch.log")}
		f.start()
		pass(2 * interval)
		assert.Equal(t, 1, total(f.scan()))
	})
}

func TestStartStopStart(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		a := f.start()
		require.ErrorContains(t, a.Start(t.Context()), "already started")
		var stops sync.WaitGroup
		for range 4 {
			stops.Go(a.Stop)
		}
		stops.Wait()
		assert.NotContains(t, f.saved(), "state.db-wal", "no database is left open")

		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, a.Start(ctx))
		pass(0)
		assert.Len(t, f.dated(), 1, "a restart is not news")
		cancel()
		f.fail("app.log", diskFull, 1)
		pass(2 * interval)
		assert.NotContains(t, f.latest(), diskFull)

		require.NoError(t, a.Start(t.Context()))
		pass(0)
		assert.Contains(t, f.latest(), diskFull)
	})
}

func TestFailedStartLeavesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	f := newFixture(t)
	a := f.open()
	f.append("state", "a file in the way")
	require.ErrorContains(t, a.Start(t.Context()), "is a file")
}

func TestCycleAfterAPanicOrAFailureRuns(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.configure(`sources.paths = ["app.log"]`, `redact.patterns = ["tenant-[0-9]+"]`)
		arm := f.inNextCycle()
		f.start()
		arm(func() { panic("lost tenant-42") })
		pass(interval)
		assert.Contains(t, f.log(), "cycle panicked")
		assert.NotContains(t, f.log(), "tenant-42")

		require.NoError(t, os.RemoveAll(f.StateDir))
		f.append("state", "a file in the way")
		pass(interval)
		assert.Contains(t, f.log(), "cycle failed")

		require.NoError(t, os.Remove(f.StateDir))
		pass(interval)
		assert.Contains(t, f.latest(), declined)
	})
}

func TestStuckCycleIsNeitherOverlappedNorAwaitedForLong(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		arm, release := f.inNextCycle(), make(chan struct{})
		a := f.start()
		arm(func() { <-release })
		f.fail("app.log", diskFull, 1)
		pass(3 * interval)

		asked := time.Now()
		a.Stop()
		assert.Equal(t, 3*time.Second, time.Since(asked))
		require.NoError(t, a.Start(t.Context()))
		pass(interval)
		assert.NotContains(t, f.latest(), diskFull)

		close(release)
		pass(0)
		assert.Contains(t, f.latest(), diskFull)
	})
}

func TestStopEndsAModelCall(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 1)
	calls := f.hangModel()
	a := f.open()
	require.NoError(t, a.Start(t.Context()))
	<-calls
	f.Model, f.ModelURL = "", ""
	assert.Equal(t, 1, total(f.scan()), "the lock is not held while the model is asked")
	a.Stop()
	assert.NotContains(t, f.saved(), "ledger.db-wal", "the cycle has ended, and was not just given up on")
	assert.Empty(t, f.log())
}

func TestReload(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		a := f.start()
		f.fail("other.log", diskFull, 1)
		f.configure(`sources.paths = ["*.log"]`, `schedule = "@every 1s"`)
		require.ErrorIs(t, a.Reload(), config.ErrInvalid)
		pass(interval)
		assert.Contains(t, f.latest(), declined)
		assert.NotContains(t, f.latest(), diskFull)

		f.configure(`sources.paths = ["*.log"]`, `schedule = "@every 2m"`, `redact.patterns = ["declined"]`)
		require.NoError(t, a.Reload())
		pass(2 * time.Minute)
		assert.Contains(t, f.latest(), diskFull)
		assert.NotContains(t, f.latest(), "declined", "a new pattern also covers what was stored")
	})
}

func TestReloadTurnsTheModelOn(t *testing.T) {
	f := newFixture(t)
	f.fail("app.log", declined, 1)
	f.hangModel()
	url := f.ModelURL
	f.Model, f.ModelURL, f.DryRun = "", "", true
	a := f.open()
	f.configure(`sources.paths = ["app.log"]`, `model.name = "m"`, `model.url = "`+url+`"`)
	for _, prompts := range []int{0, 1} {
		rep, err := a.RunOnce(t.Context())
		require.NoError(t, err)
		assert.Len(t, rep.Model.Prompts, prompts)
		require.NoError(t, a.Reload())
	}
}
