package faults

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABackupIsSafeWhileWatchRuns(t *testing.T) {
	s := newSite(t)
	w := newWriter(s, seeded(t))
	s.fail(messages[0], 1)
	s.run("scan", "--all")
	s.run("mute", "--kind", "crash")

	// A schedule has a cycle a minute at most, so more are asked for: this watch is nearly always in one.
	watch, log := s.watch()
	stop, cycles := make(chan struct{}), make(chan int)
	go func() {
		for n := 0; ; n++ {
			select {
			case <-stop:
				cycles <- n
				return
			case <-time.After(time.Millisecond):
				_, err := watch.RunOnce(t.Context())
				assert.NoError(t, err)
			}
		}
	}()
	var backups []string
	for range rounds(3, 5, 60) {
		backups = append(backups, filepath.Join(t.TempDir(), "backup"))
		backup := s.command("state", "backup", backups[len(backups)-1])
		backup.Stderr = log
		require.NoError(t, backup.Start())
		for range 15 {
			w.step()
			time.Sleep(5 * time.Millisecond)
		}
		if !assert.NoError(t, backup.Wait()) {
			t.Log(log.take())
		}
	}
	close(stop)
	t.Logf("%d backups during %d cycles", len(backups), <-cycles)
	watch.Stop()
	assert.NotContains(t, log.take(), "level=ERROR")

	w.finish()
	want := s.findings("scan", "--all")
	s.requireCounted(want)
	for _, backup := range backups {
		restored := s.withState(backup)
		restored.run("state", "check")
		assert.Contains(t, restored.run("report", "--closed").stdout, "--kind crash")
		assert.Equal(t, want.counts(), restored.findings("scan", "--all").counts())
		info, err := os.Stat(backup)
		require.NoError(t, err)
		assert.EqualValues(t, 0o700, info.Mode().Perm())
	}
	assert.FileExists(t, filepath.Join(backups[len(backups)-1], "reports", "latest.md"))
}
