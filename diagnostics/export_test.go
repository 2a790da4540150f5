package diagnostics

import "github.com/snagwatch/snagwatch/diagnostics/internal/session"

// DiscoverAtMost is Discover with another limit on the sources.
func DiscoverAtMost(limit int, settings Settings, saved []Saved) (*Scan, error) {
	s := newScan(settings)
	s.limit = limit
	return s.start(saved)
}

// OnStep has a function called, in the reader's goroutine, for each step of a transcript that is folded.
func (s *Scan) OnStep(call func(sessionID string)) {
	s.observe = func(id string, _ *session.Step, _ session.Change) { call(id) }
}

// LocksOf names an agent's locks as they are marked when they hang.
var LocksOf = locksOf
