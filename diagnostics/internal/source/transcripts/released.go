package transcripts

import (
	"os"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// released reports whether a tree that has answered has no lock, although its agent keeps a folder of them here. That
// is all that shows of most clean exits, and of a session that was cleared or left for another.
func (f *Family) released(t tree, writer transcript.Writer) bool {
	root, locks := t.root, t.format.Locks
	if writer.Path != "" || writer.PID != 0 || root.Answer.At.IsZero() || locks.Folder == nil {
		return false
	}
	path, id, version := f.sources[root.Summary].Key(), root.ID, root.Version.String()
	released, _ := tail.Try(LocksName(t.format.Agent), func() (bool, error) { // a hang has been reported with the writer
		if locks.Unlocked != nil {
			return locks.Unlocked(path, id, version), nil
		}
		_, err := os.Stat(locks.Folder(path))
		return err == nil, nil
	})
	return released
}
