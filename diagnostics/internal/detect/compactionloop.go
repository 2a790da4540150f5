package detect

// session.compaction-loop: three automatic compactions in 10 minutes, five in 30, or three failures in a row. It lasts
// until the session has worked for 30 minutes without one, or until one succeeds. Key: the root session.
//
// Look-alikes: compactions that a person asked for, and a long session's. In ordinary use none came within 14 minutes.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	quickCompactions, quickWindow = 3, 10 * time.Minute
	slowCompactions, slowWindow   = 5, 30 * time.Minute
	failedCompactions             = 3
)

type compactionMemory struct {
	// Automatic holds the newest automatic ones, and Rapid says that they have come too fast.
	Automatic []finding.Evidence `json:"automatic,omitempty"`
	Rapid     bool               `json:"rapid,omitempty"`
	Failures  int                `json:"failures,omitempty"`
	Failure   *finding.Evidence  `json:"failure,omitempty"`
}

func (c *compactionMemory) watch(m *moment) {
	if n := len(c.Automatic); n > 0 && m.Type == transcript.Reply && m.Time.Sub(c.Automatic[n-1].Time) > slowWindow {
		c.Automatic, c.Rapid = nil, false
	}
	if m.Type != transcript.Compaction || m.More {
		return
	}
	if m.Outcome != transcript.Succeeded {
		c.Failures, c.Failure = c.Failures+1, new(m.Evidence())
		return
	}
	if c.Failures, c.Failure = 0, nil; m.Origin == transcript.Automatic {
		c.Automatic = newest(append(c.Automatic, m.Evidence()), slowCompactions)
		c.Rapid = c.Rapid || c.within(quickCompactions, quickWindow) || c.within(slowCompactions, slowWindow)
	}
}

func (c *compactionMemory) within(count int, window time.Duration) bool {
	last := newest(c.Automatic, count)
	return len(last) == count && last[count-1].Time.Sub(last[0].Time) <= window
}

func compactionLoop(c *Case) *finding.Finding {
	for memory := range c.current {
		words := wording{command: c.checkpointCommand()}
		switch compactions := memory.Compactions; {
		case compactions.Failures >= failedCompactions:
			words.title = redact.Sprintf("Compaction failed %d times in a row", compactions.Failures)
			words.remedy = redact.Const("The context keeps growing until the provider refuses it. Start a new session from a checkpoint.")
			return c.condition(finding.SessionCompactionLoop, words, *compactions.Failure)
		case compactions.Rapid:
			last := compactions.Automatic
			words.title = redact.Sprintf("Compacted %d times in %.0f minutes", len(last), max(last[len(last)-1].Time.Sub(last[0].Time).Minutes(), 1))
			words.remedy = redact.Const("Little room is left after each one. Stop it, then trim its instructions and tools, split the task, or use a larger context.")
			return c.condition(finding.SessionCompactionLoop, words, last...)
		}
	}
	return nil
}
