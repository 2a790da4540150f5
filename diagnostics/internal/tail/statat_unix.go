//go:build unix

package tail

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// statIn is [os.Stat] for an entry of an open folder. For a regular file it spares the system the walk down the path,
// and keeps a third of the memory, which together save a sixth of a quiet cycle.
func statIn(folder *os.File, name, path string) (fs.FileInfo, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(int(folder.Fd()), name, &st, 0); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return os.Stat(path)
	}
	return &regularInfo{
		path: path, size: st.Size, modified: st.Mtim, mode: fs.FileMode(st.Mode).Perm(),
		id: fileID{device: uint64(st.Dev), inode: st.Ino}, //nolint:unconvert // Dev is narrower on macOS
	}, nil
}

// regularInfo describes a regular file. [os.SameFile] does not know it: use [SameFile].
type regularInfo struct {
	path     string
	size     int64
	modified unix.Timespec
	id       fileID
	mode     fs.FileMode
}

func (i *regularInfo) Name() string       { return filepath.Base(i.path) }
func (i *regularInfo) Size() int64        { return i.size }
func (i *regularInfo) Mode() fs.FileMode  { return i.mode }
func (i *regularInfo) ModTime() time.Time { return time.Unix(i.modified.Unix()) }
func (i *regularInfo) IsDir() bool        { return false }
func (i *regularInfo) Sys() any           { return nil }

// SameFile is [os.SameFile], also for a Source's Info. Either may be nil.
func SameFile(a, b fs.FileInfo) bool { return a != nil && b != nil && statID(a) == statID(b) }
