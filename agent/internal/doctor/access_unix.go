//go:build unix

package doctor

import "golang.org/x/sys/unix"

func mayRead(path string) bool { return unix.Access(path, unix.R_OK) == nil }
