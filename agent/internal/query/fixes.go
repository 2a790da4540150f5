package query

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
)

// fixes returns the proposals that are under way, oldest first. A view of some sources or hosts has only those of its findings.
func (v *View) fixes(ctx context.Context) ([]report.Fix, error) {
	fixes := []report.Fix{}
	if v.fleet != nil && !v.state.Shares() {
		return fixes, nil
	}
	all, err := v.state.Ledger.Proposals(ctx)
	for _, p := range all {
		its := func(e Entry) bool { return e.ID == p.Finding }
		if p.Open() && (v.query.Sources == nil && v.query.Host == "" || slices.ContainsFunc(v.entries, its)) {
			fixes = append(fixes, p.Summary())
		}
	}
	return fixes, err
}
