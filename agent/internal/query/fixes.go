package query

import (
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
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
	return branch.AllTroubles(), err
}

// mergedFor is how long after its merge a digest tells of a line of instructions.
const mergedFor = 28 * 24 * time.Hour

// mergedLines returns the lines of agents' instructions that were merged lately and not dropped again. The list is not nil.
func (p *Page) mergedLines(ctx context.Context) ([]report.Fix, error) {
	lines := []report.Fix{}
	if p.state.Fleet.Err() != nil {
		return lines, nil
	}
	all, err := p.state.Ledger.Proposals(ctx)
	for _, line := range all {
		drops := func(other proposal.Proposal) bool { return other.InBase() && other.Drops(line) }
		if e := line.Lesson.Effect(); e != nil && line.InBase() && p.query.Now.Sub(e.Merged) < mergedFor && !slices.ContainsFunc(all, drops) {
			lines = append(lines, line.Summary())
		}
	}
	return lines, err
}
