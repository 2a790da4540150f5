package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

// fix runs the fix lane once the notifiers have been told, since it may take as long as fix.timeout. It returns the
// report with what the lane did, and tells the notifiers of any fix that changed.
func (c Cycle) fix(ctx context.Context, seen *observation, view *query.View, told *report.Report) (*report.Report, error) {
	if c.Fix == nil {
		return told, nil
	}
	subjects, err := view.Subjects(ctx, seen.private)
	if err != nil {
		return nil, err
	}
	seen.Model.AddCost(c.Fix(ctx, subjects))
	if c.Scheduled { // the lane works in the background, and the next cycle reports it
		return told, nil
	}
	rep, err := c.report(ctx, seen, view)
	if err != nil {
		return nil, err
	}
	rep.Digest, rep.Notifications = told.Digest, told.Notifications
	if slices.EqualFunc(rep.Fixes, told.Fixes, func(a, b report.Fix) bool { return a.ID == b.ID && a.State == b.State }) {
		return rep, nil
	}
	c.tell(ctx, seen, view, rep)
	for i, later := range rep.Notifications {
		if j := slices.IndexFunc(told.Notifications, func(n report.Notifier) bool { return n.Name == later.Name }); j >= 0 {
			rep.Notifications[i].Sent += told.Notifications[j].Sent
		}
	}
	return rep, nil
}
