package transcripts

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Held remembers the locks that live processes hold, by the key of their tree's own transcript. Making sure of a process
// costs more than reading a record, and on macOS starts a program. Its owner deletes an entry when the lock changes.
type Held map[string]transcript.Writer

func (h Held) writerOf(f *Family, t tree) (transcript.Writer, error) {
	key := f.sources[t.root.Summary].Key()
	if known, ok := h[key]; ok && probe.Running(known.PID) {
		return known, nil
	}
	delete(h, key)
	writer, err := f.writerOf(t)
	if h != nil && writer.Life == probe.Alive && writer.PID != 0 {
		h[key] = writer
	}
	return writer, err
}

// Writers yields the key of each tree's own transcript, with the process that [Family.ReadLocks] found for the tree.
func (f *Family) Writers(yield func(key string, writer transcript.Writer) bool) {
	for _, t := range f.trees {
		if !yield(f.sources[t.root.Summary].Key(), t.writer) {
			return
		}
	}
}
