package shared

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// ageingEvery is how often one host of a fleet ages its ledger.
const ageingEvery = 10 * time.Minute

// AgeIfDue runs [Client.Age] unless another host lately has, or this one may only report.
func (cl *Client) AgeIfDue(ctx context.Context, now time.Time, terms ledger.Terms) error {
	if !cl.Server.Worker {
		return nil
	}
	// The lease is never given back, so its term spaces the runs.
	_, err := cl.Server.Take(ctx, "ageing", cl.identity.Name, min(ageingEvery, terms.QuietPeriod))
	if ledger.IsHeld(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return cl.Age(ctx, now, terms)
}

// Age is a fleet's retention. A host's source totals go when its own ledger drops them, so only those of absent hosts are
// dealt with here: after the quiet period their conditions end, and after the retention too they are forgotten.
func (cl *Client) Age(ctx context.Context, now time.Time, terms ledger.Terms) error {
	absent, cutoff := now.Add(-terms.QuietPeriod), now.Add(-terms.Retention)
	err := cl.DB.Write(ctx, func(tx sqldb.Executor) error {
		gone, err := sqldb.Column(ctx, tx, `SELECT host FROM hosts WHERE due_at <= $1`, absent.Add(-terms.Retention).UnixMilli())
		if err == nil {
			err = forget(ctx, tx, now, gone...)
		}
		if err != nil {
			return err
		}
		return retire(ctx, tx, now, absent, cutoff)
	})
	if err != nil {
		return fmt.Errorf("age the fleet's findings: %w", err)
	}
	return errors.Join(cl.ResolveQuiet(ctx, now, terms.QuietPeriod, nil), cl.Expire(ctx, nil, cutoff), answers.In(cl.Ledger).Prune(ctx, now))
}

// retire ends the conditions of absent hosts, and deletes their sessions. A host that returns sends them again.
func retire(ctx context.Context, tx sqldb.Executor, now, absent, cutoff time.Time) error {
	const away = `SELECT host FROM hosts WHERE due_at <= $1`
	ended, err := sqldb.Column(ctx, tx, `
		UPDATE sightings SET state = CASE WHEN state = 'live' THEN 'ended' ELSE state END, unread = 0
		WHERE host <> '' AND host IN (`+away+`) AND (state = 'live' OR unread = 1) AND origin <> '`+silenceOrigin+`' RETURNING finding`, absent.UnixMilli())
	if err != nil {
		return err
	}
	over, err := sqldb.Column(ctx, tx, `
		DELETE FROM sightings WHERE origin = '`+silenceOrigin+`' AND state = 'ended' AND finding IN
			(SELECT id FROM findings WHERE mark = 'resolved' AND marked_at <= $1) RETURNING finding`, cutoff.UnixMilli())
	if err != nil {
		return err
	}
	err = sqldb.Run(ctx, tx, outbox.PruneNotified(cutoff), sqldb.Stmt(`DELETE FROM sessions WHERE host IN (`+away+`)`, absent.UnixMilli()))
	if err != nil {
		return err
	}
	return ledger.Advance(ctx, tx, now, append(ended, over...)...)
}
