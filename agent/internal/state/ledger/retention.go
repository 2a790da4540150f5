package ledger

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Terms say how long things last.
type Terms struct {
	// QuietPeriod is how long after its last recorded occurrence a finding resolves by itself.
	QuietPeriod time.Duration
	// Retention is how long what is over is kept.
	Retention time.Duration
}

// DefaultTerms are a week and 30 days.
var DefaultTerms = Terms{QuietPeriod: 7 * 24 * time.Hour, Retention: 30 * 24 * time.Hour}

// Expired returns the findings that have been resolved since cutoff. A condition that was resolved by hand is kept
// while it holds, or it would come back as new.
func (l *Ledger) Expired(ctx context.Context, cutoff time.Time) ([]string, error) {
	return l.ids(ctx, `SELECT id FROM findings WHERE mark = 'resolved' AND live = 0 AND marked_at <= $1 AND recorded_at <= $1`, cutoff.UnixMilli())
}

// Expire deletes these findings, the aliases of all that are gone, and the mutes that ended by cutoff.
func (l *Ledger) Expire(ctx context.Context, ids []string, cutoff time.Time) error {
	var statements []sqldb.Statement
	for _, id := range ids {
		statements = append(statements,
			sqldb.Stmt(`DELETE FROM sightings WHERE finding = $1`, id),
			sqldb.Stmt(`DELETE FROM findings WHERE id = $1`, id))
	}
	return sqldb.Apply(ctx, l.DB, "delete expired findings", append(statements,
		sqldb.Stmt(`DELETE FROM aliases WHERE finding NOT IN (SELECT id FROM findings)`),
		sqldb.Stmt(`DELETE FROM mutes WHERE ends_at <= $1`, cutoff.UnixMilli())))
}
