package faults

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// footprint is what a watch holds between two cycles.
type footprint struct{ Goroutines, Descriptors, Heap, State, Files int64 }

func (s *site) footprint() footprint {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/proc/self/fd")
	require.NoError(s.t, err)
	f := footprint{Goroutines: int64(runtime.NumGoroutine()), Descriptors: int64(len(descriptors)), Heap: int64(memory.HeapAlloc)}
	require.NoError(s.t, filepath.Walk(s.state, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			f.State, f.Files = f.State+info.Size(), f.Files+1
		}
		return err
	}))
	return f
}

// The cycles span months. Every day brings an error and a session that were never seen before, so the state would
// grow for ever if retention missed anything of theirs.
func TestAWatchLevelsOff(t *testing.T) {
	testenv.Costly(t, "it runs months of cycles")
	peers, random := newPeers(t), seeded(t)
	days, perDay := rounds(104, 104, 200), rounds(1, 1, 50)
	interval := day / time.Duration(perDay)
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, fmt.Sprintf("schedule = '@every %s'", interval), "reports.keep = 5", "sources.private = ['.claude']", "digest.schedule = 'weekly'",
			"model.name = 'scripted'", "model.url = '"+peers.URL+"/v1'", "[[notify]]", "type = 'ntfy'", "url = '"+peers.URL+"/hook'")
		_, log := s.watch()
		s.pass(0)
		var halfway footprint
		for today := range days {
			s.fail(word(today)+" broke", 3)
			s.append(transcript(today), s.turn(today, 5))
			for range perDay {
				s.fail(messages[random.IntN(len(messages))], 1+random.IntN(3))
				s.append(transcript(today), s.turn(today, 0))
				s.pass(interval)
			}
			s.rename("logs/app.log", "logs/app.log.1")
			require.NoError(t, os.RemoveAll(s.path(transcript(today-5))))
			require.NotContains(t, log.take(), "level=ERROR")
			if (today+1)%(days/8) == 0 {
				t.Logf("after %5d cycles: %+v", (today+1)*perDay, s.footprint())
			}
			if today+1 == days/2 {
				halfway = s.footprint()
			}
		}
		end := s.footprint()
		// The slack is for the peers' side of connections that have just been closed.
		assert.LessOrEqual(t, end.Goroutines, halfway.Goroutines+4)
		assert.LessOrEqual(t, end.Descriptors, halfway.Descriptors+4)
		assert.LessOrEqual(t, end.Heap, halfway.Heap+1<<20)
		assert.LessOrEqual(t, end.State, halfway.State*11/10)
		assert.LessOrEqual(t, end.Files, halfway.Files+2)
		assert.Contains(t, read(t, filepath.Join(s.state, "reports", "latest.md")), word(days-1)+" broke")
		assert.Contains(t, read(t, filepath.Join(s.state, "reports", "latest.md")), "A scripted cause")
	})
	assert.Greater(t, peers.asked.Load(), int64(days/2))
	assert.Greater(t, peers.told.Load(), int64(days/2))
}
