package diagnostics

import (
	"context"
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// grace is how long after its deadline a reader may take to notice it.
const grace = 2 * time.Second

// lease is a reader's right to change saved state. A system call on a stuck mount cannot be interrupted, so its reader
// is left behind, and must change nothing if it ever goes on.
type lease struct {
	mu      sync.Mutex
	revoked bool
}

// hold ends the calling goroutine if the lease has been revoked. A nil lease never is.
func (l *lease) hold() (release func()) {
	if l == nil {
		return func() {}
	}
	if l.mu.Lock(); l.revoked {
		l.mu.Unlock()
		runtime.Goexit()
	}
	return l.mu.Unlock
}

// revoke fails while the lease is held: a reader that waits for the store is not stuck.
func (l *lease) revoke() bool {
	if !l.mu.TryLock() {
		return false
	}
	defer l.mu.Unlock()
	l.revoked = true
	return true
}

// supervise runs the pass. It returns false if it left the pass behind, which then still owns its source.
func (p *pass) supervise(ctx context.Context) (reading *Reading, finished bool) {
	if p.key() == stdin || p.isConfigured() { // a pipe may take its time, and a command has its own limit
		return p.run(ctx), true
	}
	was := *p.source
	if p.covered && tail.IsStuck(p.path()) {
		return new(p.failure(&was, tail.ErrStuck)), true
	}
	p.lease = &lease{}
	result, ended := make(chan *Reading, 1), make(chan struct{})
	go func() {
		defer close(ended)
		result <- p.run(ctx)
	}()
	select {
	case reading := <-result:
		return reading, true
	case <-ctx.Done():
	}
	for {
		select {
		case reading := <-result:
			return reading, true
		case <-time.After(grace):
			if p.lease.revoke() {
				tail.MarkStuck(was.key(), ended)
				return new(p.failure(&was, tail.ErrStuck)), false
			}
		}
	}
}

// reclaim replaces the sources that abandoned passes own with what those last committed.
func (r *round) reclaim() {
	if len(r.abandoned) == 0 {
		return
	}
	s := r.Scan
	s.sources = maps.Clone(s.sources)
	defer func() { r.abandoned = nil }()
	for _, was := range r.abandoned {
		for key, owned := range s.sources {
			if key != was.key() && !strings.HasPrefix(key, was.key()+rowSeparator) {
				continue
			}
			src := &source{saved: owned.saved, covered: was.covered}
			if key == was.key() {
				src.file = was.file
			}
			src.damage = src.restore(s.settings.Redactor)
			s.sources[key] = src
		}
	}
}
