package agent_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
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

func TestAScanNotifiesBeforeTheLaneWorks(t *testing.T) {
	f := newFixture(t)
	toldBy := make(chan []string, 1)
	var heard func() ([]string, int)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		messages, _ := heard()
		toldBy <- messages
		w.WriteHeader(http.StatusNotFound)
	}))
	heard = f.listen(`sources.paths = ["app.log"]`, `fix.repository = "http://`+server.Listener.Addr().String()+`/shop.git"`)
	server.Start()
	defer server.Close()
	f.fail("app.log", "disk full", 1)
	rep := f.scan()
	assert.Len(t, <-toldBy, 1)
	assert.Equal(t, 1, rep.Notifications[0].Sent)
	assert.Contains(t, rep.Branch.Problem.String(), "not found", "the report has what the lane did")
}

// panicking is a log that panics when the lane says that it syncs.
type panicking struct{ slog.Handler }

func (panicking) Enabled(context.Context, slog.Level) bool { return true }

func (p panicking) Handle(ctx context.Context, record slog.Record) error {
	if strings.HasPrefix(record.Message, "syncing") {
		panic("in the lane")
	}
	return p.Handler.Handle(ctx, record)
}

func TestAPanicInTheLaneLeavesNoDatabaseOpen(t *testing.T) {
	f := newFixture(t)
	f.configure(`sources.paths = ["app.log"]`, `fix.repository = "absent"`)
	f.Log = slog.New(panicking{f.Log.Handler()})
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent()) // an open database keeps a goroutine
	f.scan()
	assert.Contains(t, f.log(), "the fix lane panicked")
}

func TestAHangingRepositoryHoldsUpNoOther(t *testing.T) {
	var others atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasPrefix(r.URL.Path, "/shop.git") {
			<-r.Context().Done()
			return
		}
		others.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	f := newFixture(t)
	f.configure(`sources.paths = ["app.log"]`, `fix.repository = "`+server.URL+`/shop.git"`, `repository = [{name = "api", url = "`+server.URL+`/api.git"}]`)
	f.fail("app.log", declined, 1)
	a := f.open()
	require.NoError(t, a.Start(t.Context()))
	defer a.Stop()
	require.Eventually(t, func() bool { return strings.Contains(f.log(), "the fix lane failed") }, 30*time.Second, 5*time.Millisecond)
	assert.Regexp(t, `the fix lane failed.*repository api`, f.log())

	before := others.Load()
	rep, err := a.RunOnce(t.Context())
	require.NoError(t, err)
	require.Len(t, rep.Branch.Others, 1)
	assert.Contains(t, rep.Branch.Others[0].Problem.String(), "not found")
	assert.Eventually(t, func() bool {
		_, err := a.RunOnce(t.Context())
		return err == nil && others.Load() > before
	}, 30*time.Second, 5*time.Millisecond, "a later cycle syncs it again")
}
