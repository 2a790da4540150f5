package cycle

import (
	"bytes"
	"context"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// clockSlack is how far in the future a period may have begun before the clock is taken to have been set back.
const clockSlack = time.Hour

// Digests says when digests are made, and where they are saved.
type Digests struct {
	Schedule  cron.Schedule
	Folder    reports.Folder
	Keep      int
	Rendering view.Options
}

// draft is a digest that is yet to be saved, with the periods that it ends and starts.
// It has no digest if it only starts a period.
type draft struct {
	from, to store.DigestMark
	digest   *report.Digest
	// due names the saved file, so that a second try replaces the first.
	due time.Time
}

// draftDigest returns nil unless something is due. It records nothing. A digest covers all sources, whatever the cycle does.
func (c Cycle) draftDigest(ctx context.Context, seen *observation) (*draft, error) {
	if !c.duties.digest {
		return nil, nil //nolint:nilnil // nothing is due
	}
	mark, err := c.State.Store.DigestMark(ctx)
	if err != nil {
		return nil, err
	}
	d := &draft{from: mark, to: mark, due: query.DigestDue(c.Digests.Schedule, mark.Began)}
	if mark.Began.IsZero() || c.Clocks != nil && mark.Began.Sub(seen.now) > clockSlack {
		d.to.Began = seen.now
		return d, nil
	}
	if seen.now.Before(d.due) {
		return nil, nil //nolint:nilnil // nothing is due
	}
	if _, err := c.recall(ctx, seen, seen.verdict.Dormant.Sources()); err != nil {
		return nil, err
	}
	readings, _ := seen.verdict.Dormant.AddReadings(c.State.Redactor, seen.Readings, false)
	q := query.Query{Now: seen.now, Closed: true, Host: c.duties.digestHost}
	page, err := query.Find(ctx, c.State, seen.verdict.Sessions, q)
	if err != nil {
		return nil, err
	}
	d.digest, d.to, err = page.Digest(ctx, mark, store.Cycle{Readings: readings, Ran: &seen.now}, seen.privacy)
	if err != nil {
		return nil, err
	}
	d.digest.Next = new(query.DigestDue(c.Digests.Schedule, seen.now))
	d.digest.Shareable.Next = d.digest.Next
	// A digest that cannot be saved is drafted again by every cycle, and must not cost a call each time.
	if c.duties.explain && c.Digests.Folder.Writable() {
		err = c.prioritise(ctx, seen, d.digest)
	}
	return d, err
}

// prioritise has the model say what to fix first. If the model fails, the digest says why.
func (c Cycle) prioritise(ctx context.Context, seen *observation, digest *report.Digest) error {
	page, err := query.Find(ctx, c.State, seen.verdict.Sessions, query.Query{Now: seen.now})
	if err != nil {
		return err
	}
	open, err := page.Subjects(ctx, seen.privacy)
	if err != nil {
		return err
	}
	open = open.Filter(func(r ledger.Record) bool { return r.Severity > finding.Info })
	var priorities []explain.Priority
	var spent report.Model
	c.Scheduled = false // there is no second chance, so it waits for its turn
	if err := c.asking(ctx, seen, func(ctx context.Context) { priorities, spent = c.Model.FixFirst(ctx, seen.at, open) }); err != nil {
		return err
	}
	for _, p := range priorities {
		f := open.Filter(func(r ledger.Record) bool { return r.ID == p.Finding }).All()[0]
		digest.FixFirst = append(digest.FixFirst, report.Priority{Finding: f.ID, Title: f.Title, Why: p.Why})
	}
	digest.Model, digest.Shareable.Model, digest.Shareable.FixFirst = spent, spent, digest.FixFirst
	seen.Model.AddCost(spent)
	return nil
}

// issueDigest is a cycle's last step, so that a cycle which fails leaves the digest due. It returns nil if there is
// none, if another process was first, or if it cannot be saved, which is logged and costs the report nothing.
func (c Cycle) issueDigest(ctx context.Context, d *draft) *report.Digest {
	if d == nil {
		return nil
	}
	issued, err := c.advance(ctx, d)
	if err != nil {
		c.Log.Warn("the digest was not saved, and the next cycle tries again", "error", c.Settings.Redactor.Text(err.Error()).String())
	}
	if err != nil || !issued {
		return nil
	}
	return d.digest
}

func (c Cycle) advance(ctx context.Context, d *draft) (bool, error) {
	unlock, err := c.State.Lock(ctx, c.Log)
	if err != nil {
		return false, err
	}
	defer unlock()
	if mark, err := c.State.Store.DigestMark(ctx); err != nil || !mark.Began.Equal(d.from.Began) {
		return false, err
	}
	var unsent []outbox.Notice
	if d.digest != nil {
		path, err := c.Digests.save(d)
		if err != nil {
			return false, err
		}
		c.Log.Info("digest saved", "path", c.Settings.Redactor.Text(path).String())
		if c.Notifiers != nil {
			notice := c.Notifiers.DigestNotice(privacy.DigestOf(d.digest))
			if c.duties.digestByDue {
				notice.At = d.lastDue(c.Digests.Schedule)
			}
			unsent = append(unsent, notice)
		}
	}
	return true, c.State.Store.SetDigestMark(ctx, d.to, unsent...)
}

// lastDue is the last time that the schedule named before the digest was made, which is later than due if some were missed.
func (d *draft) lastDue(schedule cron.Schedule) time.Time {
	last := d.due
	for next := query.DigestDue(schedule, last); next.After(last) && !next.After(d.digest.Now); next = query.DigestDue(schedule, last) {
		last = next
	}
	return last
}

func (ds *Digests) save(d *draft) (string, error) {
	var markdown bytes.Buffer
	if err := render.Markdown(&markdown, view.Digest(d.digest, ds.Rendering)); err != nil {
		return "", err
	}
	path, err := ds.Folder.Dated(d.due, markdown.Bytes())
	if err != nil {
		return "", err
	}
	if _, err := ds.Folder.Latest(markdown.Bytes()); err != nil {
		return "", err
	}
	return path, ds.Folder.Prune(ds.Keep)
}
