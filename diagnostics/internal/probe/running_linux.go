package probe

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

// Running reports whether a process that is no zombie has this pid. It is cheap enough to ask every second, and so only
// a hint: the pid may have passed to another program.
func Running(pid int) bool {
	// A zombie has no program any more. Another user's process refuses to name its own.
	var first [1]byte
	_, err := unix.Readlink("/proc/"+strconv.Itoa(pid)+"/exe", first[:])
	return !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ESRCH)
}
