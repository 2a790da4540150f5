package process

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func pathOf(file *os.File) (string, error) {
	var path [unix.PathMax]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_GETPATH, uintptr(unsafe.Pointer(&path))); errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(path[:]), nil
}
