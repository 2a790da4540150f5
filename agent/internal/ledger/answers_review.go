package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// maxReviewed is how many of the things that reviews were shown are remembered. The newest stay.
const maxReviewed = 5000

// Reviewed returns the ids of what reviews have been shown.
func (l *Ledger) Reviewed(ctx context.Context) (map[string]bool, error) {
	reviewed := map[string]bool{}
	return reviewed, l.eachAnswerRow(ctx, `SELECT id FROM model_reviewed`, func(rows *sql.Rows) error {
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

// ReserveReview counts one more call for reviews in now's UTC day, unless that would pass the limit.
func (l *Ledger) ReserveReview(ctx context.Context, now time.Time, limit int) (bool, error) {
	if limit < 1 {
		return false, nil
	}
	var calls int
	err := l.db.QueryRowContext(ctx, `
		INSERT INTO model_review_usage (day, calls) VALUES ($1, 1)
		ON CONFLICT (day) DO UPDATE SET calls = model_review_usage.calls + 1 WHERE model_review_usage.calls < $2
		RETURNING calls`, usageDay(now), limit).Scan(&calls)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("reserve a review: %w", err)
	}
	return err == nil, nil
}
