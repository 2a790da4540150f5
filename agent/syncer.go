package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
)

// lanePoll is how often a sync that a person asked for looks whether the lane is free.
const lanePoll = 200 * time.Millisecond

// syncer runs the syncs that the page asks for. Each starts after any work that the lane is at, which may have read the
// decisions too early.
type syncer struct {
	agent  *Agent
	wanted chan struct{}
	// asked counts the requests, and started is that count as of the last sync that has started in every lane.
	asked, started atomic.Int64
}

func (a *Agent) newSyncer() *syncer { return &syncer{agent: a, wanted: make(chan struct{}, 1)} }

// request asks for a sync, and does not wait for it.
func (s *syncer) request() {
	s.asked.Add(1)
	select {
	case s.wanted <- struct{}{}:
	default: // one is yet to start, and will see this decision too
	}
}

// status is [Agent.laneStatus], but a sync that has yet to start also counts as work.
func (s *syncer) status() (busy bool, failure string) {
	owed := s.started.Load() != s.asked.Load()
	busy, failure = s.agent.laneStatus()
	return owed || busy, failure
}

// run syncs for each request, and at intervals unless those are 0, until ctx ends.
func (s *syncer) run(ctx context.Context, every time.Duration) {
	a := s.agent
	tick := time.Tick(every) // which is nil for 0
	var (
		retry   <-chan time.Time
		working sync.WaitGroup
		due     []config.Fix
		asked   int64
	)
	defer working.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wanted:
			asked, due = s.asked.Load(), a.setup.Load().Lanes()
		case <-tick:
			due = a.setup.Load().Lanes()
		case <-retry:
		}
		if setup := a.setup.Load(); a.options.runsFixes(setup) {
			due = a.startLanes(ctx, working.Go, setup, due, privacy.Findings{})
		} else {
			due = nil
		}
		if len(due) > 0 {
			retry = time.After(lanePoll)
		} else {
			s.started.Store(asked)
		}
	}
}
