package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// FixList is the JSON that fix list and fix sync print.
type FixList struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Fixes holds every proposal, oldest first.
	Fixes  []Fix  `json:"fixes"`
	Branch Branch `json:"branch"`
}

// FixReport is the JSON that fix show prints, and that a decision prints afterwards.
type FixReport struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	Fix    FixDetail `json:"fix"`
	Branch Branch    `json:"branch"`
}

// Proposals is the JSON that fix propose prints.
type Proposals struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Fixes holds the new proposals, and Passed the findings that got none.
	Fixes  []FixDetail `json:"fixes"`
	Passed []Passed    `json:"passed"`
	Model  Model       `json:"model"`
}

// Passed says why a finding got no proposal.
type Passed struct {
	Finding string      `json:"finding"`
	Fault   redact.Text `json:"fault"`
	Reason  redact.Text `json:"reason"`
}

// Fix is a proposed fix in brief.
type Fix struct {
	// ID is the hash of the exact change.
	ID string `json:"id"`
	// Repository is the name of its [[repository]]. The key is absent for the one under [fix].
	Repository string `json:"repository,omitempty"`
	// Finding is the id of what it fixes, and Fault was that finding's title.
	Finding string      `json:"finding"`
	Fault   redact.Text `json:"fault"`
	Title   redact.Text `json:"title"`
	// State is pending, approved, pushed, merged, deployed, withdrawing, withdrawn, rejected, closed or stale.
	State string `json:"state"`
	// Reason is why it is in that state, if that needs saying.
	Reason   redact.Text `json:"reason"`
	Verified bool        `json:"verified"`
	Created  time.Time   `json:"created"`
	Changed  time.Time   `json:"changed"`
	// Effect is what has come of a line of agents' instructions. The key is absent from any other fix, and until the merge.
	Effect *Effect `json:"effect,omitempty"`
}

// Effect says whether a line of agents' instructions has helped.
type Effect struct {
	Merged time.Time `json:"merged"`
	Tally
	// Failed says that at least 3 of 5 or more sessions have met the fault since, at over half the earlier rate.
	Failed bool `json:"failed"`
	// Saved is an estimate: what the fault would have cost at the earlier rate, less the sessions that still met it.
	Saved finding.Cost `json:"saved"`
}

// Tally counts a project's sessions in the 14 days before a merge and the 14 days since, and those that met the fault.
type Tally struct {
	Before    int `json:"before"`
	MetBefore int `json:"met_before"`
	Since     int `json:"since"`
	MetSince  int `json:"met_since"`
}

// FixDetail is all that a person needs in order to decide on a fix.
type FixDetail struct {
	Fix
	// Evidence is the finding's own line.
	Evidence redact.Text `json:"evidence"`
	// Why is the words of Model.
	Why   redact.Text `json:"why"`
	Model redact.Text `json:"model"`
	// Diff is the change as it reads on the commit Base.
	Base  string      `json:"base"`
	Diff  redact.Text `json:"diff"`
	Proof Proof       `json:"proof"`
	// Audit holds every change of state, oldest first.
	Audit []Move `json:"audit"`
}

// Proof is what the sandbox showed.
type Proof struct {
	// Verified says that every step passed. The JSON has it as [Fix.Verified].
	Verified bool `json:"-"`
	// Lost is set on a fix that was found in the repository, if nothing says whether it was proved.
	Lost bool `json:"-"`
	// Incomplete is set if it failed for want of a submodule or an LFS file, which no other change would bring.
	Incomplete bool `json:"-"`
	// Problem says why the fix is unverified, or on a base commit why none can be verified. Otherwise it is empty.
	Problem redact.Text `json:"problem"`
	Sandbox redact.Text `json:"sandbox"`
	Steps   []Step      `json:"steps"`
	// AlreadyFailing and Flaky name tests that no fix is blamed for.
	AlreadyFailing []redact.Text `json:"already_failing"`
	Flaky          []redact.Text `json:"flaky"`
	// ChangedAssertions are the places where the change may weaken an existing test, each as "PATH:LINE: TEXT".
	ChangedAssertions []redact.Text `json:"changed_assertions,omitempty"`
}

// BaseFailed reports whether the sandbox could not test the base itself, so that the proof says nothing of the change.
func (p Proof) BaseFailed() bool { return !p.Verified && len(p.Steps) == 0 }

// Step is one check of a proof, such as "the new test fails without the fix, 3 times".
type Step struct {
	Name    redact.Text `json:"name"`
	Passed  bool        `json:"passed"`
	Seconds float64     `json:"seconds"`
	// Output is the telling part of what was printed.
	Output redact.Text `json:"output"`
}

// FixState is where a proposed fix stands. [Fix.State] lists the values.
type FixState string

// Move is a line of the audit log: who moved a fix to which state, when and why.
type Move struct {
	// Proposal is the fix's ID. The JSON has it in the enclosing fix.
	Proposal string `json:"-"`
	Decision
	State FixState `json:"state"`
	// Via is the command line, the page, the forge, or snagwatch itself.
	Via redact.Text `json:"via"`
}

// Baseline is the JSON that fix check prints: how the base commit does before any change.
type Baseline struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Repository is as in [Fix].
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit"`
	// Preset is go, python, node, rust, java or empty.
	Preset string `json:"preset"`
	// Passed and Skipped count tests. A command whose output names no tests counts as one.
	Passed  int   `json:"passed"`
	Skipped int   `json:"skipped"`
	Proof   Proof `json:"proof"`
}

// Branch is where the fixes' branch and its pull request stood at the last sync.
type Branch struct {
	// Repository is as in [Fix].
	Repository string `json:"repository,omitempty"`
	// Name is empty while no fix is on it.
	Name redact.Text `json:"name"`
	// PullRequest is the URL of the open one, if any. Checks is its CI result: passing, failing, pending, none, or empty
	// if that is unknown.
	PullRequest redact.Text `json:"pull_request"`
	Checks      string      `json:"checks"`
	// With no forge, Patch is the path of a file for `git am`, and Fetch is a command that gets the branch.
	Patch redact.Text `json:"patch"`
	Fetch redact.Text `json:"fetch"`
	// Problem is what stopped the sync, or what it left for a person.
	Problem redact.Text `json:"problem"`
	// Troubles holds what has gone wrong with approved fixes. The key is absent if nothing has.
	Troubles []Trouble `json:"troubles,omitempty"`
	// SyncedAt is when a sync last reached the repository and ran to its end, or null.
	SyncedAt *time.Time `json:"synced_at"`
	// Others holds, beside the branch of the repository under [fix], those of each [[repository]], by name. The key is
	// absent if there are none, and from what is printed about one fix.
	Others []Branch `json:"others,omitempty"`
}

// All returns the branch and its Others.
func (b Branch) All() []Branch {
	others := b.Others
	b.Others = nil
	return append([]Branch{b}, others...)
}

// Of returns the branch of a repository, which is the zero one if that has never been synced.
func (b Branch) Of(repository string) Branch {
	for _, branch := range b.All() {
		if branch.Repository == repository {
			return branch
		}
	}
	return Branch{}
}

// AllTroubles returns those of every repository. The list is not nil.
func (b Branch) AllTroubles() []Trouble {
	troubles := []Trouble{}
	for _, branch := range b.All() {
		troubles = append(troubles, branch.Troubles...)
	}
	return troubles
}

// TroubleKind says what has gone wrong with approved fixes.
type TroubleKind string

// The kinds of trouble.
const (
	FailedCheck TroubleKind = "check"
	Conflict    TroubleKind = "conflict"
	StaleFix    TroubleKind = "stale"
)

// Trouble is a failed check, a conflict or a stale fix. It quotes no watched source.
type Trouble struct {
	// ID stays the same for as long as it lasts.
	ID   string      `json:"id"`
	Kind TroubleKind `json:"kind"`
	Text redact.Text `json:"text"`
	// Fix and Finding are the ids of a stale fix and of what it was for. Otherwise they are empty.
	Fix     string `json:"fix"`
	Finding string `json:"finding"`
	// Since is when a sync first saw it.
	Since time.Time `json:"since"`
}
