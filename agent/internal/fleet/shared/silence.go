package shared

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// silenceOrigin marks the one source total under a host's key that other hosts write.
const silenceOrigin = "silence"

func silenceOf(host string) string { return finding.ID(finding.FleetSilent, host) }

// NoteSilent raises a finding for each host that is late. The caller could reach the database since watching, and no
// host is blamed for the time before: after an outage, the first to return would otherwise accuse all the others.
// A reporter does so only for the hosts of its own login.
func (cl *Client) NoteSilent(ctx context.Context, now, watching time.Time) error {
	times := []any{now.UnixMilli(), now.Sub(watching).Milliseconds()}
	overdue := `presence = 'always' AND silent = 0 AND due_at < $1 AND due_at - seen_at < $2`
	if !cl.Decides() {
		overdue += ` AND login = current_user`
	}
	hosts, err := sqldb.Column(ctx, cl.DB, `SELECT host FROM hosts WHERE `+overdue, times...)
	for _, host := range hosts {
		if err != nil {
			break
		}
		err = cl.DB.WriteBeside(ctx, func(tx sqldb.Executor, lock sqldb.Locker) error {
			if err := lock(silenceOf(host)); err != nil {
				return err
			}
			var seenAt int64
			err := tx.QueryRowContext(ctx, `UPDATE hosts SET silent = 1 WHERE `+overdue+` AND host = $3 RETURNING seen_at`, times[0], times[1], host).Scan(&seenAt)
			if errors.Is(err, sql.ErrNoRows) { // it is back, or another host was first
				return nil
			} else if err != nil {
				return err
			}
			return cl.beginSilence(ctx, tx, now, host, time.UnixMilli(seenAt).UTC())
		})
	}
	return sqldb.Wrap(err, "look for silent hosts")
}

func (cl *Client) beginSilence(ctx context.Context, tx sqldb.Executor, now time.Time, host string, seen time.Time) error {
	was, err := ledger.LifecycleOf(ctx, tx, silenceOf(host))
	if err != nil {
		return err
	}
	name := cl.Redactor.Text(host)
	s := ledger.SourceTotal{State: ledger.Live, Source: silenceOrigin, Finding: finding.Finding{
		ID: silenceOf(host), Kind: finding.FleetSilent, Severity: finding.Warning, Count: was.Count() + 1, FirstSeen: seen, LastSeen: now,
		Title:    redact.Sprintf("Host %s has stopped reporting", name),
		Evidence: []finding.Evidence{{Time: seen, Text: redact.Sprintf("last report at %s", cl.Redactor.Text(seen.Format(time.RFC3339)))}},
		Remedy: redact.Sprintf("Nothing on it is being watched. Run `snagwatch doctor` there. If it sleeps or is short-lived, set its fleet.presence; "+
			"if it is gone for good, run `snagwatch fleet forget %s`.", name),
	}}
	if err := putCopy(ctx, tx, s.Finding.ID, host, copied{SourceTotal: s, origin: silenceOrigin}); err != nil {
		return err
	}
	return ledger.Advance(ctx, tx, now, s.Finding.ID)
}

func endSilence(ctx context.Context, tx sqldb.Executor, now time.Time, host string) error {
	if _, err := tx.ExecContext(ctx, `UPDATE sightings SET state = 'ended' WHERE finding = $1`, silenceOf(host)); err != nil {
		return err
	}
	return ledger.Advance(ctx, tx, now, silenceOf(host))
}
