package diagnostics

// PrivateSources returns the keys of the saved sources that settings make private. It goes by their summaries, and opens
// none of them. It fails only if a later release wrote their state.
func PrivateSources(settings Settings, saved []Saved) ([]string, error) {
	s := newScan(settings)
	for _, state := range saved {
		if _, err := s.admit(state); err != nil {
			return nil, err
		}
	}
	s.spreadPrivacy()
	var private []string
	for _, src := range s.ordered() {
		if s.isPrivate(src) {
			private = append(private, src.key())
		}
	}
	return private, nil
}

// isPrivate reports whether a source is private by its path, or by its project if its transcript is in memory. A damaged
// summary no longer tells its project, so any glob may cover it.
func (s *Scan) isPrivate(src *source) bool {
	private := s.policy.private
	t := src.summary.Transcript
	return private.hasPath(src.path()) || src.damage != nil && len(private.paths) > 0 || t != nil && private.hasFolder(t.Main().Folder)
}
