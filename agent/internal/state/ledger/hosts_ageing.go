package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// ageingEvery is how often one host of a fleet ages its ledger.
const ageingEvery = 10 * time.Minute

// AgeIfDue runs [Ledger.Age] unless another host lately has, or this one may only report.
func (l *Ledger) AgeIfDue(ctx context.Context, now time.Time, terms Terms) error {
	if !l.server.Worker {
		return nil
	}
	// The lease is never given back, so its term spaces the runs.
	if _, err := l.server.Take(ctx, string(ageing), l.identity.Name, min(ageingEvery, terms.QuietPeriod)); IsHeld(err) {
		return nil
	} else if err != nil {
		return err
	}
	return l.Age(ctx, now, terms)
}

// Age is a fleet's retention. A host's source totals go when its own ledger drops them, so only those of absent hosts are
// dealt with here: after the quiet period their conditions end, and after the retention too they are forgotten.
func (l *Ledger) Age(ctx context.Context, now time.Time, terms Terms) error {
	absent, cutoff := now.Add(-terms.QuietPeriod), now.Add(-terms.Retention)
	err := l.write(ctx, func(tx sqldb.Executor) error {
		gone, err := column(ctx, tx, `SELECT host FROM hosts WHERE due_at <= $1`, absent.Add(-terms.Retention).UnixMilli())
		for _, host := range gone {
			if err == nil {
				err = forget(ctx, tx, now, host)
			}
		}
		if err != nil {
			return err
		}
		return retire(ctx, tx, now, absent, cutoff)
	})
	if err != nil {
		return fmt.Errorf("age the fleet's findings: %w", err)
	}
	return errors.Join(l.ResolveQuiet(ctx, now, terms.QuietPeriod, nil), l.Expire(ctx, nil, cutoff), l.PruneAnswers(ctx, now))
}

// retire ends the conditions of absent hosts, and deletes their sessions. A host that returns sends them again.
func retire(ctx context.Context, tx sqldb.Executor, now, absent, cutoff time.Time) error {
	const away = `SELECT host FROM hosts WHERE due_at <= $1`
	ended, err := column(ctx, tx, `
		UPDATE sightings SET state = CASE WHEN state = 'live' THEN 'ended' ELSE state END, unread = 0
		WHERE host <> '' AND host IN (`+away+`) AND (state = 'live' OR unread = 1) AND origin <> '`+silenceOrigin+`' RETURNING finding`, absent.UnixMilli())
	if err != nil {
		return err
	}
	over, err := column(ctx, tx, `
		DELETE FROM sightings WHERE origin = '`+silenceOrigin+`' AND state = 'ended' AND finding IN
			(SELECT id FROM findings WHERE mark = 'resolved' AND marked_at <= $1) RETURNING finding`, cutoff.UnixMilli())
	if err != nil {
		return err
	}
	err = run(ctx, tx, pruneNotified(cutoff), statement{`DELETE FROM sessions WHERE host IN (` + away + `)`, []any{absent.UnixMilli()}})
	if err != nil {
		return err
	}
	return advanceAll(ctx, tx, append(ended, over...), now)
}
