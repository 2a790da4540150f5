package ledger_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// host is a member of a test's fleet.
type host struct {
	shared.Member
	own             *ledger.Ledger
	fleet           *shared.Client
	private, unread map[ledger.SourceID]bool
	joined          bool
}

func newHost(t cleaner, fleet *shared.Client, name string) *host {
	return &host{
		Member: shared.Member{Host: name, Folder: name + "'s folder", Machine: name, Presence: "always", LateAfter: time.Minute},
		own:    openFile(t, ""), fleet: fleet, private: map[ledger.SourceID]bool{}, unread: map[ledger.SourceID]bool{},
	}
}

// reporter returns a host with a reporter's connection, that has seen these.
func (f *fleet) reporter(name string, sourceTotals ...ledger.SourceTotal) *host {
	h := newHost(f.t, f.open(pgtest.Host, name), name)
	publish(f.t, h.own, t0, sourceTotals...)
	return h
}

func (h *host) offer() shared.Offer {
	return shared.Offer{Host: h.Host, Own: h.own, Unread: h.unread, Joining: !h.joined, Withheld: func(s ledger.SourceTotal) bool { return h.private[s.Source] }}
}

// report does as a cycle does, and returns how many findings it sent.
func (h *host) report(now time.Time) (int, error) {
	if _, err := h.fleet.CheckIn(ctx, now, h.Member); err != nil {
		return 0, err
	}
	h.Former = h.Host
	changed, err := h.fleet.Share(ctx, now, h.offer())
	h.joined = h.joined || err == nil
	return changed, err
}

func reportAll(t cleaner, now time.Time, hosts ...*host) {
	t.Helper()
	for _, h := range hosts {
		must(h.report(now))(t)
	}
}

func many(n int, count int64) (sourceTotals []ledger.SourceTotal) {
	for i := range n {
		sourceTotals = append(sourceTotals, saw(fmt.Sprintf("b%03d", i), "s", count))
	}
	return sourceTotals
}

// fuse returns a function that has the nth write from now on fail, or with 0 none.
func (f *fleet) fuse() func(n int) {
	exec(f.t, f.DB, `CREATE SEQUENCE fuse MINVALUE -1000 START 1;
		CREATE FUNCTION burn() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS
			$$ BEGIN IF nextval('fuse') = 0 THEN RAISE 'the fuse blew'; END IF; RETURN NULL; END $$`)
	for _, table := range []string{"hosts", "sightings", "findings", "aliases"} {
		exec(f.t, f.DB, `CREATE TRIGGER burn AFTER INSERT OR UPDATE OR DELETE ON `+table+` EXECUTE FUNCTION burn()`)
	}
	return func(n int) { exec(f.t, f.DB, `SELECT setval('fuse', $1)`, -n) }
}

func TestAnIdleShareCostsOneStatement(t *testing.T) {
	f := newFleet(t)
	admin := f.admin()
	exec(t, admin, `CREATE EXTENSION pg_stat_statements`)
	h := f.reporter("a", many(2*shared.FindingsPerWrite+1, 1)...)
	sessions := []finding.Session{{ID: "one"}, {ID: "two"}}
	cost := func() (statements int) {
		exec(t, admin, `SELECT pg_stat_statements_reset()`)
		must(h.fleet.Share(ctx, t0, h.offer()))(t)
		require.NoError(t, h.fleet.ShareSessions(ctx, "a", sessions, 3))
		require.NoError(t, admin.QueryRow(`SELECT sum(calls) FROM pg_stat_statements WHERE userid = $1::regrole`, pgtest.Host).Scan(&statements))
		return statements
	}
	must(h.fleet.CheckIn(ctx, t0, h.Member))(t)
	assert.Greater(t, cost(), 100, "the first sends them all")
	assert.Equal(t, 2, cost(), "one for the findings and one for the sessions")
	publish(t, h.own, t0, saw("b000", "s", 2))
	assert.LessOrEqual(t, cost(), 30, "one change costs nothing for the other findings")
}

func TestManyHostsShareTheSameFindingsAtOnce(t *testing.T) {
	t.Parallel()
	const findings, rounds = shared.FindingsPerWrite + 5, 3
	f := newFleet(t)
	hosts := make([]*host, 8)
	for i := range hosts {
		hosts[i] = f.reporter(fmt.Sprint("h", i))
	}
	for round := range int64(rounds) {
		for i, h := range hosts {
			seen := many(findings, round+1)
			if i%2 == 0 && round > 0 { // half of them join the first and the last
				seen = append(seen[1:findings-1], saw("cc", "s", 2*(round+1)).Absorbing(seen[0].Finding.ID, seen[findings-1].Finding.ID))
			}
			publish(t, h.own, t0, seen...)
		}
		together(len(hosts)+1, func(i int) {
			if i == len(hosts) {
				assert.NoError(t, f.Age(ctx, t0, ledger.DefaultTerms))
				return
			}
			_, err := hosts[i].report(t0)
			assert.NoError(t, err)
		})
	}
	assert.Equal(t, findings-1, count(t, f.Ledger, "findings"))
	assert.Equal(t, findings-2, count(t, f.Ledger, fmt.Sprint("findings WHERE total = ", rounds*len(hosts))))
	assert.EqualValues(t, 2*rounds*len(hosts), must(ledger.LifecycleOf(ctx, f.DB, "cc"))(t).Count())
}

func TestAWideningCutShortAnywhereLosesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h, other, blowAt := f.reporter("a", saw("a1", "s", 2)), f.reporter("b", saw("a1", "s", 3)), f.fuse()
	reportAll(t, t0, h, other)
	require.NoError(t, answers.In(f.Ledger).Save(ctx, answerFor("a1", 1)))
	require.NoError(t, answers.In(f.Ledger).SaveFailure(ctx, "a1", answers.Failure{Failures: 1}))
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "a1"}}))
	require.NoError(t, f.Resolve(ctx, []string{"a1"}, byHand(t0)))
	publish(t, h.own, t0, saw("bb", "s", 2).Absorbing("a1").With(func(f *finding.Finding) { f.Title = redact.Const("wide") }))
	for n := 1; ; n++ {
		blowAt(n)
		_, err := h.report(t0)
		require.Equal(t, []string{"resolved r1 x5"}, slices.Collect(maps.Values(standings(t, f.Ledger, ledger.Filter{Closed: true}))), "write %d", n)
		if err == nil {
			break
		}
		require.ErrorContains(t, err, "the fuse blew")
	}
	assert.Equal(t, []string{"bb"}, muted(t, f.Ledger, t0))
	assert.Equal(t, 1, must(answers.In(f.Ledger).Standings(ctx))(t)["bb"].Revision)
	assert.Contains(t, must(answers.In(f.Ledger).Failures(ctx))(t), "bb")

	seen := must(h.fleet.Findings(ctx, t0, ledger.Filter{Closed: true}))(t)[0].SourceTotals
	assert.Equal(t, ledger.SourceID("s"), seen[0].Source, "its own source")
	assert.NotEqual(t, ledger.SourceID("s"), seen[1].Source, "another host's")
	assert.Equal(t, "wide", seen[1].Finding.Title.String())
	assert.Equal(t, map[string]string{"bb": "resolved r1 x3"}, standings(t, f.Ledger, ledger.Filter{Closed: true, Host: "b"}))
	assert.Equal(t, []string{"bb"}, must(f.IDsIn(ctx, ledger.IndexFilter{Closed: true}, "b", ledger.NotIndexed))(t))
	assert.Empty(t, must(f.IDsIn(ctx, ledger.IndexFilter{Closed: true}, "c", ledger.NotIndexed))(t))
}

func TestAFolderFromBeforeAWideningReopensNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h := f.reporter("a", saw("a1", "s", 2))
	publish(t, h.own, t0, saw("ff", "s", 2).Absorbing("a1"))
	reportAll(t, t0, h)
	require.NoError(t, f.ResolveQuiet(ctx, t0.Add(day), day, nil))
	h.own = openFile(t, "")
	publish(t, h.own, t0, append(many(shared.FindingsPerWrite, 1), saw("a1", "s", 2))...) // with a page between the two ids
	reportAll(t, t0.Add(day), h)
	assert.Equal(t, "resolved r1 x2", standings(t, f.Ledger, ledger.Filter{Closed: true})["ff"])
}

func TestAResolutionHoldsUntilTheFaultRecurs(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	a, late, joiner := f.reporter("a", saw("aa", "s", 1)), f.reporter("b", saw("aa", "s", 1)), f.reporter("c", saw("aa", "s", 50))
	reportAll(t, t0, a, late)
	publish(t, late.own, t0.Add(time.Minute), saw("aa", "s", 2))
	now := t0.Add(time.Hour)
	require.NoError(t, f.Resolve(ctx, []string{"aa"}, byHand(now)))

	reportAll(t, now, late, joiner)
	for _, private := range []bool{true, false} {
		a.private["s"] = private
		reportAll(t, now, a)
	}
	expect(t, f.Ledger, "aa", "resolved r1 x53")

	publish(t, a.own, now.Add(time.Second), saw("aa", "s", 2))
	reportAll(t, now.Add(time.Second), a)
	expect(t, f.Ledger, "aa", "regressed r2 x54")

	reportAll(t, now.Add(time.Minute), f.reporter("d", saw("aa", "s", 900)))
	expect(t, f.Ledger, "aa", "regressed r2 x954")
}

func TestWhatIsOverAtAHostIsNoNews(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	a, old := f.reporter("a", saw("aa", "s", 1)), f.reporter("b", saw("aa", "s", 1), saw("bb", "s", 1))
	publish(t, old.own, t0, saw("aa", "s", 99).With(func(f *finding.Finding) { f.Severity = finding.Critical }))
	require.NoError(t, old.own.ResolveQuiet(ctx, t0.Add(day), day, nil))
	reportAll(t, t0.Add(day), a, old)
	expect(t, f.Ledger, "aa", "new r1 x100", "bb", "resolved r1 x1")

	require.NoError(t, old.own.Expire(ctx, []string{"aa", "bb"}, t0))
	reportAll(t, t0.Add(day), old)
	expect(t, f.Ledger, "aa", "new r1 x1")
}

func TestAnUnreadSourceAnywhereResolvesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h := f.reporter("a", saw("aa", "s1", 1), saw("bb", "s2", 1))
	for _, source := range []ledger.SourceID{"s1", "s2", "s1"} { // one is read as the other is not
		h.unread = map[ledger.SourceID]bool{source: true}
		require.Equal(t, 2, must(h.report(t0))(t))
	}
	require.NoError(t, f.ResolveQuiet(ctx, t0.Add(day), day, nil))
	expect(t, f.Ledger, "aa", "new r1 x1", "bb", "resolved r1 x1")
}

func TestAHostThatIsForgottenAsItSharesLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h := f.reporter("a", saw("aa", "s", 1))
	must(h.fleet.CheckIn(ctx, t0, h.Member))(t)
	offer := h.offer()
	offer.Path = func(ledger.SourceID) redact.Text {
		must(f.Forget(ctx, t0, "a"))(t)
		return redact.Text{}
	}
	for range 2 {
		_, err := h.fleet.Share(ctx, t0, offer)
		require.ErrorIs(t, err, shared.ErrForgotten)
	}
	expect(t, f.Ledger)
	reportAll(t, t0, h)
	expect(t, f.Ledger, "aa", "new r1 x1")
}

func TestSessionsAndTheirCaps(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	a, b := f.reporter("a"), f.reporter("b")
	reportAll(t, t0, a, b)
	sessions := make([]finding.Session, shared.SessionsPerWrite+1)
	for i := range sessions {
		sessions[i] = finding.Session{ID: fmt.Sprint("s", i), LastActive: t0.Add(time.Duration(i) * time.Second)}
	}
	others := func(l *shared.Client, name string) ([]finding.Session, int) {
		found, leftOut, err := l.OthersSessions(ctx, name)
		require.NoError(t, err)
		return found, leftOut
	}
	require.NoError(t, a.fleet.ShareSessions(ctx, "a", sessions, 0))
	require.NoError(t, b.fleet.ShareSessions(ctx, "b", sessions[:2], 0))
	found, _ := others(f.Client, "a")
	assert.Len(t, found, len(sessions))

	sessions[0].State = "ended"
	for leftOut := range 2 {
		require.NoError(t, b.fleet.ShareSessions(ctx, "b", sessions[:1], leftOut))
		assert.Equal(t, leftOut, must(f.Hosts(ctx, t0, "b"))(t)[0].SessionsLeftOut)
	}
	found, _ = others(a.fleet, "")
	assert.Equal(t, []finding.Session{{ID: "s0", Host: "b", State: "ended", LastActive: t0}}, found)

	exec(t, f.DB, `INSERT INTO sessions SELECT 'b', i, 0, i, '{}' FROM generate_series(1, $1::int) i`, shared.MaxFleetSessions+2)
	found, leftOut := others(a.fleet, "")
	assert.Len(t, found, shared.MaxFleetSessions)
	assert.Equal(t, 3, leftOut)
	assert.Equal(t, "s0", found[0].ID, "the most recently active stay")
}

func TestAHostBringsWhatTheFleetLacks(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.reporter("a", saw("a1", "s", 1), saw("cc", "s", 1))
	first.fleet = f.open(pgtest.Decider, "a") // whose joins hold for all
	publish(t, first.own, t0, saw("bb", "s", 1).Absorbing("a1"))
	reportAll(t, t0, first)
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "cc", Until: new(t0.Add(day))}}))
	require.NoError(t, answers.In(f.Ledger).Save(ctx, answerFor("cc", 7)))
	must(f.Move(ctx, moveOf("p1", proposal.Rejected, t0), fixing("cc")))(t)

	h, rule := newHost(t, f.open(pgtest.Hub, "b", "orion"), "b"), ledger.Rule{Source: "/srv/orion"}
	h.private["diary"] = true
	publish(t, h.own, t0, saw("a1", "s", 1), saw("cc", "s", 1), saw("dd", "s", 1), saw("dd", "diary", 1), saw("ee", "s", 1))
	for id, revision := range map[string]int{"a1": 1, "cc": 1, "dd": 1, "ee": 0} {
		require.NoError(t, answers.In(h.own).Save(ctx, answerFor(id, revision)))
	}
	require.NoError(t, h.own.Mute(ctx, []ledger.Mute{{Target: "a1"}, {Target: "cc"}, {Target: rule.Target(), Rule: rule}}))
	for _, move := range []report.Move{moveOf("p1", proposal.Approved, t0), moveOf("p2", proposal.Pending, t0), moveOf("p2", proposal.Approved, t0)} {
		must(h.own.Move(ctx, move, fixing("a1")))(t)
	}
	require.NoError(t, h.own.SaveFixStatus(ctx, "its branch"))
	bring := func() []string {
		require.NoError(t, h.fleet.BringMutes(ctx, t0, h.own))
		require.NoError(t, h.fleet.BringWork(ctx, h.offer()))
		return f.dump()
	}
	reportAll(t, t0, h)
	brought := bring()
	assert.Equal(t, brought, bring())
	assert.NotContains(t, strings.Join(brought, "\n"), "/srv/orion")
	assert.Equal(t, []string{"bb", h.fleet.Portable(rule).Target()}, muted(t, f.Ledger, t0.Add(day)))
	assert.Equal(t, map[string]answers.Standing{"bb": answerFor("", 1).Standing, "cc": answerFor("", 7).Standing}, must(answers.In(f.Ledger).Standings(ctx))(t),
		"none that is out of date, or may quote a private source")
	assert.Equal(t, proposal.Rejected, must(f.Proposals(ctx))(t)[0].State)
	assert.Equal(t, must(h.own.Audit(ctx, "p2"))(t), must(f.Audit(ctx, "p2"))(t))
	assert.Equal(t, 1, count(t, f.Ledger, "fix_status"))

	require.NoError(t, h.fleet.MirrorMutes(ctx, t0, h.own))
	mirrored := must(h.own.Mutes(ctx, t0))(t)
	assert.Equal(t, must(f.Mutes(ctx, t0))(t), mirrored[1:])
	assert.Equal(t, "a1", mirrored[0].Target, "the host knows bb by its narrow id")
}
