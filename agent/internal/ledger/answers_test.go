package ledger

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var answeredAt = time.Date(2026, 12, 21, 10, 0, 0, 0, time.UTC)

func openForAnswers(t *testing.T, path string, patterns ...string) *Ledger {
	t.Helper()
	r, err := redact.New(redact.Options{Patterns: patterns})
	require.NoError(t, err)
	l, err := Open(t.Context(), path, r)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

func TestNewestAnswerIsReadThroughTodaysRedactor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	l := openForAnswers(t, path)
	for revision := 1; revision <= 2; revision++ {
		analysis := report.Analysis{Cause: redact.Sprintf("cause %d on orion", revision)}
		require.NoError(t, l.SaveAnswer(t.Context(), Answer{Finding: "f", Standing: Standing{Revision: revision}, Analysis: analysis}))
	}
	analyses, err := openForAnswers(t, path, "orion").Analyses(t.Context())
	require.NoError(t, err)
	assert.Contains(t, analyses["f"].Cause.String(), "cause 2")
	assert.NotContains(t, analyses["f"].Cause.String(), "orion")
}

func TestTwoLedgersCannotOverspendTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	var (
		granted atomic.Int32
		group   sync.WaitGroup
	)
	for _, l := range []*Ledger{openForAnswers(t, path), openForAnswers(t, path)} {
		for range 10 {
			group.Go(func() {
				ok, err := l.ReserveSpending(t.Context(), answeredAt, Spending{1, 100}, Spending{50, 799})
				if assert.NoError(t, err) && ok {
					granted.Add(1)
				}
			})
		}
	}
	group.Wait()
	assert.EqualValues(t, 7, granted.Load())
}

func TestPruneAnswers(t *testing.T) {
	l, ctx := openForAnswers(t, ""), t.Context()
	_, err := l.db.ExecContext(ctx, `INSERT INTO findings (id, mark, marked_at, marked_count, revision, severity, total, live, recorded_at)
		VALUES ('f0', 'new', 0, 1, 1, 1, 1, 0, 0)`)
	require.NoError(t, err)
	for i := range maxCachedAnswers + 5 {
		id := fmt.Sprint("f", i)
		require.NoError(t, l.SaveAnswer(ctx, Answer{Finding: id}))
		require.NoError(t, l.Cache(ctx, answeredAt.Add(-time.Duration(i)*time.Second), id, i))
	}
	for day := range maxUsageDays + 5 {
		_, err := l.ReserveSpending(ctx, answeredAt.AddDate(0, 0, -day), Spending{1, 1}, Spending{1, 1})
		require.NoError(t, err)
	}
	for _, id := range []string{WholeModel, "f0", "f1"} {
		require.NoError(t, l.SaveSetback(ctx, id, Setback{Failures: 1}))
	}
	rows := func() (counts [4]int) {
		for i, table := range []string{"answers", "model_setbacks", "answer_cache", "model_usage"} {
			require.NoError(t, l.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(&counts[i]))
		}
		return counts
	}

	require.NoError(t, l.PruneAnswers(ctx, answeredAt))
	assert.Equal(t, [4]int{1, 2, maxCachedAnswers, maxUsageDays}, rows())
	newest, err := l.Cached(ctx, "f0", new(int))
	require.NoError(t, err)
	assert.True(t, newest)

	require.NoError(t, l.PruneAnswers(ctx, answeredAt.AddDate(1, 0, 0)))
	assert.Equal(t, [4]int{1, 2, 0, maxUsageDays}, rows())
	granted, err := l.ReserveSpending(ctx, answeredAt, Spending{1, 1}, Spending{1, 1})
	require.NoError(t, err)
	assert.False(t, granted, "pruning as of a later time must not forget today's spending")
}
