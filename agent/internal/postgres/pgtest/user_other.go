//go:build !unix

package pgtest

import (
	"os"
	"os/exec"
)

func unprivileged(*exec.Cmd) {}

func handOver(string) error { return nil }

func quit(server *os.Process) { _ = server.Kill() }
