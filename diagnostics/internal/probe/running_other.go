//go:build !linux

package probe

import "github.com/shirou/gopsutil/v4/process"

// Running reports whether any process has this pid. It is cheap enough to ask every second, and so only a hint: the pid
// may be a zombie's, or have passed to another program.
func Running(pid int) bool {
	exists, err := process.PidExists(int32(pid)) //nolint:gosec // a pid that was found alive fits
	return exists || err != nil
}
