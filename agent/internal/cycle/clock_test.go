package cycle

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

const day = 24 * time.Hour

// clocked is a site whose date can be set apart from its time since boot.
type clocked struct {
	*site
	up   time.Duration
	open *state.State
	said strings.Builder
}

func newClocked(t *testing.T) *clocked {
	m := &clocked{site: newSite(t), up: time.Hour}
	var err error
	m.open, err = state.Open(t.Context(), m.state, m.redactor)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.open.Close()) })
	return m
}

// after lets days go by, and returns the statuses of the open findings.
func (m *clocked) after(days int) (statuses []report.Status) {
	m.day, m.up = m.day+days, m.up+time.Duration(days)*day
	rep, err := Cycle{
		State: m.open, Timeout: time.Minute, Log: slog.New(slog.NewTextHandler(&m.said, nil)),
		Settings: diagnostics.Settings{Redactor: m.redactor, Paths: []string{m.logs}, All: true, Now: m.now()},
		Clocks:   func() sleep.Clocks { return sleep.Clocks{Wall: m.now(), Up: m.up, Awake: m.up} },
	}.Run(m.t.Context())
	require.NoError(m.t, err)
	for _, f := range rep.Findings {
		statuses = append(statuses, f.Status)
	}
	return statuses
}

func (m *clocked) muteCrashes(days int) {
	rule := ledger.Rule{Kind: "crash"}
	mute := ledger.Mute{Target: rule.Target(), Rule: rule, Decision: report.Decision{At: m.now()}, Until: new(m.now().AddDate(0, 0, days))}
	require.NoError(m.t, m.open.Ledger.Mute(m.t.Context(), []ledger.Mute{mute}))
}

func (m *clocked) mutes() []ledger.Mute {
	mutes, err := m.open.Ledger.Mutes(m.t.Context(), m.now())
	require.NoError(m.t, err)
	return mutes
}

func TestAWrongDateDestroysNothing(t *testing.T) {
	t.Parallel()
	for _, jump := range []int{365, -365} {
		m := newClocked(t)
		m.log("app.log", "ERROR disk full", "INFO fine")
		m.after(0)
		m.muteCrashes(7)

		m.day += jump
		assert.Len(t, m.after(0), 1, jump)
		assert.Len(t, m.after(0), 1, jump)
		assert.Equal(t, 1, strings.Count(m.said.String(), "the clock was set"))
		m.day -= jump
		assert.Equal(t, []report.Status{report.New}, m.after(0), jump)
		assert.Equal(t, []report.Status{report.Ongoing}, m.after(6), jump)
		assert.Len(t, m.mutes(), 1, jump)
		assert.Empty(t, m.after(1), "it resolves on the day that it would have")
	}
}

func TestWhatWasRecordedUnderAFutureDateStillAges(t *testing.T) {
	t.Parallel()
	m := newClocked(t)
	m.day = 365
	m.log("app.log", "ERROR disk full", "INFO fine")
	m.after(0)
	m.muteCrashes(2)
	require.NoError(t, m.open.Ledger.DelayFix(t.Context(), m.now(), time.Hour, "f1"))

	m.day = 0
	m.after(0)
	delayed, err := m.open.Ledger.DelayedFixes(t.Context(), m.now())
	require.NoError(t, err)
	assert.Empty(t, delayed)
	m.after(1)
	assert.Equal(t, []report.Status{report.Ongoing}, m.after(1))
	assert.Len(t, m.mutes(), 1)
	assert.Empty(t, m.after(6))
	assert.Empty(t, m.mutes())
}

func TestAMachineThatIsSeldomOnStillResolvesFindings(t *testing.T) {
	t.Parallel()
	m := newClocked(t)
	m.log("app.log", "ERROR disk full", "INFO fine")
	m.after(0)
	m.day += 8
	assert.Len(t, m.after(0), 1)
	m.day += 8
	assert.Empty(t, m.after(0))
}

func TestAWrongDateAfterAWeekendOffDestroysNothing(t *testing.T) {
	t.Parallel()
	m := newClocked(t)
	m.log("app.log", "ERROR disk full", "INFO fine")
	m.after(0)
	for _, gap := range []int{2, 365} {
		m.day += gap
		assert.Len(t, m.after(0), 1, gap)
	}
}
