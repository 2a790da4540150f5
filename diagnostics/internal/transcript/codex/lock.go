package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// lockingMinor is the first release, 0.147, that is known to lock every thread that it has open.
const lockingMinor = 147

// writer asks who holds a thread's lock file, which a clean exit removes. It must never try the lock, even for a
// moment: Codex would refuse a resume that came just then.
func writer(path, id string) transcript.Writer {
	folder := lockFolder(path)
	if folder == "" {
		return transcript.Writer{}
	}
	lock := lockFile(folder, id)
	info, err := os.Stat(lock)
	if err != nil || !info.Mode().IsRegular() {
		return transcript.Writer{}
	}
	life, pid := holder(lock, info)
	return transcript.Writer{Life: life, Path: lock, PID: pid}
}

// unlocked finds a killed process after its lock has gone: each Codex that starts deletes the locks of dead ones.
// Without a folder of locks nothing is known, as the rollouts may have been copied from elsewhere.
func unlocked(path, id, version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err != nil || major == 0 && minor < lockingMinor {
		return false
	}
	folder := lockFolder(path)
	if _, err := os.Stat(folder); err != nil {
		return false
	}
	_, err = os.Stat(lockFile(folder, id))
	return errors.Is(err, fs.ErrNotExist)
}

func lockFile(folder, id string) string { return filepath.Join(folder, transcript.SafeID(id)+".lock") }
