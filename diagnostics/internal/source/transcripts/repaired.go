package transcripts

// copyOf returns the repaired copy that replaces a tree, or nil. A session that has moved since it was copied is in use
// again, and speaks for itself.
func (f *Family) copyOf(t tree) *tree {
	for i, other := range f.trees {
		replaces := f.files[other.root.Summary].Replaces
		if replaces.ID == t.root.ID && other.format == t.format && !t.root.LastActive.After(replaces.Until) {
			return &f.trees[i]
		}
	}
	return nil
}
