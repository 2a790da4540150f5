package answers

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// MaxUsageDays is how many days' counts of calls and tokens are kept.
const MaxUsageDays = 90

// Spending is a number of model calls and tokens.
type Spending struct {
	Calls  int
	Tokens int64
}

// ReserveSpending adds more to the spending of now's UTC day, unless that would pass the limit.
func (s Store) ReserveSpending(ctx context.Context, now time.Time, more, limit Spending) (bool, error) {
	if more.Calls > limit.Calls || more.Tokens > limit.Tokens {
		return false, nil
	}
	return sqldb.Reserve(ctx, s.ledger.DB, "reserve a model call", `
		INSERT INTO model_usage (day, calls, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (day) DO UPDATE SET calls = model_usage.calls + excluded.calls, tokens = model_usage.tokens + excluded.tokens
		WHERE model_usage.calls + excluded.calls <= $4 AND model_usage.tokens + excluded.tokens <= $5`,
		ledger.UsageDay(now), more.Calls, more.Tokens, limit.Calls, limit.Tokens)
}

// SettleSpending replaces a reservation that was made at now with what was used.
func (s Store) SettleSpending(ctx context.Context, now time.Time, reserved, used Spending) error {
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "record a model call", sqldb.Stmt(
		`UPDATE model_usage SET calls = calls + $1, tokens = tokens + $2 WHERE day = $3`,
		used.Calls-reserved.Calls, used.Tokens-reserved.Tokens, ledger.UsageDay(now)))
}

// ReserveReview counts one more call for reviews in now's UTC day, unless that would pass the limit.
func (s Store) ReserveReview(ctx context.Context, now time.Time, limit int) (bool, error) {
	if limit < 1 {
		return false, nil
	}
	return sqldb.Reserve(ctx, s.ledger.DB, "reserve a review", `
		INSERT INTO model_review_usage (day, calls) VALUES ($1, 1)
		ON CONFLICT (day) DO UPDATE SET calls = model_review_usage.calls + 1 WHERE model_review_usage.calls < $2`, ledger.UsageDay(now), limit)
}
