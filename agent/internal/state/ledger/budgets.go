package ledger

import (
	"context"
	"fmt"
	"time"
)

// maxUsageDays is how many days' counts of calls and tokens are kept.
const maxUsageDays = 90

// usageDay returns the start of now's UTC day, by which every budget is kept.
func usageDay(now time.Time) int64 { return now.Truncate(24 * time.Hour).UnixMilli() }

// Spending is a number of model calls and tokens.
type Spending struct {
	Calls  int
	Tokens int64
}

// ReserveSpending adds more to the spending of now's UTC day, unless that would pass the limit.
func (l *Ledger) ReserveSpending(ctx context.Context, now time.Time, more, limit Spending) (bool, error) {
	if more.Calls > limit.Calls || more.Tokens > limit.Tokens {
		return false, nil
	}
	return l.reserve(ctx, "reserve a model call", `
		INSERT INTO model_usage (day, calls, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (day) DO UPDATE SET calls = model_usage.calls + excluded.calls, tokens = model_usage.tokens + excluded.tokens
		WHERE model_usage.calls + excluded.calls <= $4 AND model_usage.tokens + excluded.tokens <= $5`,
		usageDay(now), more.Calls, more.Tokens, limit.Calls, limit.Tokens)
}

// SettleSpending replaces a reservation that was made at now with what was used.
func (l *Ledger) SettleSpending(ctx context.Context, now time.Time, reserved, used Spending) error {
	return l.applyBeside(ctx, "record a model call", statement{
		`UPDATE model_usage SET calls = calls + $1, tokens = tokens + $2 WHERE day = $3`,
		[]any{used.Calls - reserved.Calls, used.Tokens - reserved.Tokens, usageDay(now)},
	})
}

// ReserveReview counts one more call for reviews in now's UTC day, unless that would pass the limit.
func (l *Ledger) ReserveReview(ctx context.Context, now time.Time, limit int) (bool, error) {
	if limit < 1 {
		return false, nil
	}
	return l.reserve(ctx, "reserve a review", `
		INSERT INTO model_review_usage (day, calls) VALUES ($1, 1)
		ON CONFLICT (day) DO UPDATE SET calls = model_review_usage.calls + 1 WHERE model_review_usage.calls < $2`, usageDay(now), limit)
}

// FixTries returns how many fixes the schedule has tried on now's UTC day.
func (l *Ledger) FixTries(ctx context.Context, now time.Time) (tries int, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT coalesce(max(tries), 0) FROM fix_tries WHERE day = $1`, usageDay(now)).Scan(&tries)
	if err != nil {
		return 0, fmt.Errorf("count today's fixes: %w", err)
	}
	return tries, nil
}

// ReserveFixTry counts one more try, unless the day has had its limit, which is at least 1.
func (l *Ledger) ReserveFixTry(ctx context.Context, now time.Time, limit int) (bool, error) {
	return l.reserve(ctx, "count today's fixes", `
		INSERT INTO fix_tries VALUES ($1, 1) ON CONFLICT (day) DO UPDATE SET tries = fix_tries.tries + 1 WHERE fix_tries.tries < $2`,
		usageDay(now), limit)
}
