package transcripts

import "github.com/snagwatch/snagwatch/diagnostics/internal/transcript"

// Writers yields the key of each tree's own transcript, with the process that [Family.ReadLocks] found for the tree.
func (f *Family) Writers(yield func(key string, writer transcript.Writer) bool) {
	for _, t := range f.trees {
		if !yield(f.sources[t.root.Summary].Key(), t.writer) {
			return
		}
	}
}
