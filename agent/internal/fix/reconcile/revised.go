package reconcile

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// replaceRevised lets each fix that has just been approved take the place of its other versions. One that was approved
// earlier is withdrawn, and an older one that is still pending is rejected.
func (r *round) replaceRevised(ctx context.Context) error {
	for _, chosen := range r.fixesWhere(func(p proposal.Proposal) bool { return p.State == proposal.Approved }) {
		if r.fixes[chosen.ID].State != proposal.Approved {
			continue
		}
		why := redact.Sprintf("fix %s takes its place", r.shortID(chosen))
		for _, other := range r.fixesWhere(chosen.IsVersionOf) {
			var err error
			switch {
			case other.State == proposal.Pushed, other.State == proposal.Approved && !other.Changed.After(chosen.Changed):
				err = r.setState(ctx, other.ID, proposal.Withdrawing, why)
			case other.State == proposal.Pending && other.Created.Before(chosen.Created):
				err = r.setState(ctx, other.ID, proposal.Rejected, why)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// otherVersionStands reports whether the branch's newest commit of a fix's lineage adds another version of it. The files
// cannot tell two versions apart if one holds all of the other.
func (r *round) otherVersionStands(p proposal.Proposal) bool {
	for _, c := range slices.Backward(r.own) {
		if c.Proposal == p.ID && !c.Reverts {
			return false
		}
		if r.fixes[c.Proposal].IsVersionOf(p) && !lastCommitOf(r.own, c.Proposal).Reverts {
			return true
		}
	}
	return false
}
