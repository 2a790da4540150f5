package scan

import (
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/lines"
)

// meter adds up how far a fold has come. A file weighs its size, unless it is known to be unchanged.
type meter struct {
	report      func(done, total int64)
	mu          sync.Mutex
	done, total int64
	closed      bool
	// left holds what is still to be counted of each source.
	left map[*source.Source]int64
}

// newMeter returns nil, which counts nothing, if the settings ask for no progress.
func newMeter(sources []*source.Source, config *source.Config) *meter {
	if config.Progress == nil {
		return nil
	}
	m := &meter{report: config.Progress, left: map[*source.Source]int64{}}
	for _, src := range sources {
		if src.File != nil && src.Covered && !lines.Unchanged(src, config) {
			m.left[src] = src.File.Size()
			m.total += m.left[src]
		}
	}
	m.report(0, m.total)
	return m
}

// update notes that no more than so many bytes of a source are still to be read.
func (m *meter) update(src *source.Source, left int64) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if gain := m.left[src] - max(left, 0); gain > 0 && !m.closed {
		m.done += gain
		m.left[src] -= gain
		m.report(m.done, m.total)
	}
}

// close silences a reader that outlives the fold.
func (m *meter) close() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}
