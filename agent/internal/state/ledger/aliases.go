package ledger

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// MaxAliases is how many of a finding's former ids are kept. The newest stay.
const MaxAliases = 200

// absorb hands a finding's lifecycle, mute and answer to the one that it has become a part of. A second time, nothing is
// left to hand over. login is as in the aliases table.
func absorb(ctx context.Context, tx sqldb.Executor, from, to, login string, now time.Time) error {
	both, one := []any{from, to}, []any{from}
	// Of two mutes, the one that ends later stays.
	err := run(ctx, tx,
		statement{`DELETE FROM mutes WHERE target = $2 AND ends_at < (SELECT ends_at FROM mutes WHERE target = $1)`, both},
		statement{`UPDATE mutes SET target = $2 WHERE target = $1 AND NOT EXISTS (SELECT 1 FROM mutes WHERE target = $2)`, both},
		statement{`DELETE FROM mutes WHERE target = $1`, one},
		statement{`UPDATE aliases SET finding = $2 WHERE finding = $1`, both})
	if err != nil {
		return err
	}
	narrow, err := lifecycleOf(ctx, tx, from)
	if err != nil || narrow.status == "" {
		return err
	}
	wide, err := lifecycleOf(ctx, tx, to)
	if err != nil {
		return err
	}
	joined := wide.join(narrow)
	// An answer that was up to date for either is up to date for both. Any other must not come to look so.
	const carry = `UPDATE answers SET revision = CASE WHEN revision = $2 THEN $3 ELSE 0 END WHERE finding_id = $1`
	err = run(ctx, tx,
		statement{carry, []any{from, narrow.revision, joined.revision}},
		statement{carry, []any{to, wide.revision, joined.revision}},
		statement{`DELETE FROM answers WHERE finding_id = $2 AND revision < (SELECT revision FROM answers WHERE finding_id = $1)`, both},
		statement{`UPDATE answers SET finding_id = $2 WHERE finding_id = $1 AND NOT EXISTS (SELECT 1 FROM answers WHERE finding_id = $2)`, both},
		statement{`UPDATE model_setbacks SET finding_id = $2
			WHERE finding_id = $1 AND NOT EXISTS (SELECT 1 FROM model_setbacks WHERE finding_id = $2)`, both},
		// This machine's are published again under the new id. A fleet's other hosts may never join the two, so theirs move.
		statement{`DELETE FROM sightings WHERE finding = $1 AND host = ''`, one},
		statement{`UPDATE sightings SET finding = $2, source = source || '/' || finding WHERE finding = $1`, both},
		statement{`DELETE FROM findings WHERE id = $1`, one},
		putAlias(from, to, login, now),
		statement{`DELETE FROM aliases WHERE finding = $1 AND alias NOT IN
			(SELECT alias FROM aliases WHERE finding = $1 ORDER BY made_at DESC, alias LIMIT $2)`, []any{to, MaxAliases}})
	if err != nil {
		return err
	}
	return putLifecycle(ctx, tx, to, joined)
}

func putAlias(from, to, login string, now time.Time) statement {
	return statement{
		`INSERT INTO aliases VALUES ($1, $2, $3, $4) ON CONFLICT (alias) DO UPDATE SET finding = $2, login = $4`,
		[]any{from, to, now.UnixMilli(), login},
	}
}

// join returns the lifecycle of two findings that have become one. It is open if either is, and keeps the older change
// of status, so that joining is never a change of its own.
func (l lifecycle) join(other lifecycle) lifecycle {
	if l.status == "" {
		return other
	} else if other.status == "" {
		return l
	}
	lead := l
	switch closed, otherClosed := l.status == report.Resolved, other.status == report.Resolved; {
	case closed && (!otherClosed || other.changedAt > l.changedAt), !closed && !otherClosed && other.changedAt < l.changedAt:
		lead = other
	}
	lead.count, lead.countAtChange, lead.live = l.count+other.count, l.countAtChange+other.countAtChange, l.live+other.live
	lead.revision, lead.severity = max(l.revision, other.revision), max(l.severity, other.severity)
	lead.members = l.knownMembers().join(other.knownMembers()).encode()
	lead.recordedAt = max(l.recordedAt, other.recordedAt)
	return lead
}
