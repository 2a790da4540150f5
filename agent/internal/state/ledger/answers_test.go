package ledger_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAnswers(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		for _, id := range []string{"aa", "bb", answers.WholeModel} {
			require.NoError(t, answers.In(l).SaveFailure(ctx, id, answers.Failure{Failures: 1}))
		}
		require.NoError(t, answers.In(l).SaveFailure(ctx, "bb", answers.Failure{Failures: 2, NotBefore: t0}))
		require.NoError(t, answers.In(l).Save(ctx, answers.Answer{Finding: "aa"}))
		require.NoError(t, answers.In(l).Save(ctx, answerFor("aa", 2)))
		require.NoError(t, answers.In(l).Renew(ctx, "aa", 3))
		require.NoError(t, answers.In(l).ClearFailure(ctx, answers.WholeModel))
		assert.Equal(t, map[string]answers.Standing{"aa": {Revision: 3, Severity: finding.Critical, AskedAt: t0}}, must(answers.In(l).Standings(ctx))(t))
		assert.Equal(t, map[string]answers.Failure{"bb": {Failures: 2, NotBefore: t0}}, must(answers.In(l).Failures(ctx))(t))
		cause := must(answers.In(open("orion")).Analyses(ctx))(t)["aa"].Cause.String()
		assert.Contains(t, cause, "a cause on")
		assert.NotContains(t, cause, "orion", "it is read through today's redactor")

		var cached int
		assert.False(t, must(answers.In(l).Cached(ctx, "prompt", &cached))(t))
		require.NoError(t, answers.In(l).Cache(ctx, t0, "prompt", 1))
		require.NoError(t, answers.In(l).Cache(ctx, t0, "prompt", 2))
		assert.True(t, must(answers.In(l).Cached(ctx, "prompt", &cached))(t))
		assert.Equal(t, 2, cached)

		require.NoError(t, answers.In(l).MarkReviewed(ctx, t0, []string{"aa", "bb", "aa"}))
		assert.Equal(t, map[string]bool{"aa": true, "bb": true}, must(answers.In(l).Reviewed(ctx))(t))
	})
}

func TestAnAnswerThatComesAfterAWideningIsKept(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("a1", "s", 1), saw("a2", "s", 1))
		publish(t, l, t0, saw("bb", "s", 2).Absorbing("a1", "a2"))
		require.NoError(t, answers.In(l).Save(ctx, answerFor("a1", 1)))
		require.NoError(t, answers.In(l).Save(ctx, answers.Answer{Finding: "a2"}))
		assert.Equal(t, map[string]answers.Standing{"bb": answerFor("", 1).Standing}, must(answers.In(l).Standings(ctx))(t))
	})
}

func TestTheLastExchangesFollowTheirFinding(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		exchanges := make([]report.Exchange, answers.MaxExchanges+1)
		for i := range exchanges {
			exchanges[i] = report.Exchange{At: t0.Add(time.Duration(i)), Reply: redact.Sprintf("reply %d", i)}
		}
		publish(t, l, t0, saw("aa", "s", 1))
		require.NoError(t, answers.In(l).AddExchanges(ctx, "aa", exchanges[:2]...))
		publish(t, l, t0, saw("bb", "s", 2).Absorbing("aa"))
		require.NoError(t, answers.In(l).Prune(ctx, t0))
		assert.Equal(t, exchanges[:2], must(answers.In(l).Exchanges(ctx, "bb"))(t))
		require.NoError(t, answers.In(l).AddExchanges(ctx, "bb", exchanges[1:]...))
		assert.Equal(t, exchanges[1:], must(answers.In(l).Exchanges(ctx, "bb"))(t))
	})
}

func TestProcessesCannotOverspendTogether(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		ledgers, limit := []*ledger.Ledger{l, open(), open()}, answers.Spending{Calls: 50, Tokens: 7<<32 + 1}
		for name, reserve := range map[string]func(*ledger.Ledger, time.Time) (bool, error){
			"tokens": func(l *ledger.Ledger, now time.Time) (bool, error) {
				return answers.In(l).ReserveSpending(ctx, now, answers.Spending{Calls: 1, Tokens: 1 << 32}, limit)
			},
			"reviews": func(l *ledger.Ledger, now time.Time) (bool, error) { return answers.In(l).ReserveReview(ctx, now, 7) },
			"fixes":   func(l *ledger.Ledger, now time.Time) (bool, error) { return l.ReserveFixTry(ctx, now, 7) },
		} {
			var granted atomic.Int32
			together(21, func(i int) {
				if ok, err := reserve(ledgers[i%len(ledgers)], t0); assert.NoError(t, err) && ok {
					granted.Add(1)
				}
			})
			assert.EqualValues(t, 7, granted.Load(), name)
			midnight := t0.Add(12 * time.Hour).In(time.FixedZone("west", -5*3600))
			assert.False(t, must(reserve(l, midnight.Add(-1)))(t), name)
			assert.True(t, must(reserve(l, midnight))(t), name)
		}
		assert.Equal(t, 7, must(l.FixTries(ctx, t0))(t))
		assert.Zero(t, must(l.FixTries(ctx, t0.Add(-day)))(t))

		require.NoError(t, answers.In(l).SettleSpending(ctx, t0, answers.Spending{Calls: 1, Tokens: 1 << 32}, answers.Spending{Calls: 1, Tokens: 1}))
		assert.False(t, must(answers.In(l).ReserveSpending(ctx, t0, answers.Spending{Calls: 44, Tokens: 1}, limit))(t))
		assert.True(t, must(answers.In(l).ReserveSpending(ctx, t0, answers.Spending{Calls: 43, Tokens: 1 << 32}, limit))(t))
		assert.False(t, must(answers.In(l).ReserveSpending(ctx, t0.Add(-day), answers.Spending{Calls: 51, Tokens: 1}, limit))(t))
		assert.False(t, must(answers.In(l).ReserveReview(ctx, t0.Add(-day), 0))(t))
	})
}

func TestPruneAnswers(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("f0", "s", 1))
		for _, id := range []string{answers.WholeModel, "f0", "f1"} {
			require.NoError(t, answers.In(l).Save(ctx, answers.Answer{Finding: id}))
			require.NoError(t, answers.In(l).SaveFailure(ctx, id, answers.Failure{Failures: 1}))
			require.NoError(t, answers.In(l).AddExchanges(ctx, id, report.Exchange{}))
		}
		bounds := map[string]int{"answers": 1, "model_exchanges": 1, "model_setbacks": 2}
		// overfill gives a table five rows too many, of which the row with i = 0 is the newest.
		overfill := func(table, row string, bound int) {
			exec(t, l.DB, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d)
				INSERT INTO %s SELECT %s FROM n`, bound+4, table, row))
			bounds[table] = bound
		}
		overfill("answer_cache", fmt.Sprintf(`'p' || i, '1', %d - i`, t0.UnixMilli()), answers.MaxCachedAnswers)
		overfill("model_reviewed", `'r' || i, -i`, answers.MaxReviewed)
		overfill("model_usage", fmt.Sprintf(`%d - i, 1, 1`, ledger.UsageDay(t0)), answers.MaxUsageDays)
		overfill("model_review_usage", `-i, 1`, answers.MaxUsageDays)

		require.NoError(t, answers.In(l).Prune(ctx, t0))
		for table, bound := range bounds {
			assert.Equal(t, bound, count(t, l, table), table)
		}
		assert.True(t, must(answers.In(l).Cached(ctx, "p0", new(int)))(t))
		assert.True(t, must(answers.In(l).Reviewed(ctx))(t)["r0"])

		require.NoError(t, answers.In(l).Prune(ctx, t0.AddDate(1, 0, 0)))
		assert.Zero(t, count(t, l, "answer_cache"))
		assert.False(t, must(answers.In(l).ReserveSpending(ctx, t0, answers.Spending{Calls: 1, Tokens: 1}, answers.Spending{Calls: 1, Tokens: 1}))(t), "pruning as of a later time keeps today's spending")
	})
}

func TestWhatWasPaidForIsRecordedAfterItsContextEnds(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		require.NoError(t, l.Holding(ctx, ledger.Explaining, func(ctx context.Context) error {
			ended, cancel := context.WithCancel(ctx)
			cancel()
			return l.Record(ended, func(ctx context.Context) error { return answers.In(l).Save(ctx, answerFor("aa", 1)) })
		}))
		assert.Contains(t, must(answers.In(l).Standings(ctx))(t), "aa")
	})
}
