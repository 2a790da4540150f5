package answers

import (
	"context"
	"database/sql"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// MaxReviewed is how many of the things that reviews were shown are remembered. The newest stay.
const MaxReviewed = 5000

// Reviewed returns the ids of what reviews have been shown.
func (s Store) Reviewed(ctx context.Context) (map[string]bool, error) {
	reviewed := map[string]bool{}
	return reviewed, sqldb.Read(ctx, s.ledger.DB, "read what was reviewed", `SELECT id FROM model_reviewed`, nil, func(rows *sql.Rows) error {
		var id string
		err := rows.Scan(&id)
		reviewed[id] = true
		return err
	})
}

// MarkReviewed records what a review was shown.
func (s Store) MarkReviewed(ctx context.Context, now time.Time, ids []string) error {
	var statements []sqldb.Statement
	for _, id := range ids {
		statements = append(statements, sqldb.Stmt(`INSERT INTO model_reviewed VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, id, now.UnixMilli()))
	}
	return sqldb.Apply(ctx, s.ledger.DB, "record a review", statements)
}
