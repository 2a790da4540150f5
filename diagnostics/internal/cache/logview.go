package cache

import (
	"fmt"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// Logs is the dormant logs as the readers of other files see them. A file that turns up may be a copy of one, or what one
// was before it moved. It is safe for concurrent use.
type Logs struct {
	cache *Cache

	mu      sync.Mutex
	loaded  map[string]*source.Source
	failure error
}

// Logs returns the cache's logs, none of them loaded yet.
func (c *Cache) Logs() *Logs { return &Logs{cache: c, loaded: map[string]*source.Source{}} }

// Heads yields the key of each log, and how its files start.
func (l *Logs) Heads(yield func(string, tail.Heads) bool) {
	for e := range l.cache.index.all {
		if e.is(isLog) && !yield(e.key, e.heads) {
			return
		}
	}
}

// Has reports whether the source with this key is a dormant log.
func (l *Logs) Has(key string) bool {
	e := l.cache.index.find(key)
	return e != nil && e.is(isLog)
}

// Load returns a log's cursor, targets and coverage, and leaves it dormant. It returns nil if there is no such log.
func (l *Logs) Load(key string) *source.Source {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded[key] != nil || !l.Has(key) {
		return l.loaded[key]
	}
	saved, err := l.cache.archive.Load(key)
	if err != nil {
		l.failure = fmt.Errorf("load the state of a dormant log: %w", err)
		return nil
	}
	whole := &source.Source{Saved: saved}
	_ = stored.Decode(whole, l.cache.config.Redactor) // a damaged log has no cursor, whether it is dormant or not
	l.loaded[key] = &source.Source{
		Cursor: whole.Cursor, Summary: source.Summary{Targets: whole.Summary.Targets}, Covered: l.cache.index.find(key).is(isCovered),
	}
	return l.loaded[key]
}

// Err returns an error if a load has failed. What was read since may count lines again, and must not be stored.
func (l *Logs) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}
