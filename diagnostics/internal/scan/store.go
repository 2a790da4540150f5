package scan

import (
	"runtime"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// store is one task's [source.Store]. A system call on a stuck mount cannot be interrupted, so its task is abandoned.
// Its store is then revoked, so that the task changes nothing if it ever goes on.
type store struct {
	redactor *redact.Redactor
	// sources is the scan's set as it was when the task began.
	sources source.Set
	batches *queue

	mu      sync.Mutex
	revoked bool
}

// lock locks the store, or ends the calling goroutine if the store has been revoked.
func (s *store) lock() {
	s.mu.Lock()
	if s.revoked {
		s.mu.Unlock()
		runtime.Goexit()
	}
}

// revoke fails while the store is in use, since a task that waits for the writer is not stuck.
func (s *store) revoke() bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	s.revoked = true
	return true
}

func (s *store) Commit(src *source.Source, renames []finding.Rename, occurrences []finding.Occurrence) error {
	s.lock()
	defer s.mu.Unlock()
	changed, err := stored.Encode(src)
	if err == nil && (changed || len(renames)+len(occurrences) > 0) {
		s.batches.put(source.Batch{Saved: src.Saved, Renames: renames, Occurrences: occurrences})
	}
	return err
}

func (s *store) Rollback(src *source.Source) error { return stored.Decode(src, s.redactor) }

func (s *store) Forget(src *source.Source, project redact.Text) {
	s.lock()
	defer s.mu.Unlock()
	*src = source.Source{
		Saved:   source.Saved{Source: src.Key()},
		Summary: source.Summary{ExcludedFolder: project, Row: src.Summary.Row},
	}
	if !project.IsZero() {
		_, _ = stored.Encode(src) // one string cannot fail to encode
	}
	s.batches.put(source.Batch{Saved: src.Saved, Forget: true})
}

// add adds a database's session to the sources.
func (s *store) add(src *source.Source) {
	s.lock()
	defer s.mu.Unlock()
	s.sources[src.Key()] = src
}
