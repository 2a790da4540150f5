package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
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
	switch {
	case decidable[d.State] == nil:
		return proposal.Proposal{}, fmt.Errorf("a proposal can be approved, rejected, withdrawn or deployed, but not made %q", d.State)
	case d.Who.IsZero() || d.At.IsZero():
		return proposal.Proposal{}, errors.New("a decision must say who made it and when")
	}
	return l.Move(ctx, d, func(p *proposal.Proposal) error {
		if p.ID == "" {
			return refuse("no proposal has the hash %q: see `snagwatch fix list`", d.Proposal)
		}
		if err := Allowed(*p, d.State, unverified); err != nil || d.State != proposal.Approved {
			return err
		}
		p.Approver = d.Who
		return nil
	})
}

// Refusal is a decision that does not fit the proposal as it stands. Nothing was changed.
type Refusal struct{ why string }

func (r *Refusal) Error() string { return r.why }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// MayBecome reports whether a person may move a proposal from one state to another.
func MayBecome(from, to proposal.State) bool { return slices.Contains(decidable[to], from) }

// Allowed returns the [*Refusal] with which [Decide] would now meet a decision, or nil.
func Allowed(p proposal.Proposal, to proposal.State, unverified bool) error {
	switch {
	case !MayBecome(p.State, to):
		return refuse("fix %.12s is %s: %s", p.ID, p.State, nextStep[p.State])
	case to != proposal.Approved:
		return nil
	case !intact(p):
		return refuse("the exact change of fix %.12s is not in this state folder: %s", p.ID, nextStep[proposal.Rejected])
	case !p.Proof.Verified && !unverified:
		return refuse("fix %.12s is unverified: %s\nread `snagwatch fix show %.12[1]s`, and pass --unverified to approve it all the same",
			p.ID, p.Proof.Problem.OneLine())
	}
	return nil
}

// intact reports whether a proposal holds the very change that its id names. One adopted from the branch does not.
func intact(p proposal.Proposal) bool { return p.ID == p.Change.Hash() }

// itself signs the moves that no person made.
var itself = redact.Const("snagwatch")
