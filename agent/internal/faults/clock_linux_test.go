package faults

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

var monday = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func TestAClockThatJumpsLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	s, random := newSite(t), seeded(t)
	s.date = monday
	s.fail("said only once", 1)
	s.append(transcript(1), s.turn(1, 5))
	s.run("scan")
	s.run("mute", "--kind", "session.loop", "--for", "2d")
	jumps := []time.Duration{time.Hour, 3 * day, 40 * day, 9 * 365 * day}
	for round := range rounds(4, 8, 100) {
		jump := jumps[round/2%len(jumps)] * time.Duration(1-round%2*2)
		for _, by := range []time.Duration{jump, -jump} { // it is set wrong, and then right
			s.date = s.date.Add(by)
			for scan := range 1 + random.IntN(2) {
				s.date = s.date.Add(time.Minute)
				s.fail(messages[random.IntN(len(messages))], 1+random.IntN(5))
				if said := s.run("scan").stderr; scan == 0 && by == jump && jump.Abs() > day {
					assert.Contains(t, said, "the clock was set", jump)
				}
			}
		}
		all := s.findings("report", "--closed", "--history")
		s.requireCounted(all)
		for _, f := range all {
			require.NotEqual(t, "resolved", f.Status, "%s after %s", f.Title, jump)
			require.Equal(t, f.Kind == "session.loop", f.Status == "muted", "%s after %s", f.Title, jump)
		}
	}
}

// The kernel's own clocks are moved as a suspend moves them, in a time namespace.
func TestALaptopThatSleepsStallsNoSession(t *testing.T) {
	t.Parallel()
	testenv.Works(t, "unshare", "--map-root-user", "--time", "--boottime", "1", "true")
	s, random := newSite(t), seeded(t)
	s.date = monday
	s.append(".copilot/session-state/s1/events.jsonl", `{"type":"session.start","data":{"sessionId":"s1","producer":"copilot-agent"},"id":"1","parentId":null,"timestamp":"2026-03-02T09:00:00Z"}
{"type":"user.message","data":{"content":"Run the slow job"},"id":"2","parentId":"1","timestamp":"2026-03-02T09:00:00Z"}
`)
	var awake, asleep time.Duration
	stateAfter := func(working, sleeping time.Duration) string {
		awake, asleep = awake+working, asleep+sleeping
		s.date = monday.Add(awake + asleep)
		s.fail(messages[0], 1)
		o := s.under("unshare", "--map-root-user", "--time", "--monotonic", fmt.Sprint(int(awake.Seconds())),
			"--boottime", fmt.Sprint(int((awake+asleep).Seconds()))).run("scan", "--format", "json")
		require.Empty(t, o.stderr, "a sleep is not taken for a clock that was set")
		var report struct {
			Findings findings
			Sessions []struct{ State string }
		}
		require.NoError(t, json.Unmarshal([]byte(o.stdout), &report))
		s.requireCounted(report.Findings)
		require.Len(t, report.Sessions, 1)
		return report.Sessions[0].State
	}
	assert.Equal(t, "working", stateAfter(time.Minute, 0))
	for range 5 {
		assert.Equal(t, "working", stateAfter(5*time.Minute, time.Duration(1+random.IntN(240))*time.Minute))
	}
	assert.Equal(t, "stalled", stateAfter(5*time.Minute, 0))
	stateAfter(time.Minute, 3*day)
}
