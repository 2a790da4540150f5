package codex

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

// holder uses F_GETLK, which takes nothing, and which on macOS also sees the locks of flock, though not their owners.
func holder(path string, _ fs.FileInfo) (life probe.Life, pid int) {
	file, err := os.Open(path)
	if err != nil {
		return probe.Unknown, 0
	}
	defer file.Close()
	var volume unix.Statfs_t
	query := unix.Flock_t{Type: unix.F_WRLCK}
	switch {
	case unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) != nil:
		return probe.Unknown, 0
	case query.Type != unix.F_UNLCK:
		return probe.Alive, max(int(query.Pid), 0)
	case unix.Statfs(path, &volume) != nil || volume.Flags&unix.MNT_LOCAL == 0:
		return probe.Unknown, 0
	}
	return probe.Gone, 0
}
