package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// maxCostliest bounds the findings that a digest lists by their cost.
const maxCostliest = 5

// Digest returns the digest in the making, and changes nothing. The schedule is nil if there is none.
func (d *Reader) Digest(ctx context.Context, now time.Time, schedule cron.Schedule) (*report.Digest, error) {
	page, err := d.Find(ctx, Query{Now: now, Closed: true})
	if err != nil {
		return nil, err
	}
	period, err := d.state.Store.DigestMark(ctx)
	if err != nil {
		return nil, err
	}
	last, err := page.lastCycle(ctx)
	if err != nil {
		return nil, err
	}
	fixes, err := page.fixes(ctx)
	if err != nil {
		return nil, err
	}
	digest := page.digestOf(period, last)
	digest.Awaiting = awaiting(fixes)
	digest.Merged, err = page.mergedLines(ctx)
	if err != nil {
		return nil, err
	}
	digest.Troubles, err = page.troubles(ctx)
	if err != nil {
		return nil, err
	}
	for r, err := range page.Every(ctx) {
		if err != nil {
			return nil, err
		}
		place(digest, r, period)
	}
	if period.Began.IsZero() {
		period.Began = now
	}
	if schedule != nil {
		digest.Next = new(DigestDue(schedule, period.Began))
	}
	return digest, nil
}

// DigestDue returns when the digest of a period is due. A schedule goes by this machine's time zone.
func DigestDue(schedule cron.Schedule, began time.Time) time.Time {
	return schedule.Next(began.Local()).UTC()
}

// Digest returns what has changed in a period, with its shareable variant, and the start of the next period. The page's
// query must take closed findings too.
func (p *Page) Digest(ctx context.Context, period store.DigestMark, last store.Cycle, policy privacy.Policy) (*report.Digest, store.DigestMark, error) {
	fixes, err := p.fixes(ctx)
	if err != nil {
		return nil, period, err
	}
	digest := p.digestOf(period, last)
	digest.Awaiting = awaiting(fixes)
	digest.Merged, err = p.mergedLines(ctx)
	if err != nil {
		return nil, period, err
	}
	digest.Troubles, err = p.troubles(ctx)
	if err != nil {
		return nil, period, err
	}
	shareable := p.digestOf(period, last)
	shareable.Troubles, shareable.Merged = digest.Troubles, digest.Merged // these are in the repository
	digest.Shareable = shareable
	sharedFixes := map[string]bool{}
	next := store.DigestMark{Began: p.query.Now, Made: true}
	for r, err := range p.Every(ctx) {
		if err != nil {
			return nil, period, err
		}
		place(digest, r, period)
		if r.Status != report.Resolved {
			next.Open = append(next.Open, r.ID)
		}
		shared := policy.Findings([]ledger.Record{r}, p.classify)
		for _, part := range shared.All() {
			place(shareable, part, period)
		}
		for _, fix := range privacy.FixesFor(shared, digest.Awaiting).All() {
			sharedFixes[fix.ID] = true
		}
		if r.Open() && !slices.ContainsFunc(shared.All(), ledger.Record.Open) {
			shareable.Withheld++
		}
	}
	shareable.Awaiting = slices.DeleteFunc(awaiting(fixes), func(f report.Fix) bool { return !sharedFixes[f.ID] })
	// Without its private part, a finding may rank lower.
	for _, changes := range [][]report.Change{shareable.New, shareable.Worse, shareable.Resolved, shareable.Unchanged} {
		slices.SortFunc(changes, func(a, b report.Change) int {
			return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID))
		})
	}
	slices.Sort(next.Open)
	return digest, next, nil
}

func awaiting(fixes []report.Fix) []report.Fix {
	return slices.DeleteFunc(append([]report.Fix{}, fixes...), func(f report.Fix) bool { return report.FixState(f.State) != proposal.Pending })
}

// digestOf returns a digest that has no findings or fixes yet.
func (p *Page) digestOf(period store.DigestMark, last store.Cycle) *report.Digest {
	d := &report.Digest{
		Schema: report.Schema, Now: p.query.Now, LastCycle: last.Ran, Fleet: p.fleet.Report, FixFirst: []report.Priority{},
		Costliest: []report.Change{},
		New:       []report.Change{}, Worse: []report.Change{}, Resolved: []report.Change{}, Unchanged: []report.Change{},
	}
	if period.Made {
		d.Since = &period.Began
	}
	for _, reading := range last.Readings {
		switch {
		case !reading.Error.IsZero():
			d.Unreadable++
		case slices.ContainsFunc(reading.Skipped, func(s diagnostics.Skip) bool { return s.Bytes > 0 }):
			d.Skipped++
		case reading.Format == "" && len(reading.Skipped) > 0: // such as a glob that matches no file
			continue
		}
		d.Sources++
	}
	return d
}

// place puts a finding in its list or count, if it belongs in one.
func place(d *report.Digest, r ledger.Record, period store.DigestMark) {
	_, wasOpen := slices.BinarySearch(period.Open, r.ID)
	changed := !period.Made || r.LastChange.At.After(period.Began)
	change := report.Change{
		ID: r.ID, Kind: r.Kind, Severity: r.Severity, Status: r.Status, Title: r.Title,
		Count: r.Count, Cost: r.Cost, LastSeen: r.LastSeen, LastChange: r.LastChange, Hosts: r.Hosts,
	}
	if r.Open() && r.Cost.Tokens > 0 {
		d.Costliest = append(d.Costliest, change)
		slices.SortStableFunc(d.Costliest, func(a, b report.Change) int { return cmp.Compare(b.Cost.Tokens, a.Cost.Tokens) })
		d.Costliest = d.Costliest[:min(len(d.Costliest), maxCostliest)]
	}
	switch {
	case r.Status == report.Resolved:
		if changed && r.LastChange.Status == report.Resolved && (wasOpen || !r.History) {
			d.Resolved = append(d.Resolved, change)
		}
	case r.Status == report.Muted:
		d.Muted++
	case r.History:
		d.History++
	case !changed:
		d.Unchanged = append(d.Unchanged, change)
	case wasOpen, period.Made && r.LastChange.Status == report.Regressed:
		d.Worse = append(d.Worse, change)
	default: // also one that escalated before any digest had listed it
		d.New = append(d.New, change)
	}
}
