package notify

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// lastInput returns when a process's terminal was last read from, as `w` does, or zero. The kernel keeps that to 8 seconds.
func lastInput(pid int) time.Time {
	input := fmt.Sprintf("/proc/%d/fd/0", pid)
	device, _ := os.Readlink(input) // empty for a process that is gone
	var stat unix.Stat_t
	if !strings.HasPrefix(device, "/dev/pts/") && !strings.HasPrefix(device, "/dev/tty") || unix.Stat(input, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Atim.Unix())
}
