//go:build unix

package repair

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner lets a user's agent read a copy that root makes. Nobody else can give a file away.
func keepOwner(path string, original fs.FileInfo) error {
	stat, ok := original.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(path, int(stat.Uid), int(stat.Gid))
}
