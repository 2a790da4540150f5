package proposal

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The states of a proposal.
const (
	// Pending awaits a person's decision.
	Pending report.FixState = "pending"
	// Approved is to go on the branch, and Pushed is there.
	Approved report.FixState = "approved"
	Pushed   report.FixState = "pushed"
	// Withdrawing is to come off the branch, and Withdrawn has.
	Withdrawing report.FixState = "withdrawing"
	Withdrawn   report.FixState = "withdrawn"
	Rejected    report.FixState = "rejected"
	// Stale no longer applies to the base, or breaks a test there. Its finding is back in the queue.
	Stale report.FixState = "stale"
	// Merged awaits deployment. Only an occurrence after Deployed is a regression.
	Merged   report.FixState = "merged"
	Deployed report.FixState = "deployed"
	// Closed was in a pull request that a person closed unmerged.
	Closed report.FixState = "closed"
)

// Proposal is one fix for one finding, as the ledger holds it.
type Proposal struct {
	// ID is Change.Hash().
	ID string `json:"id"`
	// Finding is empty for a submitted patch that names none.
	Finding string `json:"finding"`
	// Fault and Evidence are the finding's title and own line or trace when the fix was proposed.
	Fault    redact.Text `json:"fault"`
	Evidence redact.Text `json:"evidence"`
	// Seen is zero if that is not known.
	Seen Seen `json:"seen,omitzero"`
	// Title and Why are the model's words. A submitted patch has no Model, and they are its commit's message.
	Title redact.Text `json:"title"`
	Why   redact.Text `json:"why"`
	Model redact.Text `json:"model"`

	Change Change `json:"change"`
	// Base is the commit that it was proposed and verified on, and Diff is the change as it reads there.
	Base  string       `json:"base"`
	Diff  redact.Text  `json:"diff"`
	Proof report.Proof `json:"proof"`
	// Lesson is nil unless it adds a line to agents' instructions.
	Lesson *Lesson `json:"lesson,omitempty"`

	State report.FixState `json:"state"`
	// Reason is why it is in that state, if that needs saying.
	Reason  redact.Text `json:"reason"`
	Created time.Time   `json:"created"`
	Changed time.Time   `json:"changed"`
	// Approver is who approved it, once someone has.
	Approver redact.Text `json:"approver"`

	// Revises is the id of the fix that this is a revision of, and Origin that of the first version. Both may be empty.
	Revises string `json:"revises,omitempty"`
	Origin  string `json:"origin,omitempty"`
	// Revision is the zero one unless a request to revise this fix awaits its answer.
	Revision Revision `json:"revision,omitzero"`
	// Comments holds, for each command on the forge, the id of the newest comment that gave it and was recorded.
	Comments map[report.FixState]int64 `json:"comments,omitempty"`
}

// Seen says how often, when and where a fix's fault has occurred.
type Seen struct {
	Count int64     `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Where names the logs, and in a fleet the hosts.
	Where redact.Text `json:"where"`
}

// Intact reports whether the proposal holds the very change that its id names. One recovered from the branch does not.
func (p Proposal) Intact() bool { return p.ID == p.Change.Hash() }

// KnownToFail reports whether the proof got as far as running the fix, and showed a failure there. Whoever approves
// such a fix has accepted that failure.
func (p Proposal) KnownToFail() bool {
	return !p.Proof.Verified && slices.ContainsFunc(p.Proof.Steps, func(step report.Step) bool { return step.Passed })
}

// Offered reports whether the fix belongs on the branch.
func (p Proposal) Offered() bool { return p.State == Approved || p.State == Pushed }

// UnderWay reports whether the fix is on the branch, or is to go on it or come off it.
func (p Proposal) UnderWay() bool { return p.Offered() || p.State == Withdrawing }

// Open reports whether the fix still waits for something: a decision, a sync, a merge or a deployment.
func (p Proposal) Open() bool { return p.State == Pending || p.UnderWay() || p.State == Merged }

// TurnedDown reports whether a person has declined the fix, before or after its approval.
func (p Proposal) TurnedDown() bool {
	return p.State == Rejected || p.State == Withdrawn || p.State == Closed
}

// Summary returns what a list of fixes shows of the proposal.
func (p Proposal) Summary() report.Fix {
	return report.Fix{
		ID: p.ID, Repository: p.Change.Repository, Finding: p.Finding, Fault: p.Fault, Title: p.Title, State: string(p.State), Reason: p.Reason,
		Verified: p.Proof.Verified, Created: p.Created, Changed: p.Changed, Effect: p.Lesson.Effect(),
	}
}

// Detail returns all that may be shown of the proposal, which leaves out its unredacted edits. No list in it is nil.
func (p Proposal) Detail(audit []report.Move) report.FixDetail {
	proof := p.Proof
	proof.Steps = notNil(proof.Steps)
	proof.AlreadyFailing = notNil(proof.AlreadyFailing)
	proof.Flaky = notNil(proof.Flaky)
	return report.FixDetail{
		Fix: p.Summary(), Evidence: p.Evidence, Why: p.Why, Model: p.Model, Base: p.Base, Diff: p.Diff,
		Proof: proof, Audit: notNil(audit),
	}
}

func notNil[T any](list []T) []T { return append([]T{}, list...) }
