package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

// fix runs the fix lane once the notifiers have run, since it may take as long as fix.timeout. It returns the
// report with what the lane did, and notifies of any fix or trouble that changed.
func (c Cycle) fix(ctx context.Context, seen *observation, page *query.Page, before *report.Report) (*report.Report, error) {
	if !c.duties.fix {
		return before, nil
	}
	subjects, err := page.Subjects(ctx, seen.privacy)
	if err != nil {
		return nil, err
	}
	seen.Model.AddCost(c.Fix(ctx, subjects))
	if c.Scheduled { // the lane works in the background, and the next cycle reports it
		return before, nil
	}
	rep, err := c.report(ctx, seen, page)
	if err != nil {
		return nil, err
	}
	rep.Digest, rep.Notifications = before.Digest, before.Notifications
	sameFixes := slices.EqualFunc(rep.Fixes, before.Fixes, func(a, b report.Fix) bool { return a.ID == b.ID && a.State == b.State })
	if sameFixes && slices.EqualFunc(rep.Branch.AllTroubles(), before.Branch.AllTroubles(), func(a, b report.Trouble) bool { return a.ID == b.ID }) {
		return rep, nil
	}
	c.notify(ctx, seen, page, rep)
	for i, later := range rep.Notifications {
		if j := slices.IndexFunc(before.Notifications, func(n report.Notifier) bool { return n.Name == later.Name }); j >= 0 {
			rep.Notifications[i].Sent += before.Notifications[j].Sent
		}
	}
	return rep, nil
}
