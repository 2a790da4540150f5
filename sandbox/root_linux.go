package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// While the built-in sandbox's root is built, the machine's files are under oldRoot and the new ones under newRoot.
const (
	oldRoot = "/old"
	newRoot = "/new"
)

// buildRoot replaces the root with one that holds only c's mounts, /proc, /dev and the scratch folders.
func buildRoot(c Command) error {
	// Links are resolved now, while absolute ones still lead where they should.
	for i, m := range c.Mounts {
		host, err := filepath.EvalSymlinks(m.Host)
		if err != nil {
			return err
		}
		c.Mounts[i].Host = host
	}
	// The limit belongs to this user namespace. A nested one would hand the command capabilities again.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	if err := enterStage(); err != nil {
		return err
	}
	if err := furnish(c); err != nil {
		return err
	}
	if err := os.Chdir(newRoot); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return os.NewSyscallError("detach the machine's files", err)
	}
	return errors.Join(os.Chdir("/"), restrict("/", unix.MOUNT_ATTR_RDONLY, 0))
}

// enterStage makes an empty file system the root. It borrows /tmp as a mount point, which the pivot uncovers again.
func enterStage() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("make mounts private", err)
	}
	if err := mountNew("tmpfs", "/tmp", 0, ""); err != nil {
		return err
	}
	if err := os.Mkdir("/tmp"+oldRoot, 0o700); err != nil {
		return err
	}
	return os.NewSyscallError("pivot_root", unix.PivotRoot("/tmp", "/tmp"+oldRoot))
}

func furnish(c Command) error {
	if err := mountNew("tmpfs", newRoot, 0, "mode=755"); err != nil {
		return err
	}
	// Root needs no capability to write much of /proc, so it is read-only.
	failures := []error{
		mountNew("proc", newRoot+"/proc", unix.MS_NODEV|unix.MS_NOEXEC|unix.MS_RDONLY, ""),
		mountNew("devpts", newRoot+"/dev/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666"),
	}
	for _, path := range scratchPaths {
		failures = append(failures, mountNew("tmpfs", newRoot+path, unix.MS_NODEV, fmt.Sprintf("size=%d", c.Limits.Memory)))
	}
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"} {
		failures = append(failures, bind(device, device, unix.MOUNT_ATTR_RDONLY))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		failures = append(failures, os.Symlink(target, newRoot+"/dev/"+name))
	}
	for _, m := range c.Mounts {
		attributes := uint64(unix.MOUNT_ATTR_NODEV)
		if !m.Writable {
			attributes |= unix.MOUNT_ATTR_RDONLY
		}
		failures = append(failures, bind(m.Host, m.At, attributes))
	}
	return errors.Join(failures...)
}

func mountNew(kind, at string, flags uintptr, options string) error {
	if err := os.MkdirAll(at, 0o755); err != nil {
		return err
	}
	return os.NewSyscallError("mount "+at, unix.Mount(kind, at, kind, flags|unix.MS_NOSUID, options))
}

func bind(host, at string, attributes uint64) error {
	info, err := os.Stat(oldRoot + host)
	if err != nil {
		return err
	}
	if err := makeMountPoint(at[1:], info.IsDir()); err != nil {
		return err
	}
	if err := unix.Mount(oldRoot+host, newRoot+at, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return os.NewSyscallError("mount "+at, err)
	}
	return restrict(newRoot+at, attributes|unix.MOUNT_ATTR_NOSUID, unix.AT_RECURSIVE)
}

// makeMountPoint goes through os.Root so that a link in an earlier mount cannot lead it to the machine's files.
func makeMountPoint(name string, isDir bool) error {
	root, err := os.OpenRoot(newRoot)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(name); err == nil {
		return nil
	}
	if isDir {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, nil, 0o644)
}

// restrict needs Linux 5.12. Unlike a remount, it reaches the mounts below path too.
func restrict(path string, attributes uint64, flags uint) error {
	return os.NewSyscallError("restrict "+path, unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: attributes}))
}
