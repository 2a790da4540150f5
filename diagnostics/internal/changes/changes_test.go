package changes

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// home is a folder in which agent/ need not exist yet, and its watcher.
type home struct {
	*Watcher
	t       *testing.T
	dir     string
	reasons []error
}

func newHome(t *testing.T, poll bool) *home {
	h := &home{t: t, dir: t.TempDir()}
	h.Watcher = New(Options{
		Prune:   func(path string) bool { return filepath.Base(path) == "excluded" },
		Polling: func(reason error) { h.reasons = append(h.reasons, reason) }, Poll: poll,
	})
	t.Cleanup(h.Close)
	return h
}

func needEvents(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("this system is always polled")
	}
}

// inBothWays runs a test with events and without.
func inBothWays(t *testing.T, test func(*testing.T, *home)) {
	t.Parallel()
	t.Run("events", func(t *testing.T) {
		t.Parallel()
		needEvents(t)
		h := newHome(t, false)
		test(t, h)
		assert.Empty(t, h.reasons)
	})
	t.Run("polling", func(t *testing.T) {
		t.Parallel()
		test(t, newHome(t, true))
	})
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) start() { h.Add([]string{h.path("agent/**/*.jsonl")}, time.Now()) }

func (h *home) write(name string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	file, err := os.OpenFile(h.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(h.t, err)
	_, err = file.WriteString("more\n")
	require.NoError(h.t, err)
	require.NoError(h.t, file.Close())
}

func (h *home) age(name string, by time.Duration) {
	at := time.Now().Add(-by)
	require.NoError(h.t, os.Chtimes(h.path(name), at, at))
}

// await returns all that was reported until a file was.
func (h *home) await(name string) (reported []string) {
	h.t.Helper()
	for deadline := time.Now().Add(time.Minute); !slices.Contains(reported, h.path(name)); time.Sleep(5 * time.Millisecond) {
		require.True(h.t, time.Now().Before(deadline), "%s was not reported", name)
		reported = append(reported, h.Changed()...)
	}
	return reported
}

func TestFoldersThatAppearLater(t *testing.T) {
	inBothWays(t, func(t *testing.T, h *home) {
		h.start()
		assert.Empty(t, h.Changed())
		for _, name := range []string{"agent/2027/01/01/a.jsonl", "agent/2027/01/02/b.jsonl", "agent/2027/01/02/c.jsonl"} {
			h.write(name)
			h.await(name)
		}

		h.write("elsewhere/project/d.jsonl")
		h.age("elsewhere/project/d.jsonl", time.Hour)
		require.NoError(t, os.Rename(h.path("elsewhere"), h.path("agent/moved")))
		h.await("agent/moved/project/d.jsonl")

		require.NoError(t, os.RemoveAll(h.path("agent")))
		require.Eventually(t, func() bool { h.Changed(); return h.Folders() == 0 }, time.Minute, 5*time.Millisecond)
		h.write("agent/excluded/e.jsonl")
		h.write("agent/2027/f.jsonl")
		assert.NotContains(t, h.await("agent/2027/f.jsonl"), h.path("agent/excluded/e.jsonl"))
	})
}

func TestAKeptFileIsFollowedToItsEnd(t *testing.T) {
	inBothWays(t, func(t *testing.T, h *home) {
		const name = "agent/p/a.jsonl"
		h.write(name)
		for _, old := range []string{name, "agent/p", "agent"} {
			h.age(old, time.Hour)
		}
		h.start()
		assert.Empty(t, h.Changed())
		h.Keep(h.path(name))
		h.await(name)
		assert.Empty(t, h.Changed())
		h.write(name)
		h.await(name)
		require.NoError(t, os.Remove(h.path(name)))
		h.await(name)
	})
}

func TestOldFoldersMakeRoom(t *testing.T) {
	inBothWays(t, func(t *testing.T, h *home) {
		name := func(i int) string { return fmt.Sprintf("agent/%03d", i) }
		const oldest = MaxFolders + 50
		for i := range oldest + 1 {
			require.NoError(t, os.MkdirAll(h.path(name(i)+"/sub"), 0o700))
			h.age(name(i)+"/sub", 30*time.Hour)
			h.age(name(i), time.Duration(48+i)*time.Hour)
		}
		h.start()
		assert.Equal(t, MaxFolders, h.Folders())
		h.write(name(MaxFolders-2) + "/a.jsonl")
		h.await(name(MaxFolders-2) + "/a.jsonl")

		h.write("agent/new/sub/b.jsonl")
		h.await("agent/new/sub/b.jsonl")
		h.Keep(h.path(name(oldest) + "/sub.jsonl"))
		h.Changed()
		h.write(name(oldest) + "/sub/c.jsonl")
		h.await(name(oldest) + "/sub/c.jsonl")
		assert.Equal(t, MaxFolders, h.Folders())
		if h.events != nil {
			assert.Len(t, h.events.WatchList(), MaxFolders)
		}
	})
}

func TestEventsThatFail(t *testing.T) {
	t.Parallel()
	needEvents(t)
	for reason, fail := range map[string]func(*home){
		"overflow":         func(h *home) { h.events.Errors <- fsnotify.ErrEventOverflow },
		"max_user_watches": func(h *home) { h.fallBack(syscall.ENOSPC) },
		"none came": func(h *home) {
			h.age("agent/a.jsonl", time.Minute)
			h.checked = time.Time{}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			h := newHome(t, false)
			h.write("agent/a.jsonl")
			h.start()
			h.Keep(h.path("agent/a.jsonl"))
			h.await("agent/a.jsonl")
			require.NoError(t, h.events.Remove(h.path("agent")))
			h.write("agent/a.jsonl")
			h.write("agent/missed.jsonl")
			fail(h)
			assert.Contains(t, h.await("agent/missed.jsonl"), h.path("agent/a.jsonl"))
			h.write("agent/later/b.jsonl")
			h.await("agent/later/b.jsonl")
			require.Len(t, h.reasons, 1)
			assert.ErrorContains(t, h.reasons[0], reason)
		})
	}
}
