package pgtest

import (
	"sync"
	"testing"
)

// Shared is one server for all the tests of a package, each of which takes a [Server.NewDatabase] and never crashes it.
// The first to ask starts it, and TestMain calls Stop.
type Shared struct {
	// Settings are as for [Start].
	Settings []string

	mu     sync.Mutex
	server *Server
	stop   func()
}

// For returns the server, with this test as the one that its failures fail.
func (s *Shared) For(t testing.TB) *Server {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		s.Stop() // one that failed to start
		s.server = start(t, func(stop func()) { s.stop = stop }, s.Settings)
	}
	server := *s.server
	server.t = t
	return &server
}

// Stop ends the server, if it was started.
func (s *Shared) Stop() {
	if s.stop != nil {
		s.stop()
	}
}
