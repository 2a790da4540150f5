package ledger

import (
	"context"
	"database/sql"
	"time"
)

// maxReviewed is how many of the things that reviews were shown are remembered. The newest stay.
const maxReviewed = 5000

// Reviewed returns the ids of what reviews have been shown.
func (l *Ledger) Reviewed(ctx context.Context) (map[string]bool, error) {
	reviewed := map[string]bool{}
	return reviewed, l.each(ctx, "read what was reviewed", `SELECT id FROM model_reviewed`, nil, func(rows *sql.Rows) error {
		var id string
		err := rows.Scan(&id)
		reviewed[id] = true
		return err
	})
}

// MarkReviewed records what a review was shown.
func (l *Ledger) MarkReviewed(ctx context.Context, now time.Time, ids []string) error {
	var statements []statement
	for _, id := range ids {
		statements = append(statements, statement{`INSERT INTO model_reviewed VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, []any{id, now.UnixMilli()}})
	}
	return l.apply(ctx, "record a review", statements)
}
