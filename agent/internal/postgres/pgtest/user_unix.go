//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the server in place of root, which it refuses.
const nobody = 65534

func unprivileged(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

// quit is PostgreSQL's immediate shutdown, after which it recovers as from a crash.
func quit(server *os.Process) { _ = server.Signal(syscall.SIGQUIT) }
