package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Digest is what has changed since the last one. It is the JSON that digest prints.
type Digest struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	// Since is when the last digest was made, or null before the first.
	Since *time.Time `json:"since"`
	// Next is when the next one is due, or null if none is scheduled.
	Next *time.Time `json:"next"`
	// New and Worse hold open findings, and Unchanged the other open ones. Resolved also holds those that came and went
	// in between. A finding is in one list at most, and each list has its worst first.
	New       []Change `json:"new"`
	Worse     []Change `json:"worse"`
	Resolved  []Change `json:"resolved"`
	Unchanged []Change `json:"unchanged"`
	// History and Muted count the open findings that are not listed.
	History int `json:"history"`
	Muted   int `json:"muted"`
	// Withheld counts the open findings that a shareable digest leaves out. It is 0 in any other.
	Withheld int `json:"withheld"`
	// Awaiting holds the fixes that await approval, oldest first.
	Awaiting []Fix `json:"awaiting"`
	// Costliest holds the 5 open findings that have cost sessions the most tokens. Each is in another list too.
	Costliest []Change `json:"costliest"`
	// Merged holds the lines of agents' instructions that were merged in the last 28 days, with their effects.
	Merged []Fix `json:"merged"`
	// Troubles holds the failed checks, conflicts and stale fixes that the last sync saw.
	Troubles []Trouble `json:"troubles"`
	// LastCycle is null if none has run. Sources counts what it found. Of those, it could not read the Unreadable ones,
	// and passed over some or all of the Skipped ones.
	LastCycle  *time.Time `json:"last_cycle"`
	Sources    int        `json:"sources"`
	Unreadable int        `json:"unreadable"`
	Skipped    int        `json:"skipped"`
	// FixFirst is the model's opinion, and Model what that cost or why it is missing. No private source has a part in it.
	FixFirst []Priority `json:"fix_first"`
	Model    Model      `json:"model"`
	// Fleet says which hosts the digest covers. The key is absent outside a fleet.
	Fleet *Fleet `json:"fleet,omitempty"`

	// Shareable is the same digest with no finding or fix from a private source, and so the only one that may leave the machine.
	// It is set in the digest of a cycle's report, and is nil in itself.
	Shareable *Digest `json:"-"`
}

// Change is a finding in a digest.
type Change struct {
	ID       string           `json:"id"`
	Kind     finding.Kind     `json:"kind"`
	Severity finding.Severity `json:"severity"`
	Status   Status           `json:"status"`
	Title    redact.Text      `json:"title"`
	// Cost is as in the finding. The key is absent if it has none.
	Cost     finding.Cost `json:"cost,omitzero"`
	Count    int64        `json:"count"`
	LastSeen time.Time    `json:"last_seen"`
	// LastChange is its last change of status, which is escalating or regressed for one that is worse.
	LastChange StatusChange `json:"turn"`
	// Hosts counts it by host, the most first. The key is absent outside a fleet.
	Hosts []HostShare `json:"hosts,omitempty"`
}

// Priority is the model's reason to fix a finding early.
type Priority struct {
	Finding string      `json:"finding"`
	Title   redact.Text `json:"title"`
	Why     redact.Text `json:"why"`
}
