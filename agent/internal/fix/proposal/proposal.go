package proposal

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// State is where a proposal stands.
type State string

// The states of a proposal.
const (
	// Pending awaits a person's decision.
	Pending State = "pending"
	// Approved is to go on the branch, and Pushed is there.
	Approved State = "approved"
	Pushed   State = "pushed"
	// Withdrawing is to come off the branch, and Withdrawn has.
	Withdrawing State = "withdrawing"
	Withdrawn   State = "withdrawn"
	Rejected    State = "rejected"
	// Stale no longer applies to the base, or breaks a test there. Its finding is back in the queue.
	Stale State = "stale"
	// Merged awaits deployment. Only an occurrence after Deployed is a regression.
	Merged   State = "merged"
	Deployed State = "deployed"
	// Closed was in a pull request that a person closed unmerged.
	Closed State = "closed"
)

// Proposal is one fix for one finding.
type Proposal struct {
	// ID is Change.Hash().
	ID      string `json:"id"`
	Finding string `json:"finding"`
	// Fault and Evidence are the finding's title and own line when the fix was proposed.
	Fault    redact.Text `json:"fault"`
	Evidence redact.Text `json:"evidence"`
	// Title and Why are the model's words.
	Title redact.Text `json:"title"`
	Why   redact.Text `json:"why"`
	Model redact.Text `json:"model"`

	Change Change `json:"change"`
	// Base is the commit that it was proposed and verified on, and Diff is the change as it reads there.
	Base  string      `json:"base"`
	Diff  redact.Text `json:"diff"`
	Proof Proof       `json:"proof"`

	State State `json:"state"`
	// Reason is why it is in that state, if that needs saying.
	Reason  redact.Text `json:"reason"`
	Created time.Time   `json:"created"`
	Changed time.Time   `json:"changed"`
	// Approver is who approved it, once someone has.
	Approver redact.Text `json:"approver"`
}

// Proof is what the sandbox showed.
type Proof struct {
	// Verified says that every step passed. Otherwise Problem says, in a sentence, which did not.
	Verified bool        `json:"verified"`
	Problem  redact.Text `json:"problem"`
	// Lost is set on a fix that was found in the repository, if nothing says whether it was proved.
	Lost bool `json:"lost,omitempty"`
	// Incomplete is set if it failed for want of a submodule or an LFS file, which no other change would bring.
	Incomplete bool `json:"incomplete,omitempty"`
	// Sandbox names the mechanism, and what of the repository it lacked.
	Sandbox redact.Text `json:"sandbox"`
	Steps   []Step      `json:"steps"`
	// AlreadyFailing and Flaky name tests that the change is not blamed for.
	AlreadyFailing []redact.Text `json:"already_failing"`
	Flaky          []redact.Text `json:"flaky"`
}

// BaseFailed reports whether the sandbox could not test the base itself, so that its proof says nothing of the change.
func (p Proof) BaseFailed() bool { return !p.Verified && len(p.Steps) == 0 }

// Step is one thing that had to be so, such as "the new test fails without the fix, 3 times".
type Step struct {
	Name   redact.Text   `json:"name"`
	Passed bool          `json:"passed"`
	Took   time.Duration `json:"took"`
	// Output is the telling part of what was printed.
	Output redact.Text `json:"output"`
}

// Decision is a line of the audit log: who moved a proposal to which state, when and why.
type Decision struct {
	Proposal string      `json:"proposal"`
	State    State       `json:"state"`
	Who      redact.Text `json:"who"`
	// Host is where a person decided, in a fleet.
	Host redact.Text `json:"host,omitzero"`
	// Via is the command line, the page, the forge, or snagwatch itself.
	Via    redact.Text `json:"via"`
	Reason redact.Text `json:"reason"`
	At     time.Time   `json:"at"`
}
