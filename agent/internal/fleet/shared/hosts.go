package shared

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Member is what a host says of itself.
type Member struct {
	// Host is its key, and Former the one that its state folder last had in this fleet, if any.
	Host, Former string
	// Folder and Machine tell it from another that claims the same key.
	Folder, Machine   string
	Presence, Release string
	// LateAfter is how long after this report the host counts as late.
	LateAfter time.Duration
	// Reads, Unreadable and Lost are as in a [report.Host].
	Reads            map[string]int
	Unreadable, Lost int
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
func (cl *Client) CheckIn(ctx context.Context, now time.Time, m Member) (steady time.Time, err error) {
	if m.Former != "" && m.Former != m.Host {
		err = cl.DB.Write(ctx, func(tx sqldb.Executor) error { return cl.rename(ctx, tx, now, m) })
	}
	if err == nil {
		err = cl.DB.WriteBeside(ctx, func(tx sqldb.Executor, lock sqldb.Locker) error {
			if err := lock(silenceOf(m.Host)); err != nil {
				return err
			}
			steady, err = cl.checkIn(ctx, tx, now, m)
			return err
		})
	}
	return steady, sqldb.Wrap(err, "report as host %s", ledger.HostName(m.Host))
}

// refuses returns why m may not take over this row, or nil.
func (h hostRow) refuses(m Member, now time.Time) error {
	if h.folder != "" && h.folder != m.Folder && (m.Former != "" || h.machine != m.Machine && now.UnixMilli() <= h.dueAt) {
		return postgres.Refuse("another state folder reports under that name: give this one its own with --host, "+
			"or if the other is gone, run `snagwatch fleet forget %s`", ledger.HostName(m.Host))
	}
	return nil
}

// nameIsFree refuses a reporter the name of a host that belongs to another login.
func nameIsFree(ctx context.Context, q sqldb.Querier, server *postgres.DB, host string) error {
	if server.Decider {
		return nil
	}
	others, err := sqldb.Column(ctx, q, `SELECT login FROM hosts WHERE name = $1 AND login NOT IN ('', current_user) LIMIT 1`, ledger.HostName(host))
	if err != nil || len(others) == 0 {
		return err
	}
	return postgres.Refuse("that name belongs to the login %s: give this host its own with --host, or if it has changed its login, "+
		"have a decider run `snagwatch fleet assign %s %s`", ledger.SafeName(others[0]), ledger.HostName(host), server.Login)
}

func (cl *Client) checkIn(ctx context.Context, tx sqldb.Executor, now time.Time, m Member) (time.Time, error) {
	if err := nameIsFree(ctx, tx, cl.Server, m.Host); err != nil {
		return time.Time{}, err
	}
	reads, err := json.Marshal(m.Reads)
	if err != nil {
		return time.Time{}, err
	}
	was, err := hostOf(ctx, tx, m.Host)
	if err := errors.Join(err, was.refuses(m, now)); err != nil {
		return time.Time{}, err
	}
	if now.UnixMilli() > was.dueAt {
		was.steadySince = now.UnixMilli()
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO hosts (host, folder, machine, presence, release, seen_at, due_at, steady_since, unreadable, name, reads, lost, login)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, current_user)
		ON CONFLICT (host) DO UPDATE SET folder = $2, machine = $3, presence = $4,
			release = $5, seen_at = $6, due_at = $7, steady_since = $8, unreadable = $9, name = $10, reads = $11, lost = $12,
			login = current_user, silent = 0`,
		m.Host, m.Folder, m.Machine, m.Presence, m.Release, now.UnixMilli(), now.Add(m.LateAfter).UnixMilli(), was.steadySince, m.Unreadable,
		ledger.HostName(m.Host), string(reads), m.Lost)
	if err == nil && was.silent != 0 {
		err = endSilence(ctx, tx, now, m.Host)
	}
	return time.UnixMilli(was.steadySince), err
}

// rename moves a host's source totals as they are, so that no finding changes its status.
func (cl *Client) rename(ctx context.Context, tx sqldb.Executor, now time.Time, m Member) error {
	former, err := hostOf(ctx, tx, m.Former)
	if err != nil || former.folder != m.Folder {
		return err
	}
	holder, err := hostOf(ctx, tx, m.Host)
	if err := errors.Join(err, holder.refuses(m, now)); err != nil {
		return err
	}
	if err := errors.Join(nameIsFree(ctx, tx, cl.Server, m.Former), nameIsFree(ctx, tx, cl.Server, m.Host)); err != nil {
		return err
	}
	if err := forget(ctx, tx, now, m.Host); err != nil {
		return err
	}
	// A reporter writes source totals only from and to hosts that are its own.
	if _, err := cl.checkIn(ctx, tx, now, m); err != nil {
		return err
	}
	if err := claim(ctx, tx, m.Former); err != nil {
		return err
	}
	moved, err := sqldb.Column(ctx, tx, `
		UPDATE sightings SET host = $2, source = $2 || substr(source, length(host) + 1)
		WHERE host = $1 AND host <> '' AND origin <> '`+silenceOrigin+`' RETURNING finding`, m.Former, m.Host)
	if err != nil {
		return err
	}
	return errors.Join(ledger.Advance(ctx, tx, now, moved...), forget(ctx, tx, now, m.Former))
}

// claim makes a host this login's, if it has been nobody's since the tables were upgraded.
func claim(ctx context.Context, tx sqldb.Executor, host string) error {
	return sqldb.Run(ctx, tx, sqldb.Stmt(`UPDATE hosts SET login = current_user WHERE host = $1 AND login = ''`, host))
}

// Assign hands the hosts of this name to a login, with all that they reported, and returns how many there were.
func (cl *Client) Assign(ctx context.Context, name, login string) (assigned int, err error) {
	if err := cl.DB.Role().NoDecisions; err != nil || name == "" {
		return 0, err
	}
	err = cl.DB.Write(ctx, func(tx sqldb.Executor) error {
		known, err := sqldb.Column(ctx, tx, `SELECT rolname FROM pg_roles WHERE rolname = $1 AND rolcanlogin`, login)
		if err != nil {
			return err
		}
		if len(known) == 0 {
			return fmt.Errorf("the server has no login %q; `snagwatch fleet login` prints the SQL that makes one", login)
		}
		chosen, args := ledger.HostCondition(name, login)
		keys, err := sqldb.Column(ctx, tx, `UPDATE hosts SET login = $1 WHERE `+chosen+` RETURNING host`, args...)
		assigned = len(keys)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("assign host %s: %w", name, err)
	}
	return assigned, nil
}

// Forget deletes the hosts of this name with all that they reported, and returns how many there were.
func (cl *Client) Forget(ctx context.Context, now time.Time, name string) (forgotten int, err error) {
	if err := cl.DB.Role().NoDecisions; err != nil || name == "" {
		return 0, err
	}
	err = cl.DB.Write(ctx, func(tx sqldb.Executor) error {
		chosen, args := ledger.HostCondition(name)
		keys, err := sqldb.Column(ctx, tx, `SELECT host FROM hosts WHERE `+chosen, args...)
		if err != nil {
			return err
		}
		forgotten = len(keys)
		return forget(ctx, tx, now, keys...)
	})
	if err != nil {
		return 0, fmt.Errorf("forget host %s: %w", name, err)
	}
	return forgotten, nil
}

// Withdraw is like Forget for the one host with this key, if the state folder still has it.
func (cl *Client) Withdraw(ctx context.Context, now time.Time, host, folder string) error {
	err := cl.DB.Write(ctx, func(tx sqldb.Executor) error {
		if h, err := hostOf(ctx, tx, host); err != nil || h.folder != folder {
			return err
		}
		if err := nameIsFree(ctx, tx, cl.Server, host); err != nil {
			return err
		}
		return forget(ctx, tx, now, host)
	})
	return sqldb.Wrap(err, "take host %s out of the fleet", ledger.HostName(host))
}

// forget deletes hosts with their source totals and sessions.
func forget(ctx context.Context, tx sqldb.Executor, now time.Time, hosts ...string) error {
	for _, host := range hosts {
		if err := claim(ctx, tx, host); err != nil {
			return err
		}
		ids, err := sqldb.Column(ctx, tx, `DELETE FROM sightings WHERE host = $1 AND host <> '' RETURNING finding`, host)
		if err != nil {
			return err
		}
		if err := ledger.Advance(ctx, tx, now, ids...); err != nil {
			return err
		}
		err = sqldb.Run(ctx, tx, sqldb.Stmt(`DELETE FROM sessions WHERE host = $1`, host), sqldb.Stmt(`DELETE FROM hosts WHERE host = $1`, host))
		if err != nil {
			return err
		}
	}
	return nil
}
