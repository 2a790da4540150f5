package detect

// session.waste: today and in the 7 days before, a fifth of a project's tokens went on requests with over 200,000 tokens
// of context, or a quarter of its uncached input on writing a cache again that had expired in a pause. Key: the project.
//
// Each share is of tokens that cost about the same, so no prices are needed. In ordinary use the first was 21% of
// Claude Code's usage. Look-alikes: one long pause in a quiet week, and a cache that is lost for another reason.

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	wasteDays = 7
	// A share in percent, and a number of tokens, must both be reached.
	largeShare, minLarge     = 20, 5_000_000
	expiredShare, minExpired = 25, 500_000
	// minSpent is the least that a tree must have used in the week to be counted. One that is counted cannot be dormant.
	minSpent = 200_000
)

// spending is the tokens of some requests.
type spending struct {
	// All is input and output, and Uncached is the input that no cache held.
	All      int64 `json:"all"`
	Uncached int64 `json:"uncached,omitempty"`
	// Large is the input of requests with a very large context. Expired was written to the cache again after a pause.
	Large   int64 `json:"large,omitempty"`
	Expired int64 `json:"expired,omitempty"`
}

func (s *spending) add(other spending) {
	s.All += other.All
	s.Uncached += other.Uncached
	s.Large += other.Large
	s.Expired += other.Expired
}

type wasteMemory struct {
	// Days holds the newest days in UTC with any request, oldest first.
	Days []spentDay `json:"days,omitempty"`
	// Last is the newest request that was wasteful.
	Last finding.Evidence `json:"last,omitzero"`
}

type spentDay struct {
	Day time.Time `json:"day"`
	spending
}

// watch must see a step before the cache's memory does.
func (w *wasteMemory) watch(m *moment) {
	if m.Type != transcript.Usage || m.Copied {
		return
	}
	spent := spending{All: m.Usage.Input + m.Usage.Output, Uncached: m.Usage.Input - m.Usage.Cached, Expired: m.thread.Memory.Cache.expired(m)}
	if m.Load.Context > session.VeryLargeContext {
		spent.Large = m.Load.Context
		w.Last = m.Env.Evidence(m.Line, m.Time, redact.Sprintf("request with %d tokens of context", spent.Large))
	}
	if spent.Expired > 0 {
		pause := m.Time.Sub(m.thread.Memory.Cache.At)
		w.Last = m.Env.Evidence(m.Line, m.Time, redact.Sprintf("request wrote %d tokens to the cache again after %.0f minutes", spent.Expired, pause.Minutes()))
	}
	if today := m.Time.UTC().Truncate(day); len(w.Days) == 0 || today.After(w.Days[len(w.Days)-1].Day) {
		w.Days = newest(append(w.Days, spentDay{Day: today}), wasteDays+1)
	}
	w.Days[len(w.Days)-1].add(spent)
}

// treeSpending is what one tree spent in the week.
type treeSpending struct {
	spending
	root    *session.Summary
	project redact.Text
	last    finding.Evidence
	// until is when the last of it leaves the week.
	until time.Time
}

// spent returns what is still in the week at a time, or false if that is too little to be counted.
func (c *Case) spent(at time.Time) (t treeSpending, ok bool) {
	for member := range c.Root.All {
		memory := &c.memory(member).Waste
		for _, d := range memory.Days {
			if end := d.Day.Add((wasteDays + 1) * day); at.Before(end) {
				t.add(d.spending)
				t.until = slices.MaxFunc([]time.Time{t.until, end}, time.Time.Compare)
			}
		}
		if memory.Last.Time.After(t.last.Time) {
			t.last = memory.Last
		}
	}
	return t, t.All >= minSpent
}

// waste holds each project's trees, by its name in lower case.
type waste map[string][]treeSpending

// add takes in one tree, and reports whether it has wasted anything.
func (w waste) add(c *Case) bool {
	t, ok := c.spent(c.Now)
	if !ok {
		return false
	}
	t.root, t.project = c.Root.Summary, c.Root.Project(c.Redactor)
	if key := strings.ToLower(t.project.String()); key != "" {
		w[key] = append(w[key], t)
	}
	return t.Large+t.Expired > 0
}

func (w waste) parts() (parts []Part) {
	for _, project := range slices.Sorted(maps.Keys(w)) {
		var sum spending
		for _, t := range w[project] {
			sum.add(t.spending)
		}
		large := sum.Large >= minLarge && sum.Large*100 >= largeShare*sum.All
		expired := sum.Expired >= minExpired && sum.Expired*100 >= expiredShare*sum.Uncached
		for _, t := range w[project] {
			var cost finding.Cost
			var shares, remedies []redact.Text
			if large {
				cost.Tokens += t.Large
				shares = append(shares, redact.Sprintf("%d%% of its tokens on contexts over 200,000", percent(sum.Large, sum.All)))
				remedies = append(remedies, redact.Const("Every request pays for the whole context, so compact or start a new session between tasks."))
			}
			if expired {
				cost.Tokens += t.Expired
				shares = append(shares, redact.Sprintf("%d%% of its uncached input on caches that had expired", percent(sum.Expired, sum.Uncached)))
				remedies = append(remedies, redact.Const("A cache expires in a pause, so compact a long session before you leave it, or go on from its checkpoint."))
			}
			if cost.Tokens == 0 {
				continue
			}
			part := newFinding(finding.ID(finding.SessionWaste, project), finding.SessionWaste, t.root.ID, wording{
				title:  redact.Sprintf("This week %s spent %s", t.project, redact.Join(shares, ", and ")),
				remedy: redact.Join(remedies, " "),
			}, t.last)
			part.Severity, part.Cost = finding.Info, cost
			parts = append(parts, Part{t.root, part})
		}
	}
	return parts
}

func percent(part, whole int64) int64 { return part * 100 / max(whole, part, 1) }
