// Package fleet is a host's part in a fleet: in each cycle it checks in, and makes the fleet's copy of its findings and
// sessions equal to what it has.
//
// The host's own ledger stays whole, and nothing waits in a queue. So a cycle that cannot reach the fleet leaves nothing
// to do but what every cycle does.
package fleet

import (
	"context"
	"os"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/release"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// missedRuns is how many runs of its schedule a host may miss before it is late.
const missedRuns = 3

// Update is what one cycle reports to the fleet.
type Update struct {
	// Now dates the changes to findings. If Staged is set it is made up, and nothing is judged to be late or old.
	Now    time.Time
	Staged bool
	// Schedule says when the host is to report again.
	Schedule cron.Schedule
	Terms    ledger.Terms
	// Privacy says which findings may leave the host.
	Privacy  privacy.Policy
	Sessions privacy.Sessions
	// Unread holds the sources whose silence proves nothing.
	Unread map[ledger.SourceID]bool
	// Reads counts the sources that were read by format, Unreadable those that gave an error, and Lost those that are gone.
	Reads            map[string]int
	Unreadable, Lost int
}

// Report sends an update to the fleet of which s is this member. What it got through before an error stands.
func Report(ctx context.Context, s *state.State, member *state.Member, update Update) error {
	unlock, err := s.LockSharing(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	m, steady, err := checkIn(ctx, s, member, update)
	if err != nil {
		return err
	}
	if err := share(ctx, s, member.Client, update, m); err != nil {
		return err
	}
	if update.Staged {
		return nil
	}
	if started := member.Client.Server.Started; started.After(steady) {
		steady = started
	}
	if err := member.Client.NoteSilent(ctx, s.Now(), steady); err != nil {
		return err
	}
	return member.Client.AgeIfDue(ctx, s.Now(), update.Terms)
}

// checkIn returns the folder's membership of this fleet, and since when the host has reported without a gap.
func checkIn(ctx context.Context, s *state.State, member *state.Member, update Update) (m store.Membership, steady time.Time, err error) {
	m, err = s.Store.Membership(ctx)
	if err != nil {
		return m, steady, err
	}
	id := member.Client.Server.ID
	if m.Fleet != id {
		m = m.Alone()
		m.Fleet = id
	}
	steady, err = member.Client.CheckIn(ctx, s.Now(), shared.Member{
		Host: member.Key, Former: m.Key, Folder: m.Folder, Machine: machine(), Presence: member.Config.Presence, Release: release.Version(),
		LateAfter: lateAfter(member.Config.SilentAfter.Duration, update.Schedule, time.Now()),
		Reads:     update.Reads, Unreadable: update.Unreadable, Lost: update.Lost,
	})
	if err != nil {
		return m, steady, err
	}
	m.Name = member.Name
	m.Claim = member.Key
	m.Key = member.Key
	m.Address = s.Redactor.Text(member.Config.URL)
	return m, steady, save(ctx, s, m)
}

func save(ctx context.Context, s *state.State, m store.Membership) error {
	_, err := s.Store.UpdateMembership(ctx, func(stored *store.Membership) { *stored = m })
	return err
}

// lateAfter is how long after now the host is late. It allows for the time that a cycle takes.
func lateAfter(configured time.Duration, schedule cron.Schedule, now time.Time) time.Duration {
	if configured > 0 {
		return configured
	}
	due := now
	for range missedRuns {
		due = schedule.Next(due)
	}
	return due.Sub(now) + time.Minute
}

// machine is a hash, since only its host name is meant to leave it.
func machine() string {
	name, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	return finding.ID("machine", name, string(id))
}

// share sends what has changed. The first time it also brings what the host has decided and paid for.
func share(ctx context.Context, s *state.State, client *shared.Client, update Update, m store.Membership) error {
	sources, err := s.Store.Sources(ctx)
	if err != nil {
		return err
	}
	offer := shared.Offer{Host: m.Key, Own: s.Own, Unread: update.Unread, Path: pathsOf(sources, s.Redactor), Joining: !m.Joined}
	if !update.Privacy.AllowsAll() { // otherwise nothing need be decoded
		offer.Withheld = update.Privacy.Withholds
	}
	if !m.Joined { // first, so that no muted finding is ever news
		if err := client.BringMutes(ctx, update.Now, s.Own); err != nil {
			return err
		}
	}
	sessions, leftOut := recent(update.Sessions.All())
	if err := client.ShareSessions(ctx, m.Key, sessions, leftOut); err != nil {
		return err
	}
	if _, err := client.Share(ctx, update.Now, offer); err != nil {
		return err
	}
	worker := client.Server.Worker
	if !m.Joined || worker && !m.BroughtWork {
		if worker {
			if err := client.BringWork(ctx, offer); err != nil {
				return err
			}
		}
		m.Joined, m.BroughtWork = true, worker
		if err := save(ctx, s, m); err != nil {
			return err
		}
	}
	return client.MirrorMutes(ctx, update.Now, s.Own)
}

// pathsOf hashes the sources only if a path is asked for, which an idle host never does.
func pathsOf(sources []string, r *redact.Redactor) func(ledger.SourceID) redact.Text {
	var byID map[ledger.SourceID]string
	return func(id ledger.SourceID) redact.Text {
		if byID == nil {
			byID = make(map[ledger.SourceID]string, len(sources))
			for _, source := range sources {
				byID[ledger.IDOf(source)] = source
			}
		}
		return r.Text(byID[id])
	}
}
