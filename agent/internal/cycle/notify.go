package cycle

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// notify hands the notifiers what may leave the machine, and adds to the report how they fared.
func (c Cycle) notify(ctx context.Context, seen *observation, page *query.Page, rep *report.Report) {
	if c.Notifiers == nil {
		return
	}
	rep.Notifications = c.duties.notify(c, ctx, seen, page, rep)
	if seen.verdict.Partial { // it would lack the heartbeat
		return
	}
	if err := c.State.Store.Notified(context.WithoutCancel(ctx), rep.Notifications); err != nil {
		c.Log.Warn("later reports will not say how the notifiers fared", "error", c.State.Redactor.Text(err.Error()).String())
	}
}

// notifyAlone gives every notifier the page.
func (c Cycle) notifyAlone(ctx context.Context, seen *observation, page *query.Page, rep *report.Report) []report.Notifier {
	return c.Notifiers.Notify(ctx, c.news(ctx, seen, page, rep))
}

// notifyInFleet gives the fleet's notifiers the page, and the host's own notifiers its own findings.
func (c Cycle) notifyInFleet(ctx context.Context, seen *observation, page *query.Page, rep *report.Report) (fared []report.Notifier) {
	host, fleet := c.Notifiers.Split(c.State.Own)
	var news notify.News
	hasDesktop := len(host.Entries) > 0
	if hasDesktop {
		alone := c
		alone.State = c.State.Alone()
		own, err := query.Find(ctx, alone.State, seen.verdict.Sessions, alone.query(seen))
		var its *report.Report
		if err == nil {
			its, err = own.Report(ctx, seen.Cycle)
		}
		if err != nil {
			c.Log.Warn("the desktop was not notified", "error", c.State.Redactor.Text(err.Error()).String())
			host.Entries = nil
		} else {
			its.Fixes, its.Branch = rep.Fixes, rep.Branch
			news = alone.news(ctx, seen, own, its)
		}
	}
	switch {
	case len(fleet.Entries) == 0:
	case c.State.Fleet.Err() != nil: // so that a monitor notices that nobody is being notified
		host.Heartbeat, news.Recorded = config.Heartbeat{}, nil
	case c.duties.notifyFleet:
		shared := c.news(ctx, seen, page, rep)
		if hasDesktop { // a digest is forgotten only once both ledgers have it, so that falls to the desktop
			forget := news.Recorded
			news.Recorded = nil
			shared.Recorded = func() { news.Recorded = forget }
		}
		fared = fleet.Notify(ctx, shared)
	}
	return append(fared, host.Notify(ctx, news)...)
}

// news returns what notifiers may send of a page and its report.
func (c Cycle) news(ctx context.Context, seen *observation, page *query.Page, rep *report.Report) notify.News {
	findings, err := page.News(ctx, seen.privacy)
	if err != nil {
		c.Log.Warn("only the worst findings are sent", "error", c.State.Redactor.Text(err.Error()).String())
		findings = page.Shareable(seen.privacy)
	}
	news := notify.News{
		At: seen.at, Scope: c.scope(), Privacy: seen.privacy, Findings: findings, Incidents: rep.Incidents,
		Fixes:    privacy.FixesFor(findings, rep.Fixes),
		Troubles: rep.Branch.AllTroubles(),
		Sessions: seen.privacy.Sessions(rep.Sessions, seen.verdict.Sessions),
		Unlisted: func(ctx context.Context, id string) (bool, error) { return page.OmitsShareable(ctx, id, seen.privacy) },
	}
	news.Host, news.Muted, news.Judged = c.State.Fleet.HostName(), page.MutesIn, map[string]bool{}
	news.Partial = seen.verdict.Partial
	if seen.looked.After(news.At) {
		news.At = seen.looked
	}
	for _, s := range seen.verdict.Sessions {
		news.Judged[s.ID] = true
	}
	c.addDigests(ctx, &news)
	return news
}

// addDigests adds this cycle's digest, and any that an earlier one made but did not get into the outboxes.
func (c Cycle) addDigests(ctx context.Context, news *notify.News) {
	unsent, err := c.State.Store.UntoldDigests(ctx)
	if err != nil {
		c.Log.Warn("a digest may be sent late", "error", c.State.Redactor.Text(err.Error()).String())
	}
	if len(unsent) == 0 {
		return
	}
	news.Digests, news.Recorded = unsent, func() {
		if err := c.State.Store.DigestsTold(context.WithoutCancel(ctx), unsent); err != nil {
			c.Log.Warn("the next cycle offers the notifiers the digest again", "error", c.State.Redactor.Text(err.Error()).String())
		}
	}
}

// scope stands for the cycle's PATHs. It is a hash, because a path is not redacted.
func (c Cycle) scope() string {
	if !c.Scoped {
		return ""
	}
	paths := slices.Clone(c.Settings.Paths)
	for i, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			paths[i] = abs
		}
	}
	slices.Sort(paths)
	return finding.ID("scope", paths...)
}
