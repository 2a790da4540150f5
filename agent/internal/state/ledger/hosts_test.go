package ledger_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func hostNames(t *testing.T, l *shared.Client, now time.Time) string {
	var names []string
	for _, h := range must(l.Hosts(ctx, now, ""))(t) {
		names = append(names, h.Name+":"+h.State)
	}
	return strings.Join(names, " ")
}

func TestOneFolderHasAName(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.reporter("a", saw("aa", "s", 1))
	reportAll(t, t0, first)
	rival := func(folder, machine string) *host {
		h := newHost(t, first.fleet, "a")
		h.Folder, h.Machine = folder, machine
		publish(t, h.own, t0, saw("aa", "s", 2))
		return h
	}
	refused := func(h *host, now time.Time) {
		t.Helper()
		before := f.dump()
		_, err := h.report(now)
		require.ErrorContains(t, err, "another state folder reports under that name")
		assert.True(t, postgres.IsRefusal(err))
		assert.Equal(t, before, f.dump())
	}
	elsewhere, beside := rival("second", "another"), rival("third", first.Machine)
	refused(elsewhere, t0.Add(time.Minute))
	reportAll(t, t0, beside)
	refused(first, t0.Add(day))
	reportAll(t, t0.Add(time.Minute+time.Second), elsewhere)
	expect(t, f.Ledger, "aa", "new r1 x2")

	require.NoError(t, first.fleet.Withdraw(ctx, t0, "a", first.Folder))
	expect(t, f.Ledger, "aa", "new r1 x2")
	require.NoError(t, first.fleet.Withdraw(ctx, t0, "a", elsewhere.Folder))
	expect(t, f.Ledger)
	assert.Empty(t, hostNames(t, f.Client, t0))
}

func TestARenamedHostKeepsItsFindings(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h, taken := f.reporter("a", saw("aa", "s", 3), saw("bb", "s", 1)), f.reporter("taken")
	reportAll(t, t0, h, taken)
	require.NoError(t, f.Resolve(ctx, []string{"bb"}, byHand(t0)))
	h.Host = "taken"
	_, err := h.report(t0)
	require.True(t, postgres.IsRefusal(err))

	h.Host = "longer-name"
	assert.Zero(t, must(h.report(t0))(t))
	expect(t, f.Ledger, "aa", "new r1 x3", "bb", "resolved r1 x1")
	assert.Equal(t, "longer-name:reporting taken:reporting", hostNames(t, f.Client, t0))
	assert.Len(t, standings(t, f.open(pgtest.Host, h.Host).Ledger, ledger.Filter{Host: h.Host, Sources: map[ledger.SourceID]bool{"s": true}}), 1)
}

func TestShortLivedHostsOfOneNameAddUp(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	for _, key := range []string{"ci+1", "ci+2", "other"} {
		h := f.reporter(key, saw("aa", "s", 2))
		h.Presence = "short-lived"
		reportAll(t, t0, h)
		require.NoError(t, h.fleet.ShareSessions(ctx, key, []finding.Session{{ID: "s"}}, 0))
	}
	require.NoError(t, f.NoteSilent(ctx, t0.Add(day), t0))
	assert.Equal(t, "ci:away other:away", hostNames(t, f.Client, t0.Add(day)))
	assert.Equal(t, map[string]string{"aa": "new r1 x4"}, standings(t, f.Ledger, ledger.Filter{Host: "ci"}))

	for name, want := range map[string]int{"ci": 2, "": 0, "nobody": 0, "no\x00name": 0} {
		assert.Equal(t, want, must(f.Forget(ctx, t0, name))(t), name)
	}
	expect(t, f.Ledger, "aa", "new r1 x2")
	assert.Equal(t, 1, count(t, f.Ledger, "sessions"))
}

func TestASilentHostIsOneFindingUntilItReturns(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h, silence, late := f.reporter("a"), finding.ID(finding.FleetSilent, "a"), t0.Add(time.Hour)
	accusers := []*shared.Client{f.Client, f.open(pgtest.Host, "b"), f.open(pgtest.Host, "c")}
	reportAll(t, t0, h)
	assert.WithinDuration(t, t0, must(h.fleet.CheckIn(ctx, t0.Add(time.Minute), h.Member))(t), 0)
	require.NoError(t, f.NoteSilent(ctx, t0.Add(2*time.Minute), t0))
	require.NoError(t, f.NoteSilent(ctx, late, late.Add(-time.Minute)), "the accuser has only just come back itself")
	expect(t, f.Ledger)

	together(6, func(i int) { assert.NoError(t, accusers[i%len(accusers)].NoteSilent(ctx, late, t0)) })
	expect(t, f.Ledger, silence, "new r1 x1")
	assert.Equal(t, "a:silent", hostNames(t, f.Client, late))

	assert.WithinDuration(t, late, must(h.fleet.CheckIn(ctx, late, h.Member))(t), 0)
	reportAll(t, late, h)
	expect(t, f.Ledger, silence, "resolved r1 x1")
	require.NoError(t, f.NoteSilent(ctx, late.Add(time.Hour), t0))
	expect(t, f.Ledger, silence, "regressed r2 x2")

	reportAll(t, t0.Add(day), h)
	reportAll(t, t0.Add(40*day), h)
	require.NoError(t, f.Age(ctx, t0.Add(40*day), ledger.DefaultTerms))
	expect(t, f.Ledger)
}

func TestAnAbsentHostAges(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h := f.reporter("a", saw("aa", "s1", 1).In(ledger.Live), saw("bb", "s2", 1))
	h.unread["s2"] = true
	visit := func(now time.Time) {
		reportAll(t, now, h)
		require.NoError(t, h.fleet.ShareSessions(ctx, "a", []finding.Session{{ID: "s"}}, 0))
		assert.Equal(t, 1, count(t, f.Ledger, "sessions"))
	}
	visit(t0)
	require.NoError(t, f.Age(ctx, t0.Add(7*day), ledger.DefaultTerms))
	require.NoError(t, h.fleet.AgeIfDue(ctx, t0.Add(8*day), ledger.DefaultTerms), "a reporter leaves it to a worker")
	expect(t, f.Ledger, "aa", "new r1 x1", "bb", "new r1 x1")

	require.NoError(t, f.AgeIfDue(ctx, t0.Add(8*day), ledger.DefaultTerms))
	require.NoError(t, f.AgeIfDue(ctx, t0.Add(99*day), ledger.DefaultTerms), "it is not due again yet")
	expect(t, f.Ledger, "aa", "resolved r1 x1", "bb", "resolved r1 x1")
	assert.Zero(t, count(t, f.Ledger, "sessions"))

	visit(t0.Add(9 * day))
	expect(t, f.Ledger, "aa", "regressed r2 x1", "bb", "resolved r1 x1")
	require.NoError(t, f.Age(ctx, t0.Add(47*day), ledger.DefaultTerms))
	expect(t, f.Ledger)
	assert.Empty(t, hostNames(t, f.Client, t0))
}
