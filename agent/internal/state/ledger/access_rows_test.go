package ledger_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// twoLogins returns a fleet whose hosts a and b have a login each. Both show aa, only a shows a1, and only b shows bb.
func twoLogins(t *testing.T) (f *fleet, a, b *host) {
	f = newFleet(t)
	a, b = f.reporter("a", saw("aa", "s", 1), saw("a1", "s", 1)), newHost(t, f.open(pgtest.Other, "b"), "b")
	publish(t, b.own, t0, saw("aa", "s", 2), saw("bb", "s", 3).In(ledger.Live))
	reportAll(t, t0, a, b)
	require.NoError(t, b.fleet.ShareSessions(ctx, "b", []finding.Session{{ID: "s"}}, 0))
	return f, a, b
}

var writer = regexp.MustCompile(` \d+\(`)

// contents is the dump without the transactions that wrote it.
func (f *fleet) contents() (rows []string) {
	for _, row := range f.dump() {
		rows = append(rows, writer.ReplaceAllString(row, "("))
	}
	return rows
}

func TestAReporterCannotChangeWhatIsAnotherLogins(t *testing.T) {
	t.Parallel()
	f, a, _ := twoLogins(t)
	rule := ledger.Rule{Kind: "probe.*"}
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "a1", Until: new(t0.Add(day))}, {Target: rule.Target(), Rule: rule}}))
	require.NoError(t, answers.In(f.Ledger).Save(ctx, answerFor("bb", 1)))
	require.NoError(t, answers.In(f.Ledger).SaveFailure(ctx, "a1", answers.Failure{}))
	before := f.contents()
	for _, statement := range []string{
		`INSERT INTO mutes VALUES ('rule:1', 9e18, '{"rule":{"source":"**"}}')`,
		`INSERT INTO mutes VALUES ('bb', 9e18, '{}')`,
		`UPDATE mutes SET body = '{"rule":{"source":"**"}}', ends_at = 9e18`,
		`UPDATE mutes SET target = 'bb' WHERE target = 'a1'`,
		`DELETE FROM mutes WHERE target LIKE 'rule:%'`,
		`DELETE FROM hosts WHERE host = 'b'`,
		`UPDATE hosts SET login = current_user, presence = 'sleeps' WHERE host = 'b'`,
		`UPDATE hosts SET name = 'b' WHERE host = 'a'`,
		`INSERT INTO hosts (host, name, folder, machine, presence, release, seen_at, due_at, steady_since, login)
			VALUES ('b+1', 'b', '', '', '', '', 0, 0, 0, current_user)`,
		`DELETE FROM sightings WHERE host = 'b'`,
		`UPDATE sightings SET state = 'ended' WHERE host = 'b'`,
		`UPDATE sightings SET host = 'b' WHERE finding = 'a1'`,
		`INSERT INTO sightings (finding, host, source, state, severity, total, body) VALUES ('cc', 'b', 's', 'live', 1, 1, '{}')`,
		`INSERT INTO sightings (finding, source, state, severity, total, body) VALUES ('cc', 's', 'live', 1, 1, '{}')`,
		`DELETE FROM sessions`,
		`UPDATE sessions SET body = '{}'`,
		`DELETE FROM findings WHERE id <> 'a1'`,
		`UPDATE findings SET mark = 'resolved' WHERE id = 'aa'`,
		`UPDATE findings SET id = 'ff' WHERE id = 'bb'`,
		`UPDATE findings SET total = 1e9, severity = 99, live = 0, marked_at = 0, recorded_at = 0, revision = 0,
			kind = 'probe.down', seen_in = 's' WHERE id <> 'a1'`,
		`INSERT INTO aliases VALUES ('bb', 'a1', 0, current_user)`,
		`INSERT INTO aliases VALUES ('a1', 'bb', 0, current_user)`,
		`INSERT INTO aliases VALUES ('cc', 'a1', 0, '')`,
		`DELETE FROM answers`,
		`UPDATE model_setbacks SET finding_id = ''`,
	} {
		if _, err := a.fleet.DB.ExecContext(ctx, statement); err != nil {
			require.ErrorContains(t, err, "SQLSTATE 42501", statement)
		}
		require.ElementsMatch(t, before, f.contents(), statement)
	}
}

func TestAReportersJoinBindsOnlyItsLogin(t *testing.T) {
	t.Parallel()
	f, a, b := twoLogins(t)
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "a1"}}))
	publish(t, a.own, t0, saw("c1", "s", 1))
	publish(t, a.own, t0, saw("ee", "s", 3).Absorbing("a1", "aa", "c1"))
	reportAll(t, t0, a)
	expect(t, f.Ledger, "ee", "new r1 x3", "aa", "new r1 x2", "bb", "new r1 x3")
	assert.Equal(t, []string{"ee"}, muted(t, f.Ledger, t0), "the mute of its own finding follows")

	publish(t, b.own, t0, saw("c1", "s", 4))
	reportAll(t, t0, b, a)
	expect(t, f.Ledger, "ee", "new r1 x3", "aa", "new r1 x2", "bb", "new r1 x3", "c1", "new r1 x4")

	publish(t, b.own, t0, saw("ee", "s", 6).Absorbing("aa", "c1"))
	reportAll(t, t0, b)
	expect(t, f.Ledger, "ee", "new r1 x9", "bb", "new r1 x3")
}

func TestAWideningIsNoNewsWhereLoginsShareTheFinding(t *testing.T) {
	t.Parallel()
	f, a, b := twoLogins(t)
	require.NoError(t, f.Resolve(ctx, []string{"aa"}, byHand(t0)))
	publish(t, a.own, t0, saw("ee", "s", 1).Absorbing("aa"))
	publish(t, b.own, t0, saw("ee", "s", 2).Absorbing("aa"))
	reportAll(t, t0, a, b)
	expect(t, f.Ledger, "aa", "resolved r1 x3", "a1", "new r1 x1", "bb", "new r1 x3")
	assert.Zero(t, must(a.report(t0))(t))

	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "a1"}}))
	publish(t, a.own, t0, saw("bb", "s", 1).Absorbing("a1"))
	reportAll(t, t0, a)
	expect(t, f.Ledger, "aa", "resolved r1 x3", "a1", "new r1 x1", "bb", "new r1 x3")

	hub := newHost(t, f.Client, "hub")
	publish(t, hub.own, t0, saw("aa", "s", 1))
	publish(t, hub.own, t0, saw("ee", "s", 1).Absorbing("aa"))
	reportAll(t, t0, hub, a, b)
	assert.EqualValues(t, 4, must(ledger.LifecycleOf(ctx, f.DB, "ee"))(t).Count(), "a worker joins them for all")
}

func TestAHostBelongsToOneLogin(t *testing.T) {
	t.Parallel()
	f, a, b := twoLogins(t)
	own := b.fleet
	b.fleet = a.fleet
	_, err := b.report(t0)
	require.ErrorContains(t, err, "that name belongs to the login other_host")
	assert.True(t, postgres.IsRefusal(err))
	require.Error(t, b.fleet.Withdraw(ctx, t0, "b", b.Folder))

	require.NoError(t, a.fleet.NoteSilent(ctx, t0.Add(day), t0))
	assert.Equal(t, 1, count(t, f.Ledger, "hosts WHERE silent = 1"), "only that of its own login")

	require.ErrorContains(t, errorOf(f.Assign(ctx, "b", "nobody")), `no login "nobody"`)
	assert.Equal(t, 1, must(f.Assign(ctx, "b", pgtest.Host))(t))
	assert.Zero(t, must(b.report(t0))(t), "its share is as it was")
	b.fleet = own
	require.ErrorContains(t, errorOf(b.report(t0)), "fleet assign b other_host")
}

func TestAHostRestoresItsShare(t *testing.T) {
	t.Parallel()
	f, _, b := twoLogins(t)
	before := f.contents()
	for _, damage := range []string{
		`DELETE FROM sightings WHERE host = 'b'`,
		`UPDATE sightings SET total = 1, state = 'ended' WHERE host = 'b'`,
		`UPDATE sightings SET body = replace(body, 'warning', 'info') WHERE host = 'b'`,
		`UPDATE sightings SET finding = 'a1' WHERE finding = 'bb'`,
		`UPDATE sightings SET source = 'b/other' WHERE host = 'b'`,
		`INSERT INTO sightings (finding, host, source, origin, state, severity, total, body) VALUES ('aa', 'b', 'b/x', 'aa:x', 'live', 1, 1, '{}')`,
		`DELETE FROM findings WHERE id = 'bb'`,
		`UPDATE sessions SET body = '{}'`,
		`TRUNCATE sessions`,
	} {
		exec(t, f.DB, damage)
		require.NotEqual(t, before, f.contents(), damage)
		reportAll(t, t0, b)
		require.NoError(t, b.fleet.ShareSessions(ctx, "b", []finding.Session{{ID: "s"}}, 0))
		require.ElementsMatch(t, before, f.contents(), damage)
		require.Zero(t, must(b.report(t0))(t), damage)
	}
}

func TestAReportersMutesStayOnItsHost(t *testing.T) {
	t.Parallel()
	f, a, _ := twoLogins(t)
	everything := ledger.Rule{Source: "**"}
	require.NoError(t, a.own.Mute(ctx, []ledger.Mute{{Target: everything.Target(), Rule: everything}}))
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "bb", Until: new(t0.Add(time.Hour))}}))
	require.NoError(t, a.fleet.BringMutes(ctx, t0, a.own))
	require.NoError(t, a.fleet.MirrorMutes(ctx, t0, a.own))
	assert.Equal(t, []string{"bb"}, muted(t, f.Ledger, t0))
	assert.Equal(t, []string{"bb", everything.Target()}, muted(t, a.own, t0))

	require.NoError(t, f.open(pgtest.Decider, "a").MirrorMutes(ctx, t0, a.own))
	brought := must(f.Mutes(ctx, t0))(t)
	require.Len(t, brought, 2, "until it may decide")
	assert.Equal(t, "a", brought[1].Host.String())
	assert.Empty(t, must(a.own.LocalMutes(ctx, t0))(t))
}
