package proposal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// decidable gives, for each state that a person may ask for, the states that it may follow.
var decidable = map[report.FixState][]report.FixState{
	Approved:    {Pending, Withdrawn, Closed},
	Rejected:    {Pending, Withdrawn, Closed, Stale},
	Withdrawing: {Approved, Pushed},
	Deployed:    {Merged},
}

// nextStep says what can be done with a proposal in each state.
var nextStep = map[report.FixState]string{
	Pending:     "approve or reject it",
	Approved:    "`snagwatch fix sync` puts it on the branch, and `snagwatch fix withdraw` takes it back",
	Pushed:      "`snagwatch fix withdraw` takes it off the branch, and `snagwatch fix sync` notices a merge",
	Withdrawing: "`snagwatch fix sync` takes it off the branch",
	Withdrawn:   "approve it to put it back on the branch",
	Closed:      "approve it to put it in a new pull request",
	Rejected:    "`snagwatch fix propose --again` asks for another",
	Stale:       "`snagwatch fix propose` asks for one that fits today's code",
	Merged:      "run `snagwatch fix deployed` once it is live, or revert it in the repository",
	Deployed:    "`snagwatch fix propose --again` asks for another",
}

// Refusal is the error for a decision that does not fit the proposal as it stands.
type Refusal struct{ why string }

func (r *Refusal) Error() string { return r.why }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// MayBecome reports whether a person may move a proposal from one state to another.
func MayBecome(from, to report.FixState) bool { return slices.Contains(decidable[to], from) }

// Allows returns a [*Refusal] unless a person may move the proposal to this state now. The approval of a proposal that
// has no proof needs unverified.
func (p Proposal) Allows(to report.FixState, unverified bool) error {
	switch {
	case !MayBecome(p.State, to):
		return refuse("fix %.12s is %s: %s", p.ID, p.State, nextStep[p.State])
	case to != Approved:
		return nil
	case !p.Intact():
		return refuse("the exact change of fix %.12s is not in this state folder: %s", p.ID, nextStep[Rejected])
	case !p.Proof.Verified && !unverified:
		return refuse("fix %.12s is unverified: %s\nread `snagwatch fix show %.12[1]s`, and pass --unverified to approve it all the same",
			p.ID, p.Proof.Problem.OneLine())
	}
	return nil
}

// Decide returns the function that the ledger's Move needs in order to record a person's decision. It checks the
// decision against the stored proposal, and notes who approved it.
func Decide(move report.Move, unverified bool) func(*Proposal) error {
	return func(p *Proposal) error {
		switch {
		case decidable[move.State] == nil:
			return fmt.Errorf("a proposal can be approved, rejected, withdrawn or deployed, but not made %q", move.State)
		case move.By.IsZero() || move.At.IsZero():
			return errors.New("a decision must say who made it and when")
		case p.ID == "":
			return refuse("no proposal has the hash %q: see `snagwatch fix list`", move.Proposal)
		}
		err := p.Allows(move.State, unverified)
		if err == nil && move.State == Approved {
			p.Approver = move.By
		}
		return err
	}
}

// AutomaticMove returns the audit line of a move that snagwatch makes by itself.
func AutomaticMove(id string, to report.FixState, reason redact.Text, at time.Time) report.Move {
	name := redact.Const("snagwatch")
	return report.Move{Proposal: id, State: to, Via: name, Decision: report.Decision{By: name, Reason: reason, At: at}}
}
