package tail

import (
	"io/fs"
	"os"
	"syscall"
)

// openShared lets the writer go on writing, renaming and deleting the file while it is open.
func openShared(path string) (*os.File, error) { return openHandle(path, syscall.GENERIC_READ) }

func openHandle(path string, access uint32) (*os.File, error) {
	const (
		share   = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
		maxPath = 248 // a longer path needs the extended form
	)
	long := path
	if len(path) >= maxPath && path[1] == ':' {
		long = `\\?\` + path
	}
	name, err := syscall.UTF16PtrFromString(long)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	handle, err := syscall.CreateFile(name, access, share, nil, syscall.OPEN_EXISTING, syscall.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// statID is always zero: Windows tells a file's index only through a handle.
func statID(fs.FileInfo) fileID { return fileID{} }

func openID(f *os.File, _ fs.FileInfo) fileID {
	var d syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &d) != nil {
		return fileID{}
	}
	return fileID{device: uint64(d.VolumeSerialNumber), inode: uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)}
}

func pathID(path string, info fs.FileInfo) fileID {
	f, err := openHandle(path, 0)
	if err != nil {
		return fileID{}
	}
	defer f.Close()
	return openID(f, info)
}

func openFolder(path string) (*os.File, error) { return os.Open(path) }

func statIn(_ *os.File, _, path string) (fs.FileInfo, error) { return os.Stat(path) }

// SameFile is [os.SameFile].
func SameFile(a, b fs.FileInfo) bool { return os.SameFile(a, b) }
