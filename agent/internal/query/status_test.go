package query

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

func TestAWatchThatLastRanInTheFutureIsNotHealthy(t *testing.T) {
	redactor, err := config.Default().Redactor(func(string) string { return "" }, "")
	require.NoError(t, err)
	d, err := Open(t.Context(), t.TempDir(), redactor)
	require.NoError(t, err)
	defer d.Close()
	then := time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)
	require.NoError(t, d.state.Store.UpdateWatch(t.Context(), func(w *store.Watch) { w.Since, w.Began, w.Finished = then, then, then }))
	for now, healthy := range map[time.Time]bool{then: true, then.AddDate(-1, 0, 0): false} {
		runStatus, err := d.RunStatus(t.Context(), now, config.Default())
		require.NoError(t, err)
		assert.Equal(t, healthy, runStatus.Healthy(), now)
	}
}
