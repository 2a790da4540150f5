//go:build unix

package tail

import (
	"io/fs"
	"os"
	"syscall"
)

// openShared does not block, even on a pipe that has no writer.
func openShared(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func statID(info fs.FileInfo) fileID {
	if regular, ok := info.(*regularInfo); ok {
		return regular.id
	}
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		return fileID{device: uint64(st.Dev), inode: st.Ino} //nolint:unconvert // Dev is narrower on macOS
	}
	return fileID{}
}

func openID(_ *os.File, info fs.FileInfo) fileID { return statID(info) }

func pathID(_ string, info fs.FileInfo) fileID { return statID(info) }

// openFolder keeps the folder from the runtime's poller, which saves four system calls for each.
func openFolder(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path) // which words the error, and tries again after a signal
	}
	return os.NewFile(uintptr(fd), path), nil
}
