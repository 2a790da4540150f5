package query

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Shareable returns the page's open findings as they may leave this machine, worst first. If any source is private,
// they have no analyses.
func (p *Page) Shareable(policy privacy.Policy) privacy.Findings {
	return p.shareable(p.Findings, policy)
}

func (s *snapshot) shareable(records []ledger.Record, policy privacy.Policy) privacy.Findings {
	return policy.Findings(records, s.classify).Filter(ledger.Record.Open)
}

// explained is [Page.Shareable] with those of the page's analyses that may leave too. If the page omits findings, its
// incidents are not known, and no analysis can be checked.
func (p *Page) explained(ctx context.Context, policy privacy.Policy) (privacy.Findings, error) {
	if policy.AllowsAll() || len(p.analyses) == 0 || p.Omitted != nil {
		return p.Shareable(policy), nil
	}
	incidents := p.incidents()
	ids := slices.Collect(maps.Keys(p.analyses))
	for _, incident := range incidents {
		ids = append(ids, incident.Findings...)
	}
	// The page may lack a private finding or source total, as its query leaves out closed findings or other sources.
	records := slices.Clone(p.Findings)
	for batch := range slices.Chunk(ids, ledger.MaxIDs) {
		whole, err := p.state.Own.Findings(ctx, p.query.Now, ledger.Filter{IDs: batch, Closed: true})
		if err != nil {
			return privacy.Findings{}, err
		}
		records = append(records, whole...)
	}
	return p.Shareable(policy.CheckAnalyses(p.analyses, records, incidents)), nil
}

// News returns the findings that notifiers may send. To the page's it adds the worst of the omitted ones whose status has
// just changed, so that a backlog of old ones hides no news.
func (p *Page) News(ctx context.Context, policy privacy.Policy) (privacy.Findings, error) {
	if p.Omitted == nil {
		return p.explained(ctx, policy)
	}
	q := p.query
	q.changedSince = q.Now.Add(-p.fleet.NewsWindow).Truncate(time.Millisecond)
	changed, err := p.find(ctx, q)
	if err != nil {
		return privacy.Findings{}, err
	}
	seen := map[string]bool{}
	once := slices.DeleteFunc(slices.Concat(p.Findings, changed.Findings), func(r ledger.Record) bool {
		repeated := seen[r.ID]
		seen[r.ID] = true
		return repeated
	})
	return p.shareable(once, policy), nil
}

// OmitsShareable reports whether the page omits findings, and the one with this id is open and may leave this machine.
func (p *Page) OmitsShareable(ctx context.Context, id string, policy privacy.Policy) (bool, error) {
	if p.Omitted == nil {
		return false, nil
	}
	records, err := p.records(ctx, ledger.Filter{IDs: []string{id}, Sources: p.scope})
	return len(p.shareable(records, policy).All()) > 0, err
}

// Subjects returns the findings that a model may be asked to fix, with their analyses: the shareable ones that are not
// history, worst first.
func (p *Page) Subjects(ctx context.Context, policy privacy.Policy) (privacy.Findings, error) {
	if err := p.loadAnswers(ctx); err != nil {
		return privacy.Findings{}, err
	}
	findings, err := p.explained(ctx, policy)
	return findings.Filter(func(r ledger.Record) bool { return !r.History }), err
}

// Subjects is [Page.Subjects] between cycles, for the finding with this id or, if idPrefix is empty, for all. The
// settings' globs are applied anew, so what was made private since the last cycle is left out.
func (d *Reader) Subjects(ctx context.Context, settings diagnostics.Settings, idPrefix string) (none privacy.Findings, _ error) {
	q := Query{Now: settings.Now}
	if idPrefix != "" {
		q.IDs = []string{idPrefix}
	}
	page, err := d.Find(ctx, q)
	if err != nil {
		return none, err
	}
	policy, err := privacy.FromSettings(ctx, d.state.Store, settings)
	if err != nil {
		return none, err
	}
	subjects, err := page.Subjects(ctx, policy)
	if err != nil || idPrefix == "" || len(subjects.All()) > 0 {
		return subjects, err
	}
	f := page.Findings[0]
	switch {
	case !f.Open():
		return none, fmt.Errorf("%w: finding %.8s is %s, and only an open one gets a fix; see `snagwatch show %.8s`", ErrRefused, f.ID, f.Status, f.ID)
	case f.History:
		return none, fmt.Errorf("%w: finding %.8s is history, as its sessions have been inactive for 24 hours; it can get a fix when it returns", ErrRefused, f.ID)
	}
	return none, fmt.Errorf("%w: finding %.8s is from a private source, which no model may see; that is set by sources.private", ErrRefused, f.ID)
}
