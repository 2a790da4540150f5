package cycle

import (
	"context"
	"maps"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

// conclude is the half of a cycle that needs no lock: it explains, reports and notifies.
func (c Cycle) conclude(ctx context.Context, seen *observation) (*report.Report, error) {
	shown := c.query(seen)
	if !c.duties.wholeFleet || shown.Host == "" {
		page, rep, err := c.act(ctx, seen, shown)
		if err != nil {
			return nil, err
		}
		return rep, page.Narrow(ctx, rep, c.Filter)
	}
	// What is done once for a fleet is done for all of it, whatever the report covers.
	c.Scoped = false
	_, whole, err := c.act(ctx, seen, query.Query{Now: seen.at})
	if err != nil {
		return nil, err
	}
	page, err := c.find(ctx, seen, shown)
	if err != nil {
		return nil, err
	}
	rep, err := c.report(ctx, seen, page)
	if err != nil {
		return nil, err
	}
	rep.Digest, rep.Notifications = whole.Digest, whole.Notifications
	return rep, page.Narrow(ctx, rep, c.Filter)
}

// query says what the report covers.
func (c Cycle) query(seen *observation) query.Query {
	q := query.Query{Now: seen.at, Limit: c.Limit}
	if c.Scoped {
		q.Sources = make(map[string]bool, len(seen.verdict.Covered)) // never nil, which would mean every source
		maps.Copy(q.Sources, seen.verdict.Covered)
	}
	if c.Scoped || c.ThisHost {
		q.Host = c.State.Fleet.HostName()
	}
	return q
}

// act has the model, the digest, the notifiers and the fix lane deal with the findings that query covers.
func (c Cycle) act(ctx context.Context, seen *observation, q query.Query) (*query.Page, *report.Report, error) {
	page, err := c.find(ctx, seen, q)
	if err != nil {
		return nil, nil, err
	}
	if c.duties.explain {
		page, err = c.consult(ctx, seen, page, q)
		if err != nil {
			return nil, nil, err
		}
	}
	digest, err := c.draftDigest(ctx, seen)
	if err != nil {
		return nil, nil, err
	}
	if err := c.finish(ctx, seen); err != nil {
		return nil, nil, err
	}
	rep, err := c.report(ctx, seen, page)
	if err != nil {
		return nil, nil, err
	}
	rep.Digest = c.issueDigest(ctx, digest)
	c.notify(ctx, seen, page, rep)
	rep, err = c.fix(ctx, seen, page, rep)
	return page, rep, err
}

// finish records that a cycle has run.
func (c Cycle) finish(ctx context.Context, seen *observation) error {
	if seen.verdict.Partial {
		return nil
	}
	seen.Ran = &seen.now
	if c.Scheduled {
		seen.Watched = &seen.now
	}
	return c.State.Store.Finished(ctx, &seen.Cycle)
}

func (c Cycle) report(ctx context.Context, seen *observation, page *query.Page) (*report.Report, error) {
	last, leftOut := seen.Cycle, 0
	last.Readings, leftOut = seen.verdict.Dormant.AddReadings(c.State.Redactor, seen.Readings, c.Brief)
	rep, err := page.Report(ctx, last)
	if err != nil {
		return nil, err
	}
	rep.Dormant = leftOut
	return rep, nil
}
