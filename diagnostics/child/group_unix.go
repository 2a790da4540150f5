//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// Start starts the command in a session of its own, where it has no terminal to ask for a password on. End kills
// its whole process group.
func Start(cmd *exec.Cmd) (end func(), err error) {
	end = func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // fails if nothing is left
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		end()
		return nil
	}
	return end, cmd.Start()
}
