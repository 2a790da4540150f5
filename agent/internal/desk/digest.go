package desk

import (
	"context"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Digest returns the digest in the making, and changes nothing. The schedule is nil if there is none.
func (d *Desk) Digest(ctx context.Context, now time.Time, schedule cron.Schedule) (*report.Digest, error) {
	view, err := d.look(ctx, Query{Now: now, Closed: true, Hold: Outlines})
	if err != nil {
		return nil, err
	}
	mark, err := d.state.Store.DigestMark(ctx)
	if err != nil {
		return nil, err
	}
	last, err := d.state.Store.LastCycle(ctx)
	if err != nil {
		return nil, err
	}
	fixes, err := view.fixes(ctx)
	if err != nil {
		return nil, err
	}
	digest := digestOf(now, view.entries, fixes, mark, last)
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
// hold every finding, closed ones too.
func (v *View) Digest(ctx context.Context, mark store.DigestMark, last store.Cycle, private map[string]bool) (*report.Digest, store.DigestMark, error) {
	fixes, err := v.fixes(ctx)
	if err != nil {
		return nil, mark, err
	}
	digest := digestOf(v.query.Now, v.entries, fixes, mark, last)

	public, stillOpen, known := v.without(private), map[string]bool{}, map[string]bool{}
	for _, e := range public {
		known[e.ID], stillOpen[e.ID] = true, e.Open()
	}
	fixes = slices.DeleteFunc(fixes, func(f report.Fix) bool { return !known[f.Finding] })
	digest.Shareable = digestOf(v.query.Now, public, fixes, mark, last)

	next := store.DigestMark{Began: v.query.Now, Made: true}
	for _, e := range v.entries {
		if e.Status != report.Resolved {
			next.Open = append(next.Open, e.ID)
		}
		if e.Open() && !stillOpen[e.ID] {
			digest.Shareable.Withheld++
		}
	}
	slices.Sort(next.Open)
	return digest, next, nil
}

func digestOf(now time.Time, entries []Entry, fixes []report.Fix, mark store.DigestMark, last store.Cycle) *report.Digest {
	d := &report.Digest{
		Schema: report.Schema, Now: now, LastCycle: last.Ran, Awaiting: []report.Fix{}, FixFirst: []report.Priority{},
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
	for _, f := range fixes {
		if proposal.State(f.State) == proposal.Pending {
			d.Awaiting = append(d.Awaiting, f)
		}
	}
	for _, e := range entries {
		place(d, e, mark)
	}
	return d
}

// place puts a finding in its list or count, if it belongs in one.
func place(d *report.Digest, e Entry, mark store.DigestMark) {
	_, wasOpen := slices.BinarySearch(mark.Open, e.ID)
	turned := !mark.Made || e.Turn.At.After(mark.Began)
	change := report.Change{ID: e.ID, Kind: e.Kind, Severity: e.Severity, Status: e.Status, Title: e.Title, Count: e.Count, LastSeen: e.LastSeen, Turn: e.Turn}
	switch {
	case e.Status == report.Resolved:
		if turned && e.Turn.Status == report.Resolved && (wasOpen || !e.History) {
			d.Resolved = append(d.Resolved, change)
		}
	case e.Status == report.Muted:
		d.Muted++
	case e.History:
		d.History++
	case !turned:
		d.Unchanged = append(d.Unchanged, change)
	case wasOpen, mark.Made && e.Turn.Status == report.Regressed:
		d.Worse = append(d.Worse, change)
	default: // also one that escalated before any digest had told of it
		d.New = append(d.New, change)
	}
}
