package codex

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

// tableLife is how long one reading of /proc/locks serves: about one cycle's judging. The kernel holds up every
// program's locking while it is read.
const tableLife = time.Second

// clockSlack allows for file times, which lag the clock by up to a tick.
const clockSlack = 20 * time.Millisecond

type heldLock struct {
	major, minor uint32
	pid          int
}

// lockTable is a reading of the kernel's list, by inode. Held is nil if the list could not be read.
type lockTable struct {
	mutex sync.Mutex
	read  time.Time
	held  map[uint64][]heldLock
}

var kernelLocks lockTable

// holder looks the file up in /proc/locks. That leaves out the processes of other machines, so a shared file system
// gives Unknown. It also leaves out those outside this container, which cannot be told from ones that are gone.
func holder(path string, info fs.FileInfo) (life probe.Life, pid int) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return probe.Unknown, 0
	}
	// An older reading may list a deleted file that had this inode. The time of change tells, since no copy keeps it.
	held := kernelLocks.since(time.Unix(stat.Ctim.Unix()))
	if slices.ContainsFunc(held[stat.Ino], func(lock heldLock) bool { return lock.pid != 0 && !probe.Running(lock.pid) }) {
		held = kernelLocks.since(time.Now()) // it may have been killed since the list was read
	}
	if held == nil {
		return probe.Unknown, 0
	}
	device := uint64(stat.Dev) //nolint:unconvert // narrower on some processors
	for _, lock := range held[stat.Ino] {
		// On btrfs and overlayfs the list gives another device than stat does, so the program's name must do.
		if unix.Mkdev(lock.major, lock.minor) == device || probe.Process(lock.pid, "codex") == probe.Alive {
			return probe.Alive, lock.pid
		}
	}
	if shared(path) {
		return probe.Unknown, 0
	}
	return probe.Gone, 0
}

// since returns a recent reading that is newer than a lock file.
func (t *lockTable) since(made time.Time) map[uint64][]heldLock {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if time.Since(t.read) > tableLife || made.Add(clockSlack).After(t.read) {
		t.read, t.held = time.Now(), nil
		if text, err := os.ReadFile("/proc/locks"); err == nil {
			t.held = parseLocks(string(text))
		}
	}
	return t.held
}

// parseLocks reads lines like "1: FLOCK ADVISORY WRITE 47 fd:01:5678 0 EOF". One with "->" is a waiter's.
func parseLocks(text string) map[uint64][]heldLock {
	held := map[uint64][]heldLock{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 6 || fields[1] == "->" {
			continue
		}
		var lock heldLock
		var inode uint64
		if _, err := fmt.Sscanf(fields[5], "%x:%x:%d", &lock.major, &lock.minor, &inode); err == nil {
			pid, _ := strconv.Atoi(fields[4]) // the lock is held even if its owner is not told
			lock.pid = max(pid, 0)
			held[inode] = append(held[inode], lock)
		}
	}
	return held
}

func shared(path string) bool {
	var volume unix.Statfs_t
	if unix.Statfs(path, &volume) != nil {
		return true
	}
	switch uint32(volume.Type) { //nolint:gosec // a magic number of 32 bits
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC:
		return true
	}
	return false
}
