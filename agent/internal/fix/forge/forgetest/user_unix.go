//go:build unix

package forgetest

import (
	"os"
	"syscall"
)

// nobody runs Gitea when the tests run as root, which Gitea refuses to be.
const nobody = 65534

// unprivileged also leaves the test's process group, so that an interrupt does not stop the cleaning up.
func unprivileged() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}

// handOver gives files to the user that runs Gitea.
func handOver(paths ...string) error {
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
