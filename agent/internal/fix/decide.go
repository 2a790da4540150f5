package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// decidable gives, for each state that a person may ask for, the states that it may follow.
var decidable = map[proposal.State][]proposal.State{
	proposal.Approved:    {proposal.Pending, proposal.Withdrawn, proposal.Closed},
	proposal.Rejected:    {proposal.Pending, proposal.Withdrawn, proposal.Closed, proposal.Stale},
	proposal.Withdrawing: {proposal.Approved, proposal.Pushed},
	proposal.Deployed:    {proposal.Merged},
}

// nextStep says what can be done with a proposal in each state.
var nextStep = map[proposal.State]string{
	proposal.Pending:     "approve or reject it",
	proposal.Approved:    "`snagwatch fix sync` puts it on the branch, and `snagwatch fix withdraw` takes it back",
	proposal.Pushed:      "`snagwatch fix withdraw` takes it off the branch, and `snagwatch fix sync` notices a merge",
	proposal.Withdrawing: "`snagwatch fix sync` takes it off the branch",
	proposal.Withdrawn:   "approve it to put it back on the branch",
	proposal.Closed:      "approve it to put it in a new pull request",
	proposal.Rejected:    "`snagwatch fix propose --again` asks for another",
	proposal.Stale:       "`snagwatch fix propose` asks for one that fits today's code",
	proposal.Merged:      "run `snagwatch fix deployed` once it is live, or revert it in the repository",
	proposal.Deployed:    "`snagwatch fix propose --again` asks for another",
}

// Decide records a person's decision on the proposal with this full hash, together with its audit line. The decision's
// state is Approved, Rejected, Withdrawing or Deployed. Approving a proposal that has no proof takes unverified.
// It needs no lock and no network: the next sync carries it out.
func Decide(ctx context.Context, l *ledger.Ledger, d proposal.Decision, unverified bool) (proposal.Proposal, error) {
	if d.State == proposal.Withdrawn { // only a sync can tell that it is off the branch
		d.State = proposal.Withdrawing
	}
	from, known := decidable[d.State]
	switch {
	case !known:
		return proposal.Proposal{}, fmt.Errorf("a proposal can be approved, rejected, withdrawn or deployed, but not made %q", d.State)
	case d.Who.IsZero() || d.At.IsZero():
		return proposal.Proposal{}, errors.New("a decision must say who made it and when")
	}
	return l.Move(ctx, d, func(p *proposal.Proposal) error {
		switch {
		case p.ID == "":
			return fmt.Errorf("no proposal has the hash %q: see `snagwatch fix list`", d.Proposal)
		case !slices.Contains(from, p.State):
			return fmt.Errorf("proposal %.12s is %s: %s", p.ID, p.State, nextStep[p.State])
		case d.State != proposal.Approved:
			return nil
		case !intact(*p):
			return fmt.Errorf("the exact change of proposal %.12s is not in this state folder: %s", p.ID, nextStep[proposal.Rejected])
		case !p.Proof.Verified && !unverified:
			return fmt.Errorf("proposal %.12s is unverified: read `snagwatch fix show`, and pass --unverified to approve it all the same", p.ID)
		}
		p.Approver = d.Who
		return nil
	})
}

// intact reports whether a proposal holds the very change that its id names. One adopted from the branch does not.
func intact(p proposal.Proposal) bool { return p.ID == p.Change.Hash() }

// itself signs the moves that no person made.
var itself = redact.Const("snagwatch")
