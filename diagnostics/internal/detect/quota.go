package detect

// session.quota: a window of an account's usage limit is 90% used, or a limit that says when it ends has stopped a
// session's last turn. It ends at that time. Key: the agent and the hour of the reset, so that all the sessions of one
// account make one finding. It names only the sessions that were stopped.
//
// Look-alikes: a rate limit of seconds, an overload, and an unpaid bill, which are all session.api-failure.

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// quotaWarning and quotaSpent are in percent.
	quotaWarning, quotaSpent = 90, 100
	maxWindows               = 4
	// longestLimit is more than any provider's window. A later reset is a misreading.
	longestLimit = 40 * day
)

// quotaMemory holds the last reading of each window.
type quotaMemory struct {
	Windows []windowReading `json:"windows,omitempty"`
}

type windowReading struct {
	transcript.Window
	// Seen is where Used was first read. It is kept only from quotaWarning on.
	Seen *finding.Evidence `json:"seen,omitempty"`
}

func (q *quotaMemory) watch(m *moment) {
	for _, w := range m.Windows {
		if m.Copied || !w.Resets.After(m.Time) || w.Resets.Sub(m.Time) > longestLimit {
			continue
		}
		i := slices.IndexFunc(q.Windows, func(known windowReading) bool { return known.Limit == w.Limit && known.Minutes == w.Minutes })
		if i >= 0 {
			if known := q.Windows[i]; known.Used == w.Used && known.Resets.Sub(w.Resets).Abs() < time.Minute {
				continue
			}
			q.Windows = slices.Delete(q.Windows, i, i+1)
		}
		reading := windowReading{Window: w}
		if w.Used >= quotaWarning {
			reading.Seen = new(m.Env.Evidence(m.Line, m.Time, redact.Sprintf("%d%% of the %s used", w.Used, limitName(w))))
		}
		q.Windows = newest(append(q.Windows, reading), maxWindows)
	}
}

func limitName(w transcript.Window) redact.Text {
	const hour, week = 60, 7 * 24 * 60
	switch {
	case w.Minutes >= week-hour && w.Minutes <= week+hour:
		return redact.Const("weekly usage limit")
	case w.Minutes >= hour:
		return redact.Sprintf("%d-hour usage limit", (w.Minutes+hour/2)/hour)
	}
	return redact.Const("usage limit")
}

// limitEnds returns when the usage limit ends that stopped the root's last turn, or zero if none did.
func (c *Case) limitEnds() time.Time {
	memory := c.memory(c.Root)
	run := memory.Failures.Ended
	if run == nil || run.Status >= 500 || run.Unpaid {
		return time.Time{}
	}
	at, limited := run.Last.Time, run.Status == 429 || quotaWords.MatchString(run.Message.String())
	var stated, spent time.Time
	if limited {
		stated = resetTime(run.Reset.String(), at, time.Local)
	}
	fullestFirst := func(a, b windowReading) int { return cmp.Compare(b.Used, a.Used) }
	for _, w := range slices.SortedStableFunc(slices.Values(memory.Quota.Windows), fullestFirst) {
		if !w.Resets.After(at) {
			continue
		}
		// The words give the minute on the agent's clock, and zones differ by quarters of an hour. A window is exact.
		if apart := w.Resets.Truncate(time.Minute).Sub(stated).Abs(); apart <= day && apart%(15*time.Minute) == 0 && (apart == 0 || !zonePart.MatchString(run.Reset.String())) {
			return w.Resets
		}
		if w.Used >= quotaSpent && (limited || run.Message.String() == transcript.UnrecordedError) {
			spent = fold.Later(spent, w.Resets)
		}
	}
	if stated.Before(at.Add(-time.Minute)) || stated.Sub(at) > longestLimit {
		return spent
	}
	return stated
}

// Limit returns the usage limit that stopped a member's last turn, also once that limit has ended. Only the root has one.
func (c *Case) Limit(member *session.Tree) finding.Limit {
	if member != c.Root || c.Root.Superseded {
		return finding.Limit{}
	}
	ends := c.limitEnds()
	if ends.IsZero() {
		return finding.Limit{}
	}
	return finding.Limit{Ends: ends, Finding: c.quotaID(ends)}
}

// quotaID allows for readings of one reset that differ by seconds. Many resets fall on a quarter of an hour, so the
// hour that it goes by begins between two of those.
func (c *Case) quotaID(resets time.Time) string {
	hour := resets.Add(-37*time.Minute - 30*time.Second).UTC().Truncate(time.Hour)
	return finding.ID(finding.SessionQuota, c.Format.Agent, hour.Format(time.RFC3339))
}

// quotaEnds returns the last time at which a session.quota of the tree ends, or zero.
func (c *Case) quotaEnds() time.Time {
	ends := c.limitEnds()
	for w := range c.fullWindows {
		ends = fold.Later(ends, w.Resets)
	}
	return ends
}

// fullWindows yields the readings of the whole tree that have reached quotaWarning.
func (c *Case) fullWindows(yield func(windowReading) bool) {
	for member := range c.Root.All {
		for _, w := range c.memory(member).Quota.Windows {
			if w.Seen != nil && !yield(w) {
				return
			}
		}
	}
}

// quotas is no row of rules, because a tree can be near the end of several windows at once.
func (c *Case) quotas() []finding.Finding {
	found, agent := map[string]finding.Finding{}, c.Redactor.Text(c.Format.Agent)
	resets := func(at time.Time) redact.Text { return c.Redactor.Text(at.UTC().Format("2006-01-02 15:04 UTC")) }
	for w := range c.fullWindows {
		id := c.quotaID(w.Resets)
		if !w.Resets.After(c.Now) || w.Seen.Time.Before(found[id].LastSeen) {
			continue
		}
		f := newFinding(id, finding.SessionQuota, "", wording{
			title:  redact.Sprintf("%d%% of %s's %s is used; it resets %s", w.Used, agent, limitName(w.Window), resets(w.Resets)),
			remedy: redact.Const("Keep what is left for the work that matters most, or switch model or account. At 100% every session of the account stops."),
		}, *w.Seen)
		f.Sessions = nil
		found[id] = f
	}
	if limit := c.Limit(c.Root); limit.Ends.After(c.Now) {
		words := wording{
			title:  redact.Sprintf("Stopped by %s's usage limit, which resets %s", agent, resets(limit.Ends)),
			remedy: redact.Const("Wait for it to reset, or switch model or account, then prompt again."),
		}
		if c.State(c.Root) == finding.Ended {
			words.command = c.ResumeCommand()
		}
		found[limit.Finding] = newFinding(limit.Finding, finding.SessionQuota, c.Root.ID, words, c.memory(c.Root).Failures.Ended.evidence()...)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b finding.Finding) int { return cmp.Compare(a.ID, b.ID) })
}
