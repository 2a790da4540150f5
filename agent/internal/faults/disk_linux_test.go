package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const diskVariable = "FAULTS_DISK"

// disk is a file system of 16 MiB.
type disk string

// onSmallDisk runs the test again in a process that has such a disk, and there calls test.
func onSmallDisk(t *testing.T, test func(disk)) {
	if dir := os.Getenv(diskVariable); dir != "" {
		test(disk(dir))
		return
	}
	dir := t.TempDir()
	args := slices.Concat(bubblewrap(t, "--size", "16777216", "--tmpfs", dir), []string{self(t), "-test.v", "-test.run=^" + t.Name() + "$"})
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), diskVariable+"="+dir)
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	require.NoError(t, err)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
}

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

// fill leaves so many pages of 4 KiB free, until free is called.
func (d disk) fill(t *testing.T, pages int) (free func()) {
	ballast := d.path("ballast")
	require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 17<<20), 0o600), syscall.ENOSPC)
	info, err := os.Stat(ballast)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(ballast, max(info.Size()-int64(pages)<<12, 0)))
	return func() { require.NoError(t, os.Remove(ballast)) }
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, func(d disk) {
		s, random, failures := newSite(t).withState(d.path("state")), seeded(t), 0
		for round := range rounds(10, 20, 300) {
			if round%10 == 0 { // so that it also fills while the folder is being made
				require.NoError(t, os.RemoveAll(s.state))
			}
			for range 1 + random.IntN(4) {
				s.fail(word(random.IntN(150))+" broke", 1+random.IntN(5))
			}
			free := d.fill(t, random.IntN(1<<random.IntN(9)))
			if o := s.try("scan", "--all"); o.code != 0 {
				failures++
				require.Equal(t, 1, o.code, o.stderr)
				require.Contains(t, o.stderr, "is full or failing: make room")
			}
			free()
			if round%10 == 9 || random.IntN(3) == 0 {
				s.requireCounted(s.findings("scan", "--all"))
				require.Empty(t, s.run("state", "check").stderr, "a full disk is no damage")
			}
		}
		t.Logf("%d scans met a full disk", failures)
		assert.Positive(t, failures)
	})
}

// A new database is renamed into place, so the disk must not fill unnoticed while it is finished.
func TestNoHalfMadeDatabaseIsPutInPlace(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, func(d disk) {
		s, random := withHistory(t), seeded(t)
		s.run("state", "backup", s.path("backup"))
		s.state = d.path("state")
		for pages := 0; pages < 280; pages += rounds(70, 25, 4) {
			for damage := range 2 { // a first run, and a repair
				require.NoError(t, os.RemoveAll(s.state))
				if damage == 1 {
					require.NoError(t, os.CopyFS(s.state, os.DirFS(s.path("backup"))))
					s.harm("ledger.db", 3, random)
				}
				free := d.fill(t, pages)
				s.try("scan")
				free()
				s.requireCounted(s.findings("scan"))
				require.Len(t, s.setAside(), damage, "with %d pages free", pages)
			}
		}
	})
}

func TestAWatchOutwaitsAFullDisk(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, func(d disk) {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t).withState(d.path("state"))
			free := d.fill(t, 0) // from before its start, and then again
			_, log := s.watch()
			for _, message := range messages[:2] {
				s.pass(0)
				s.fail(message, 2)
				s.pass(10 * time.Minute)
				assert.Contains(t, log.take(), "is full or failing: make room")
				free()
				s.pass(10 * time.Minute)
				assert.NotContains(t, log.take(), "level=ERROR")
				s.requireCounted(s.findings("report"))
				assert.Contains(t, read(t, filepath.Join(s.state, "reports", "latest.md")), message)
				free = d.fill(t, 0)
			}
		})
	})
}

func TestABackupToAFullDiskLeavesNothing(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, func(d disk) {
		s := newSite(t)
		s.fail(messages[0], 2)
		s.run("scan")
		for _, pages := range []int{0, 10, 40} {
			free := d.fill(t, pages)
			o := s.try("state", "backup", d.path("backup"))
			assert.Equal(t, 1, o.code)
			assert.Contains(t, o.stderr, "the disk that holds "+string(d)+" is full")
			free()
			left, err := os.ReadDir(string(d))
			require.NoError(t, err)
			assert.Empty(t, left)
		}
	})
}

func TestAReadOnlyStateIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	for _, cause := range []string{"mount", "folder", "state.db", "ledger.db"} {
		t.Run(cause, func(t *testing.T) {
			s := newSite(t)
			s.fail(messages[0], 2)
			s.run("scan")
			s.fail(messages[0], 3)

			// Without its capabilities, root too is held to a file's mode.
			hindered, path, mode := s.under(bubblewrap(t, "--cap-drop", "ALL")...), filepath.Join(s.state, cause), os.FileMode(0o600)
			switch cause {
			case "mount":
				hindered, path, mode = s.under(bubblewrap(t, "--ro-bind", s.state, s.state)...), s.home, 0o700
			case "folder":
				path, mode = s.state, 0o700
			}
			require.NoError(t, os.Chmod(path, mode&^0o200))
			for _, args := range [][]string{{"scan"}, {"mute", "--kind", "crash"}} {
				if o := hindered.try(args...); o.code != 0 || args[0] == "scan" {
					assert.Equal(t, 1, o.code, args)
					assert.Contains(t, o.stderr, "check that this user may write to "+s.state, args)
				}
			}

			require.NoError(t, os.Chmod(path, mode))
			o := hindered.try("scan")
			assert.Equal(t, cause == "mount", o.code != 0, o.stderr)
			s.requireCounted(s.findings("scan"))
			assert.Empty(t, s.run("state", "check").stderr)
		})
	}
}
