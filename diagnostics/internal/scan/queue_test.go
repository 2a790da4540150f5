package scan

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

func TestReadersWaitForASlowWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		var queued atomic.Int64
		go func() {
			defer q.close()
			for _, n := range []int{maxQueued / 2, maxQueued / 2, 1, 3 * maxQueued, 0} {
				q.put(source.Batch{Occurrences: make([]finding.Occurrence, n)})
				queued.Add(int64(n))
			}
		}()
		synctest.Wait()
		assert.EqualValues(t, maxQueued, queued.Load())
		written := 0
		require.NoError(t, q.write(func(ready []source.Batch) error {
			written += len(ready)
			return nil
		}, nil))
		assert.Equal(t, 5, written)
	})
}
