package fix

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Status is where the branch and its pull request stood at the last sync.
type Status struct {
	// Branch is empty while no fix is on it.
	Branch redact.Text `json:"branch"`
	// PullRequest and Number are those of the open pull request, if there is one.
	PullRequest redact.Text `json:"pull_request"`
	Number      int         `json:"number"`
	// Checks is its CI result: passing, failing, pending or none. It is empty if that is not known.
	Checks string `json:"checks"`
	// With no forge, Patch is the path of a file for `git am`, and Fetch is a command that gets the branch.
	Patch redact.Text `json:"patch"`
	Fetch redact.Text `json:"fetch"`
	// Problem is what stopped the sync, or what it left for a person.
	Problem redact.Text `json:"problem"`
	// SyncedAt is when a sync last reached the repository and ran to its end.
	SyncedAt time.Time `json:"synced_at,omitzero"`
}

// memory is what one sync leaves for the next.
type memory struct {
	Status
	// Unfinished is set before the branch is worked on and cleared after, so that what a crash cut short is taken up.
	Unfinished bool `json:"unfinished"`
	// Listing says that the approval issue may list proposals.
	Listing bool `json:"listing"`
	// Issue is the approval issue's number, once there is one.
	Issue int `json:"issue,omitempty"`
	// Unfetched is set while the syncs so far have found nothing that was worth a fetch.
	Unfetched bool `json:"unfetched,omitempty"`
	// Bases holds the base as the last sync saw it, and those of its commits that the branch stands on.
	Bases []string `json:"bases,omitempty"`
	// NotBefore is the end of a rate limit.
	NotBefore time.Time `json:"not_before,omitzero"`
	// Failing is the tree of a shared branch that failed its tests with no new fix on it.
	Failing string `json:"failing"`
	// Ended holds the recent pull requests whose end has been recorded, and whether each was merged.
	Ended map[int]bool `json:"ended"`
}

// fetched reports whether a sync has read the repository's commits and run to its end.
func (m *memory) fetched() bool { return !m.SyncedAt.IsZero() && !m.Unfetched }

// LastStatus returns what the last sync stored. It needs no network.
func LastStatus(ctx context.Context, l *ledger.Ledger) (Status, error) {
	var m memory
	err := l.FixStatus(ctx, &m)
	return m.Status, err
}

// waits reports whether a rate limit still holds. None lasts a day: an end further off is from before the clock was put back.
func (m *memory) waits(now time.Time) bool {
	return now.Before(m.NotBefore) && m.NotBefore.Sub(now) <= 24*time.Hour
}
