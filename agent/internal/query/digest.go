package query

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Digest returns the digest in the making, and changes nothing. The schedule is nil if there is none.
func (d *Reader) Digest(ctx context.Context, now time.Time, schedule cron.Schedule) (*report.Digest, error) {
	view, err := d.look(ctx, Query{Now: now, Closed: true})
	if err != nil {
		return nil, err
	}
	mark, err := d.state.Store.DigestMark(ctx)
	if err != nil {
		return nil, err
	}
	last, err := view.lastCycle(ctx)
	if err != nil {
		return nil, err
	}
	fixes, err := view.fixes(ctx)
	if err != nil {
		return nil, err
	}
	digest := view.digestOf(mark, last)
	digest.Awaiting = awaiting(fixes)
	for page, err := range view.pages(ctx) {
		if err != nil {
			return nil, err
		}
		for _, e := range page.entries {
			place(digest, e, mark)
		}
	}
	if mark.Began.IsZero() {
		mark.Began = now
	}
	if schedule != nil {
		digest.Next = new(DigestDue(schedule, mark.Began))
	}
	return digest, nil
}

// DigestDue returns when the digest of a period is due. A schedule goes by this machine's time zone.
func DigestDue(schedule cron.Schedule, began time.Time) time.Time {
	return schedule.Next(began.Local()).UTC()
}

// Digest returns what has changed since a mark, with its shareable variant, and the mark for the next. The view must
// cover closed findings too.
func (v *View) Digest(ctx context.Context, mark store.DigestMark, last store.Cycle, private map[string]bool) (*report.Digest, store.DigestMark, error) {
	fixes, err := v.fixes(ctx)
	if err != nil {
		return nil, mark, err
	}
	digest, next := v.digestOf(mark, last), store.DigestMark{Began: v.query.Now, Made: true}
	digest.Awaiting, digest.Shareable = awaiting(fixes), v.digestOf(mark, last)
	public := map[string]bool{} // of the findings that have a fix
	for _, f := range digest.Awaiting {
		public[f.Finding] = false
	}
	for page, err := range v.pages(ctx) {
		if err != nil {
			return nil, mark, err
		}
		stillOpen := map[string]bool{}
		for _, e := range page.without(private) {
			place(digest.Shareable, e, mark)
			stillOpen[e.ID] = e.Open()
			if _, hasFix := public[e.ID]; hasFix {
				public[e.ID] = true
			}
		}
		for _, e := range page.entries {
			if place(digest, e, mark); e.Status != report.Resolved {
				next.Open = append(next.Open, e.ID)
			}
			if e.Open() && !stillOpen[e.ID] {
				digest.Shareable.Withheld++
			}
		}
	}
	digest.Shareable.Awaiting = slices.DeleteFunc(awaiting(fixes), func(f report.Fix) bool { return !public[f.Finding] })
	slices.Sort(next.Open)
	return digest, next, nil
}

// pages yields views that between them hold every finding of this one, the worst first. Each is good until the next.
func (v *View) pages(ctx context.Context) iter.Seq2[*View, error] {
	return func(yield func(*View, error) bool) {
		if len(v.beyond) == 0 {
			yield(v, nil)
			return
		}
		page := v.anew()
		all, err := page.survey(ctx, true)
		if err != nil {
			yield(nil, err)
			return
		}
		for refs := range slices.Chunk(all.refs, MaxHeld) {
			page.entries = page.entries[:0]
			for e, err := range page.load(ctx, idsOf(refs)) {
				if err != nil {
					yield(nil, err)
					return
				}
				page.entries = append(page.entries, e)
			}
			if !yield(page, nil) {
				return
			}
		}
	}
}

func awaiting(fixes []report.Fix) []report.Fix {
	return slices.DeleteFunc(append([]report.Fix{}, fixes...), func(f report.Fix) bool { return report.FixState(f.State) != proposal.Pending })
}

// digestOf returns a digest that has no findings or fixes yet.
func (v *View) digestOf(mark store.DigestMark, last store.Cycle) *report.Digest {
	d := &report.Digest{
		Schema: report.Schema, Now: v.query.Now, LastCycle: last.Ran, Fleet: v.fleet, FixFirst: []report.Priority{},
		New: []report.Change{}, Worse: []report.Change{}, Resolved: []report.Change{}, Unchanged: []report.Change{},
	}
	if mark.Made {
		d.Since = &mark.Began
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
func place(d *report.Digest, e Entry, mark store.DigestMark) {
	_, wasOpen := slices.BinarySearch(mark.Open, e.ID)
	turned := !mark.Made || e.LastChange.At.After(mark.Began)
	change := report.Change{ID: e.ID, Kind: e.Kind, Severity: e.Severity, Status: e.Status, Title: e.Title, Count: e.Count, LastSeen: e.LastSeen, LastChange: e.LastChange, Hosts: e.Hosts}
	switch {
	case e.Status == report.Resolved:
		if turned && e.LastChange.Status == report.Resolved && (wasOpen || !e.History) {
			d.Resolved = append(d.Resolved, change)
		}
	case e.Status == report.Muted:
		d.Muted++
	case e.History:
		d.History++
	case !turned:
		d.Unchanged = append(d.Unchanged, change)
	case wasOpen, mark.Made && e.LastChange.Status == report.Regressed:
		d.Worse = append(d.Worse, change)
	default: // also one that escalated before any digest had told of it
		d.New = append(d.New, change)
	}
}
