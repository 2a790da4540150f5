package codex

import (
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// writer asks who holds a thread's lock file, which a clean exit removes. It must never try the lock, even for a
// moment: Codex would refuse a resume that came just then. No file proves nothing, since older versions make none.
func writer(path, id string) transcript.Writer {
	home := homeOf(path)
	if home == "" {
		return transcript.Writer{}
	}
	lock := filepath.Join(home, "thread-writer-locks", transcript.SafeID(id)+".lock")
	info, err := os.Stat(lock)
	if err != nil || !info.Mode().IsRegular() {
		return transcript.Writer{}
	}
	life, pid := holder(lock, info)
	return transcript.Writer{Life: life, Path: lock, PID: pid}
}
