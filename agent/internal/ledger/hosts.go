package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// hostName returns the name in a host's key. Short-lived hosts of one name differ after a plus sign.
func hostName(key string) string {
	name, _, _ := strings.Cut(key, "+")
	return word(name)
}

// Member is what a host says of itself.
type Member struct {
	// Host is its key, and Former the one that its state folder last had in this fleet, if any.
	Host, Former string
	// Folder and Machine tell it from another that claims the same key.
	Folder, Machine   string
	Presence, Release string
	// Patience is how long after this report it is late.
	Patience   time.Duration
	Unreadable int
}

// hostRow is the part of a row of hosts that a check-in goes by. It is zero if there is none.
type hostRow struct {
	folder, machine            string
	dueAt, steadySince, silent int64
}

func hostOf(ctx context.Context, tx sqldb.Querier, host string) (h hostRow, err error) {
	err = tx.QueryRowContext(ctx, `SELECT folder, machine, due_at, steady_since, silent FROM hosts WHERE host = $1`, host).
		Scan(&h.folder, &h.machine, &h.dueAt, &h.steadySince, &h.silent)
	if errors.Is(err, sql.ErrNoRows) {
		return h, nil
	}
	return h, err
}

// CheckIn records that a host is there, and returns since when it has been without a gap.
//
// A new state folder takes over its name from an earlier one on the same machine, or on one that is late. The folder
// that it took it from is refused from then on, as two would delete each other's findings in turn.
func (l *Ledger) CheckIn(ctx context.Context, now time.Time, m Member) (steady time.Time, err error) {
	if m.Former != "" && m.Former != m.Host {
		err = l.write(ctx, func(tx sqldb.Executor) error { return rename(ctx, tx, now, m) })
	}
	if err == nil {
		err = l.writeBeside(ctx, func(tx sqldb.Executor, lock locker) error {
			if err := lock(silenceOf(m.Host)); err != nil {
				return err
			}
			steady, err = checkIn(ctx, tx, now, m)
			return err
		})
	}
	if err != nil {
		return steady, fmt.Errorf("report as host %s: %w", hostName(m.Host), err)
	}
	return steady, nil
}

func (h hostRow) refuses(m Member, now time.Time) error {
	if h.folder != "" && h.folder != m.Folder && (m.Former != "" || h.machine != m.Machine && now.UnixMilli() <= h.dueAt) {
		return postgres.Refuse("another state folder reports under that name: give this one its own with --host, "+
			"or if the other is gone, run `snagwatch fleet forget %s`", hostName(m.Host))
	}
	return nil
}

func checkIn(ctx context.Context, tx sqldb.Executor, now time.Time, m Member) (time.Time, error) {
	was, err := hostOf(ctx, tx, m.Host)
	if err = errors.Join(err, was.refuses(m, now)); err != nil {
		return time.Time{}, err
	}
	if now.UnixMilli() > was.dueAt {
		was.steadySince = now.UnixMilli()
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO hosts (host, folder, machine, presence, release, seen_at, due_at, steady_since, unreadable, name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (host) DO UPDATE SET folder = $2, machine = $3, presence = $4,
			release = $5, seen_at = $6, due_at = $7, steady_since = $8, unreadable = $9, silent = 0`,
		m.Host, m.Folder, m.Machine, m.Presence, m.Release, now.UnixMilli(), now.Add(m.Patience).UnixMilli(), was.steadySince, m.Unreadable,
		hostName(m.Host))
	if err == nil && was.silent != 0 {
		err = endSilence(ctx, tx, now, m.Host)
	}
	return time.UnixMilli(was.steadySince), err
}

// rename moves a host's sightings as they are, so that no finding takes a turn.
func rename(ctx context.Context, tx sqldb.Executor, now time.Time, m Member) error {
	former, err := hostOf(ctx, tx, m.Former)
	if err != nil || former.folder != m.Folder {
		return err
	}
	holder, err := hostOf(ctx, tx, m.Host)
	if err = errors.Join(err, holder.refuses(m, now)); err != nil {
		return err
	}
	if err := forget(ctx, tx, now, m.Host); err != nil {
		return err
	}
	moved, err := column(ctx, tx, `
		UPDATE sightings SET host = $2, source = $2 || substr(source, length(host) + 1)
		WHERE host = $1 AND host <> '' AND origin <> '`+silenceOrigin+`' RETURNING finding`, m.Former, m.Host)
	if err != nil {
		return err
	}
	return errors.Join(advanceAll(ctx, tx, moved, now), forget(ctx, tx, now, m.Former))
}

// Forget deletes the hosts of this name with all that they reported, and returns how many there were.
func (l *Ledger) Forget(ctx context.Context, now time.Time, name string) (forgotten int, err error) {
	if name == "" {
		return 0, nil
	}
	err = l.write(ctx, func(tx sqldb.Executor) error {
		chosen, args := ofName(name)
		keys, err := column(ctx, tx, `SELECT host FROM hosts WHERE `+chosen, args...)
		for _, key := range keys {
			if err == nil {
				err = forget(ctx, tx, now, key)
			}
		}
		forgotten = len(keys)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("forget host %s: %w", name, err)
	}
	return forgotten, nil
}

// Withdraw is like Forget for the one host with this key, if the state folder still has it.
func (l *Ledger) Withdraw(ctx context.Context, now time.Time, host, folder string) error {
	err := l.write(ctx, func(tx sqldb.Executor) error {
		if h, err := hostOf(ctx, tx, host); err != nil || h.folder != folder {
			return err
		}
		return forget(ctx, tx, now, host)
	})
	if err != nil {
		return fmt.Errorf("take host %s out of the fleet: %w", hostName(host), err)
	}
	return nil
}

// ofName returns a condition that is true of the hosts of this name, or with none of all, and args with what it takes.
func ofName(name string, args ...any) (string, []any) {
	if name == "" {
		return "true", args
	}
	if hostName(name) != name { // no host has it, and it may not be text that a server takes
		return "false", args
	}
	return fmt.Sprintf(`host IN (SELECT host FROM hosts WHERE name = $%d)`, len(args)+1), append(args, name)
}

func forget(ctx context.Context, tx sqldb.Executor, now time.Time, host string) error {
	ids, err := column(ctx, tx, `DELETE FROM sightings WHERE host = $1 AND host <> '' RETURNING finding`, host)
	if err == nil {
		err = advanceAll(ctx, tx, ids, now)
	}
	if err != nil {
		return err
	}
	return run(ctx, tx, statement{`DELETE FROM sessions WHERE host = $1`, []any{host}}, statement{`DELETE FROM hosts WHERE host = $1`, []any{host}})
}

// Hosts returns a fleet's hosts by name: the one of this name, or with none all. Of short-lived ones that share a name,
// the last to report speaks for all.
func (l *Ledger) Hosts(ctx context.Context, now time.Time, name string) ([]report.Host, error) {
	chosen, args := ofName(name)
	hosts, places := []report.Host{}, map[string]int{}
	err := sqldb.Each(ctx, l.db, `
		SELECT host, presence, release, seen_at, due_at, unreadable, sessions_left_out FROM hosts WHERE `+chosen+`
		ORDER BY seen_at`, args, func(row *sql.Rows) error {
		var (
			h             report.Host
			release       string
			seenAt, dueAt int64
		)
		err := row.Scan(&h.Name, &h.Presence, &release, &seenAt, &dueAt, &h.Unreadable, &h.SessionsLeftOut)
		h.Name, h.Presence, h.Version, h.LastSeen = hostName(h.Name), word(h.Presence), l.redactor.Text(release), time.UnixMilli(seenAt).UTC()
		h.State = hostState(h.Presence, now.UnixMilli() > dueAt)
		if _, known := places[h.Name]; !known {
			places[h.Name], hosts = len(hosts), append(hosts, h)
		}
		hosts[places[h.Name]] = h
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the hosts: %w", err)
	}
	slices.SortFunc(hosts, func(a, b report.Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts, nil
}

func hostState(presence string, late bool) string {
	switch {
	case !late:
		return report.HostReporting
	case presence == "always":
		return report.HostSilent
	}
	return report.HostAway
}
