package query

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/report"
)

// fixes returns the proposals that are under way, oldest first. A page of some sources or hosts has only those of its findings.
func (p *Page) fixes(ctx context.Context) ([]report.Fix, error) {
	fixes := []report.Fix{}
	if p.state.Fleet.Err() != nil { // only the fleet knows them
		return fixes, nil
	}
	all, err := p.state.Ledger.Proposals(ctx)
	for _, proposal := range all {
		if proposal.Open() && (p.query.Sources == nil && p.query.Host == "" || p.has(proposal.Finding)) {
			fixes = append(fixes, proposal.Summary())
		}
	}
	return fixes, err
}

// troubles returns the failed checks, conflicts and stale fixes that the last sync saw. The list is not nil.
func (p *Page) troubles(ctx context.Context) ([]report.Trouble, error) {
	branch, err := p.state.Ledger.FixBranch(ctx)
	return append([]report.Trouble{}, branch.Troubles...), err
}
