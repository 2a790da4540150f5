//go:build unix

package testenv

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs a server when the tests run as root.
const nobody = 65534

// Unprivileged has cmd run as a user who is not root. With ownGroup it also leaves the test's process group, so that an
// interrupt does not reach it.
func Unprivileged(cmd *exec.Cmd, ownGroup bool) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}

// HandOver gives files to the user of [Unprivileged].
func HandOver(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}
