package cycle

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// tell hands the notifiers what may leave the machine, and adds to the report how they fared.
func (c Cycle) tell(ctx context.Context, seen *observation, view *query.View, rep *report.Report) {
	if c.Notifiers == nil {
		return
	}
	if c.State.Fleet != nil {
		rep.Notifications = c.notifyInFleet(ctx, seen, view, rep)
	} else {
		rep.Notifications = c.Notifiers.Notify(ctx, c.news(ctx, seen, view, rep))
	}
	if err := c.State.Store.Notified(context.WithoutCancel(ctx), rep.Notifications); err != nil {
		c.Log.Warn("later reports will not say how the notifiers fared", "error", c.State.Redactor.Text(err.Error()).String())
	}
}

// notifyInFleet tells the fleet's notifiers of the view, and the host's own of its own findings.
func (c Cycle) notifyInFleet(ctx context.Context, seen *observation, view *query.View, rep *report.Report) (fared []report.Notifier) {
	host, fleet := c.Notifiers.Split(c.State.Own)
	var news notify.News
	hasDesktop := len(host.Entries) > 0
	if hasDesktop {
		alone := c
		alone.State = c.State.Alone()
		own, err := query.Look(ctx, alone.State, seen.verdict.Sessions, alone.query(seen))
		var its *report.Report
		if err == nil {
			its, err = own.Report(ctx, seen.Cycle)
		}
		if err != nil {
			c.Log.Warn("the desktop was not told", "error", c.State.Redactor.Text(err.Error()).String())
			host.Entries = nil
		} else {
			its.Fixes = rep.Fixes
			news = alone.news(ctx, seen, own, its)
		}
	}
	switch {
	case len(fleet.Entries) == 0:
	case !c.State.Shares(): // so that a monitor notices that nobody is being told
		host.Heartbeat, news.Recorded = config.Heartbeat{}, nil
	case c.State.Ledger.Server().Worker:
		shared := c.news(ctx, seen, view, rep)
		if hasDesktop { // a digest is forgotten only once both ledgers have it, so that falls to the desktop
			forget := news.Recorded
			news.Recorded = nil
			shared.Recorded = func() { news.Recorded = forget }
		}
		fared = fleet.Notify(ctx, shared)
	}
	return append(fared, host.Notify(ctx, news)...)
}

// news is what a view's report lets notifiers tell.
func (c Cycle) news(ctx context.Context, seen *observation, view *query.View, rep *report.Report) notify.News {
	findings, err := view.News(ctx, seen.private)
	if err != nil {
		c.Log.Warn("only the worst findings are told", "error", c.State.Redactor.Text(err.Error()).String())
		findings = view.Shareable(seen.private)
	}
	news := notify.News{
		Unlisted: func(ctx context.Context, id string) (bool, error) { return view.Shares(ctx, id, seen.private) },
		At:       seen.at, Scope: c.scope(), Findings: findings, Incidents: rep.Incidents, Fixes: rep.Fixes,
		Sessions: shareableSessions(rep.Sessions, seen.verdict.Sessions, seen.private), Private: ledger.IDsOf(seen.private),
	}
	reported := make(map[string]report.Finding, len(rep.Findings))
	for _, f := range rep.Findings {
		reported[f.ID] = f
	}
	for i, f := range news.Findings {
		news.Findings[i].Analysis = reported[f.ID].Analysis
	}
	c.addDigests(ctx, &news)
	return news
}

// addDigests adds this cycle's digest, and any that an earlier one made but did not get into the outboxes.
func (c Cycle) addDigests(ctx context.Context, news *notify.News) {
	untold, err := c.State.Store.UntoldDigests(ctx)
	if err != nil {
		c.Log.Warn("a digest may be sent late", "error", c.State.Redactor.Text(err.Error()).String())
	}
	if len(untold) == 0 {
		return
	}
	news.Digests, news.Recorded = untold, func() {
		if err := c.State.Store.DigestsTold(context.WithoutCancel(ctx), untold); err != nil {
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

// shareableSessions returns those in scope as they may leave the machine, which depends on all of their trees.
func shareableSessions(inScope, all []finding.Session, private map[string]bool) []finding.Session {
	type key struct{ id, source string }
	public := map[key]finding.Session{}
	for _, s := range query.PublicSessions(slices.Concat(all, inScope), private) {
		public[key{s.ID, s.Source}] = s
	}
	var shareable []finding.Session
	for _, s := range inScope {
		if shown, ok := public[key{s.ID, s.Source}]; ok {
			s.Title = shown.Title
			shareable = append(shareable, s)
		}
	}
	return shareable
}
