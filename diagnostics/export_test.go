package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
)

// DiscoverAtMost is Discover with another limit on the sources.
func DiscoverAtMost(limit int, settings Settings, saved []Saved) (*Scan, error) {
	return start(scan.New(settings, nil, scan.Limits{Sources: limit}), saved)
}

// ResumeWithin is Resume with another limit on the bytes of summaries that stay in memory.
func ResumeWithin(memory int64, settings Settings, archive Archive) (*Scan, error) {
	return start(scan.New(settings, archive, scan.Limits{Sources: scan.DefaultLimits.Sources, Memory: memory}), nil)
}

// OnStep has a function called, in the reader's goroutine, for each step of a transcript that is folded.
func (s *Scan) OnStep(call func(sessionID string)) {
	s.scan.Observe = func(id string, _ *session.Step, _ session.Change) { call(id) }
}
