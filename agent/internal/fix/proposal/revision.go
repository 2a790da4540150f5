package proposal

import (
	"cmp"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// MaxRevisionBytes bounds what an approver may write in a request for a revision.
const MaxRevisionBytes = 2000

// Revision is an approver's request for another version of a fix. It is kept on that fix until it has been answered.
type Revision struct {
	By redact.Text `json:"by"`
	// Words say what to change.
	Words redact.Text `json:"words"`
	// Thread is the number of the issue or pull request where it was asked for, and Comment is the comment's id.
	Thread  int   `json:"thread"`
	Comment int64 `json:"comment"`
	// Tries counts how often work on it has begun.
	Tries int `json:"tries,omitempty"`
	// Result is the id of the new proposal. Failure is set in its place if there is none, and says what to do instead.
	Result  string      `json:"result,omitempty"`
	Failure redact.Text `json:"failure,omitzero"`
}

// Due reports whether a revision has been asked for and has no outcome yet.
func (r Revision) Due() bool { return r.Comment != 0 && !r.Done() }

// Done reports whether a revision has an outcome, which its thread has yet to be told.
func (r Revision) Done() bool { return r.Result != "" || !r.Failure.IsZero() }

// Lineage returns the id that a fix shares with its revisions, and with theirs.
func (p Proposal) Lineage() string { return cmp.Or(p.Origin, p.ID) }

// IsVersionOf reports whether two different fixes have one lineage. Only one of them may be on the branch.
func (p Proposal) IsVersionOf(other Proposal) bool {
	return p.ID != other.ID && p.Lineage() == other.Lineage()
}
