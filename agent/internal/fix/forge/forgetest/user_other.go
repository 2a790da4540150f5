//go:build !unix

package forgetest

import "syscall"

func unprivileged() *syscall.SysProcAttr { return nil }

func handOver(...string) error { return nil }
