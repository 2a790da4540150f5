//go:build unix

package probe

import "golang.org/x/sys/unix"

// InTerminalOf reports whether the process runs in a terminal that another process has opened, as tmux does for each
// pane. A daemon or an editor that was only started from there does not, although it has that terminal's variables.
func (i Instance) InTerminalOf(opener int) bool {
	leader, err := unix.Getsid(i.PID)
	if err != nil {
		return false
	}
	e, err := lookUp(leader)
	return err == nil && e.parent == opener
}
