package reconcile

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
)

// syncState is what one sync stores in the ledger for the next.
type syncState struct {
	report.Branch
	// Number is that of the open pull request, or 0.
	Number int `json:"number"`
	// LastPull is like Number, but stays after the pull request has ended until the troubles have been told there.
	LastPull int `json:"last_pull,omitempty"`
	// Told holds the ids of the troubles that the forge has been told of.
	Told []string `json:"told,omitempty"`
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
func (m *syncState) fetched() bool { return m.SyncedAt != nil && !m.Unfetched }

// rateLimited reports whether a rate limit still holds. None lasts a day: an end further off is from before the clock was put back.
func (m *syncState) rateLimited(now time.Time) bool {
	return now.Before(m.NotBefore) && m.NotBefore.Sub(now) <= 24*time.Hour
}

// RateLimited reports whether the forge has asked for a pause that is not over yet.
func (rc *Reconciler) RateLimited(ctx context.Context) (bool, error) {
	var m syncState
	err := rc.o.Ledger.FixStatus(ctx, &m)
	return m.rateLimited(rc.o.Now()), err
}
