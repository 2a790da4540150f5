package diagnostics

import "sync"

// meter adds up how far a fold has come. A file weighs its size, unless it is known to be unchanged.
type meter struct {
	tell        func(done, total int64)
	mu          sync.Mutex
	done, total int64
	closed      bool
	// left holds what is still to be counted of each source.
	left map[*source]int64
}

func (s *Scan) newMeter(sources []*source) *meter {
	m := &meter{tell: s.settings.Progress, left: map[*source]int64{}}
	if m.tell == nil {
		return m
	}
	for _, src := range sources {
		if src.file != nil && src.covered && !(&pass{Scan: s, source: src}).unchanged() {
			m.left[src] = size(src.file.Info)
			m.total += m.left[src]
		}
	}
	m.tell(0, m.total)
	return m
}

// leave notes that no more than so many bytes of a source are still to be read.
func (m *meter) leave(src *source, bytes int64) {
	if m == nil || m.tell == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if gain := m.left[src] - max(bytes, 0); gain > 0 && !m.closed {
		m.done, m.left[src] = m.done+gain, m.left[src]-gain
		m.tell(m.done, m.total)
	}
}

// close silences a reader that outlives the fold.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}
