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
