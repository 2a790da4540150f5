package agent_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailingLaneIsLoggedOnceAndReported(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.configure(`sources.paths = ["app.log"]`, `fix.repository = "absent"`)
		a := f.start()
		pass(3 * interval)
		a.Stop()
		assert.Equal(t, 1, strings.Count(f.log(), "the fix lane failed"), f.log())
		assert.Contains(t, f.saved()["reports/latest.md"], "### SYNC")
	})
}

func TestAHangingLaneHoldsUpNeitherCyclesNorStop(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	f := newFixture(t)
	f.configure(`sources.paths = ["app.log"]`, `fix.repository = "`+server.URL+`/shop.git"`)
	f.fail("app.log", declined, 1)
	a := f.open()
	require.NoError(t, a.Start(t.Context()))
	require.Eventually(t, func() bool { return fetches.Load() == 1 && strings.Contains(f.log(), "report changed") }, 30*time.Second, 5*time.Millisecond)

	f.fail("app.log", declined, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	rep, err := a.RunOnce(ctx)
	require.NoError(t, err)
	assert.Equal(t, 2, total(rep))
	assert.NotContains(t, f.log(), "waiting for another", "no second sync was started")

	began := time.Now()
	a.Stop()
	assert.Less(t, time.Since(began), 3*time.Second, "the lane ended, and was not just given up on")
	assert.EqualValues(t, 1, fetches.Load())
	assert.NotContains(t, f.log(), "the fix lane failed")
}
