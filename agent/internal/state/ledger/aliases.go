package ledger

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// MaxAliases is how many of a finding's former ids are kept. The newest stay.
const MaxAliases = 200

// Absorb hands a finding's lifecycle, mute and answer to the one that it has become a part of. A second time, nothing is
// left to hand over. login is as in the aliases table.
func Absorb(ctx context.Context, tx sqldb.Executor, from, to, login string, now time.Time) error {
	both, one := []any{from, to}, []any{from}
	// Of two mutes, the one that ends later stays.
	err := sqldb.Run(ctx, tx,
		sqldb.Stmt(`DELETE FROM mutes WHERE target = $2 AND ends_at < (SELECT ends_at FROM mutes WHERE target = $1)`, both...),
		sqldb.Stmt(`UPDATE mutes SET target = $2 WHERE target = $1 AND NOT EXISTS (SELECT 1 FROM mutes WHERE target = $2)`, both...),
		sqldb.Stmt(`DELETE FROM mutes WHERE target = $1`, one...),
		sqldb.Stmt(`UPDATE aliases SET finding = $2 WHERE finding = $1`, both...))
	if err != nil {
		return err
	}
	narrow, err := LifecycleOf(ctx, tx, from)
	if err != nil || narrow.status == "" {
		return err
	}
	wide, err := LifecycleOf(ctx, tx, to)
	if err != nil {
		return err
	}
	joined := wide.Join(narrow)
	// An answer that was up to date for either is up to date for both. Any other must not come to look so.
	const carry = `UPDATE answers SET revision = CASE WHEN revision = $2 THEN $3 ELSE 0 END WHERE finding_id = $1`
	err = sqldb.Run(ctx, tx,
		sqldb.Stmt(carry, from, narrow.revision, joined.revision),
		sqldb.Stmt(carry, to, wide.revision, joined.revision),
		sqldb.Stmt(`DELETE FROM answers WHERE finding_id = $2 AND revision < (SELECT revision FROM answers WHERE finding_id = $1)`, both...),
		sqldb.Stmt(`UPDATE answers SET finding_id = $2 WHERE finding_id = $1 AND NOT EXISTS (SELECT 1 FROM answers WHERE finding_id = $2)`, both...),
		sqldb.Stmt(`UPDATE model_setbacks SET finding_id = $2
			WHERE finding_id = $1 AND NOT EXISTS (SELECT 1 FROM model_setbacks WHERE finding_id = $2)`, both...),
		// This machine's are published again under the new id. A fleet's other hosts may never join the two, so theirs move.
		sqldb.Stmt(`DELETE FROM sightings WHERE finding = $1 AND host = ''`, one...),
		sqldb.Stmt(`UPDATE sightings SET finding = $2, source = source || '/' || finding WHERE finding = $1`, both...),
		sqldb.Stmt(`DELETE FROM findings WHERE id = $1`, one...),
		PutAlias(from, to, login, now),
		sqldb.Stmt(`DELETE FROM aliases WHERE finding = $1 AND alias NOT IN
			(SELECT alias FROM aliases WHERE finding = $1 ORDER BY made_at DESC, alias LIMIT $2)`, to, MaxAliases))
	if err != nil {
		return err
	}
	return putLifecycle(ctx, tx, to, joined)
}

// PutAlias makes from a former id of to.
func PutAlias(from, to, login string, now time.Time) sqldb.Statement {
	return sqldb.Stmt(
		`INSERT INTO aliases VALUES ($1, $2, $3, $4) ON CONFLICT (alias) DO UPDATE SET finding = $2, login = $4`,
		from, to, now.UnixMilli(), login)
}

// Join returns the lifecycle of two findings that have become one. It is open if either is, and keeps the older change
// of status, so that joining is never a change of its own.
func (l Lifecycle) Join(other Lifecycle) Lifecycle {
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

// FollowAliases returns the present ids of those that are aliases, by the aliases of everybody and of this login.
func FollowAliases(ctx context.Context, q sqldb.Querier, login string, ids []string) (map[string]string, error) {
	return sqldb.Pairs(ctx, q, `SELECT alias, finding FROM aliases WHERE login IN ('', $1) AND alias IN `, ids, login)
}
