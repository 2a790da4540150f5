package detect

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Dormant reports whether every rule's timer has run out for a tree that has been quiet since an instant. A rule that
// reads the clock must be covered here or in [Case.QuietSince].
func Dormant(since, now time.Time, sleeps []fold.Span) bool {
	return now.Sub(since) > day && fold.Awake(since, now, sleeps) > max(liveFor, stallAfter)
}

// QuietSince returns the instant from which [Dormant] counts. It returns false if the tree must be judged in every
// cycle all the same: a lock or a live process has it, it waits for a person, or a rule measures it against the sleeps or the present.
func (c *Case) QuietSince() (since time.Time, ok bool) {
	locked := c.Writer != (transcript.Writer{}) && !c.Writer.Swept && (!c.Writer.Hooked || c.Writer.Life == probe.Alive)
	if locked || !c.Closed.IsZero() || c.State(c.Root) == finding.Waiting {
		return since, false
	}
	for memory := range c.current {
		if run := memory.Failures.Retried; run != nil && run.Last.Time.Sub(run.First.Time).Abs() >= retryingFor {
			return since, false
		}
	}
	since = c.quotaEnds()
	for member := range c.Root.All {
		file := c.Files[member.Summary]
		since = fold.Later(since, cmp.Or(member.Moved(), file.Clock, file.Touched))
		for _, o := range c.memory(member).Friction.Met {
			since = fold.Later(since, o.Last.Time.Add(o.rule().window()-day))
		}
	}
	// This may not depend on the present, since the clock may be put back.
	if spent, counted := c.spent(time.Time{}); counted {
		since = fold.Later(since, spent.until.Add(-day))
	}
	return since, true
}
