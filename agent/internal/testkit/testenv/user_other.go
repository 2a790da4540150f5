//go:build !unix

package testenv

import "os/exec"

// Unprivileged does nothing where there is no root.
func Unprivileged(*exec.Cmd, bool) {}

// HandOver does nothing where there is no root.
func HandOver(...string) error { return nil }
