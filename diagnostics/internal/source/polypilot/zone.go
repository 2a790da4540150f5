package polypilot

import (
	"slices"
	"time"
)

// Older builds stamp the database in local time, and nothing marks which. The offset is found by pairing the
// database's prompts with the transcript's. Prompts sent at an exact interval can pair under a wrong offset, which can
// hide a gap in a session of over maxTurns turns.
const (
	zoneStep = 15 * time.Minute
	maxZone  = 14 * time.Hour
	// clockSlack is how far two records of one prompt may differ. It is the margin of the app's own comparison.
	clockSlack = 5 * time.Second
)

// zone returns how far the newest rows' clock is ahead of UTC. It is false if no offset pairs the prompts.
func (c *chat) zone(prompts []time.Time) (time.Duration, bool) {
	utc := c.pair(prompts, 0)
	best := utc
	for offset := zoneStep; offset <= maxZone; offset += zoneStep {
		for _, p := range []pairing{c.pair(prompts, -offset), c.pair(prompts, offset)} {
			// One pair in a hundred agrees by chance, so a zone has to explain most of what it lines up.
			if p.matched > best.matched && p.matched >= min(2, len(c.Turns), len(prompts)) && 2*p.matched > p.overlap {
				best = p
			}
		}
	}
	if utc.matched > 0 && utc.newest > best.newest {
		return 0, true // The app was upgraded during the session.
	}
	return best.offset, best.matched > 0
}

// pairing is how well the two lists of prompts agree under one offset.
type pairing struct {
	offset time.Duration
	// overlap counts the database's prompts within the span of the transcript's, and matched those that it holds.
	overlap, matched int
	// newest is the index of the last turn matched.
	newest int
}

func (c *chat) pair(prompts []time.Time, offset time.Duration) pairing {
	p := pairing{offset: offset}
	if len(prompts) == 0 {
		return p
	}
	for i, t := range c.Turns {
		sent := t.Sent.Add(-offset)
		if sent.Before(prompts[0].Add(-clockSlack)) || sent.After(prompts[len(prompts)-1].Add(clockSlack)) {
			continue
		}
		p.overlap++
		if slices.ContainsFunc(prompts, func(at time.Time) bool { return at.Sub(sent).Abs() <= clockSlack }) {
			p.matched, p.newest = p.matched+1, i
		}
	}
	return p
}
