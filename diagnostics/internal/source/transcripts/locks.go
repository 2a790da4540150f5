package transcripts

import (
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/hook"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// LocksName names all of an agent's locks to [tail.Try], so that a hang is waited for once and not for each session.
func LocksName(agent string) string { return "locks of " + agent }

// Locked returns the ids of an agent's sessions that have a lock in a folder, or none if the folder does not answer.
func Locked(agent, folder string) []string {
	format := agents.Named(agent)
	if format == nil || format.Locks.Sessions == nil {
		return nil
	}
	ids, _ := tail.Try(LocksName(agent), func() ([]string, error) { return format.Locks.Sessions(folder), nil })
	return ids
}

// KeepsLocks reports whether an agent's folder of locks exists. Only then does a session's lack of one mean anything.
func KeepsLocks(agent, folder string) bool {
	exists, _ := tail.Try(LocksName(agent), func() (bool, error) {
		_, err := os.Stat(folder)
		return err == nil, nil
	})
	return exists
}

// Hooked returns the ids of the sessions whose hooks have fired too lately for them to be dormant.
func Hooked(config *source.Config) (ids []string) {
	for _, format := range agents.All {
		for id, fired := range hook.Folder(config.Hooks).Sessions(format.Agent) {
			if !detect.Dormant(fired, config.Now, nil) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// ReadLocks looks up the process that holds each tree and what its hooks have said, which is all the I/O that judging
// it needs. It calls failed with the source of each tree whose locks could not be read.
// held may be nil.
func (f *Family) ReadLocks(config *source.Config, held Held, failed func(*source.Source, error)) {
	for i, t := range f.trees {
		writer, err := held.writerOf(f, t)
		if err != nil {
			failed(f.sources[t.root.Summary], err)
		}
		f.trees[i].writer = hook.Folder(config.Hooks).Writer(config.Redactor, t.format, t.root, f.sources[t.root.Summary].Key(), writer)
		f.trees[i].released = err == nil && f.released(t, writer)
	}
}

func (f *Family) writerOf(t tree) (transcript.Writer, error) {
	locks := t.format.Locks
	if locks.Writer == nil {
		return transcript.Writer{}, nil
	}
	path, id := f.sources[t.root.Summary].Key(), t.root.ID
	if tail.IsStuck(path) {
		return transcript.Writer{}, tail.ErrStuck
	}
	swept := f.sweptLock(t)
	writer, err := tail.Try(LocksName(t.format.Agent), func() (transcript.Writer, error) {
		writer := locks.Writer(path, id)
		if writer == (transcript.Writer{}) && swept != nil && swept() {
			writer = transcript.Writer{Life: probe.Gone, Path: path, Swept: true}
		}
		return writer, nil
	})
	if err != nil {
		return writer, fmt.Errorf("read %s's locks: %w", t.format.Agent, err)
	}
	return writer, nil
}

// sweptLock returns a test of whether a tree's open work has lost its lock, or nil if that cannot be so. A process
// that has finished its turn and left since the transcript was found has none either, but then the file has grown.
func (f *Family) sweptLock(t tree) func() bool {
	busy, unlocked := t.root.Busy(), t.format.Locks.Unlocked
	if unlocked == nil || busy == nil {
		return nil
	}
	src := f.sources[busy.Summary]
	path, file := src.Key(), src.File
	id, version := busy.ID, busy.Version.String()
	return func() bool {
		if !unlocked(path, id, version) {
			return false
		}
		info, err := os.Stat(path)
		return err == nil && file != nil && info.Size() == file.Size()
	}
}
