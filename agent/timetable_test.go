package agent

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestScheduleGoesOnAfterTheClockJumps(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, expr := range []string{"@every 10m", "*/10 * * * *"} {
		// A sleep is a jump forward: the timers stand still and the wall clock does not.
		for jump, atOnce := range map[time.Duration]int64{-year: 0, -time.Hour: 0, 8 * time.Hour: 1, year: 1} {
			synctest.Test(t, func(t *testing.T) {
				schedule, err := cron.ParseStandard(expr)
				require.NoError(t, err)
				var offset, calls atomic.Int64
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				go keepTime(ctx, schedule, nil, func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }, func() { calls.Add(1) })
				callsIn := func(d time.Duration) int64 {
					time.Sleep(d)
					synctest.Wait()
					return calls.Swap(0)
				}
				assert.EqualValues(t, 2, callsIn(25*time.Minute))
				offset.Store(int64(jump))
				assert.Equal(t, atOnce, callsIn(wakeEvery), "%s after %s", expr, jump)
				assert.EqualValues(t, 6, callsIn(time.Hour), "%s after %s", expr, jump)
			})
		}
	}
}
