package diagnostics

import (
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/codex"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
)

// locking says how to notice that a process has taken up one of an agent's dormant sessions, without asking about each.
type locking struct {
	// beside says that a lock lies in its transcript's folder, whose own stamp then shows it.
	beside bool
	// Otherwise folder returns where a transcript's lock would lie, and locked the sessions that have one there.
	folder func(path string) string
	locked func(folder string) []string
}

// lockings is by agent. The sessions of one that has a Writer and no entry here never lie dormant.
var lockings = map[string]locking{
	copilot.Format.Agent: {beside: true},
	claude.Format.Agent:  {folder: claude.LockFolder, locked: claude.Locked},
	codex.Format.Agent:   {folder: codex.LockFolder, locked: codex.Locked},
}

// lockFolder is a folder of one agent's locks.
type lockFolder struct{ agent, path string }

// locksOf names all of an agent's locks to [tail.Try], so that a hang is waited for once and not for each session.
func locksOf(agent string) string { return "locks of " + agent }

// locked returns the sessions that have a lock in the folder, or none if it does not answer.
func (f lockFolder) locked() []string {
	list := lockings[f.agent].locked
	if list == nil {
		return nil
	}
	ids, _ := tail.Try(locksOf(f.agent), func() ([]string, error) { return list(f.path), nil })
	return ids
}

// writerOf returns the process that holds a tree of sessions.
func (j *judgement) writerOf(format *transcript.Format, root *session.Tree) (transcript.Writer, error) {
	if format.Writer == nil {
		return transcript.Writer{}, nil
	}
	path, id := j.origins[root.Summary].key(), root.ID
	if tail.IsStuck(path) {
		return transcript.Writer{}, tail.ErrStuck
	}
	swept := j.sweptLock(format, root)
	writer, err := tail.Try(locksOf(format.Agent), func() (transcript.Writer, error) {
		writer := format.Writer(path, id)
		if writer == (transcript.Writer{}) && swept != nil && swept() {
			writer = transcript.Writer{Life: probe.Gone, Path: path, Swept: true}
		}
		return writer, nil
	})
	if err != nil {
		return writer, fmt.Errorf("read %s's locks: %w", format.Agent, err)
	}
	return writer, nil
}

// sweptLock returns a test of whether a tree's open work has lost its lock, or nil if that cannot be so. A process
// that has finished its turn and left since the transcript was found has none either, but then the file has grown.
func (j *judgement) sweptLock(format *transcript.Format, root *session.Tree) func() bool {
	busy := root.Busy()
	if format.Unlocked == nil || busy == nil {
		return nil
	}
	file, id, version := j.origins[busy.Summary].file, busy.ID, busy.Version.String()
	path := j.origins[busy.Summary].key()
	return func() bool {
		if !format.Unlocked(path, id, version) {
			return false
		}
		info, err := os.Stat(path)
		return err == nil && file != nil && info.Size() == size(file.Info)
	}
}
