package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestFilters(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("aa1", "s1", 1), saw("aa1", "s2", 2), saw("ab2", "s2", 1), saw("0c3", "s1", 1).In(ledger.Ended), saw("ff4", "s1", 1))
		publish(t, l, t0, saw("dd5", "s1", 2).Absorbing("ff4"))
		for _, c := range []struct {
			filter ledger.Filter
			want   string
		}{
			{ledger.Filter{}, "aa1 ab2 dd5"},
			{ledger.Filter{Closed: true}, "0c3 aa1 ab2 dd5"},
			{ledger.Filter{Prefix: "a"}, "aa1 ab2"},
			{ledger.Filter{Prefix: "ff"}, "dd5"},
			{ledger.Filter{Prefix: "a\x00"}, ""},
			{ledger.Filter{IDs: []string{"ab2", "0c3", "ff4"}}, "ab2"},
			{ledger.Filter{IDs: []string{}}, ""},
			{ledger.Filter{Sources: map[ledger.SourceID]bool{"s2": true}}, "aa1 ab2"},
			{ledger.Filter{Host: "nobody"}, ""},
			{ledger.Filter{Host: "no\x00\xffname"}, ""},
		} {
			var ids []string
			for _, r := range must(l.Findings(ctx, t0, c.filter))(t) {
				ids = append(ids, r.ID)
			}
			assert.Equal(t, c.want, strings.Join(ids, " "), "%+v", c.filter)
		}
		assert.Equal(t, "new r1 x2", standings(t, l, ledger.Filter{Sources: map[ledger.SourceID]bool{"s2": true}})["aa1"])
		assert.Len(t, must(l.OwnTotals(ctx))(t), 5)
		before := l.Decoded()
		standings(t, l, ledger.Filter{Prefix: "aa"})
		assert.EqualValues(t, 2, l.Decoded()-before)
	})
}

func TestOddTextAndLargeCountsComeBackWhole(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		odd := l.Redactor.Text("Nul \x00, cut \xff\xc3, quoted ' \\ $1 % and 𝄞")
		seen := saw("aa", "s1", 1<<53+1).With(func(f *finding.Finding) { f.Title, f.Sessions = odd, []string{"b", "a"} })
		publish(t, l, t0, seen, saw("aa", "s2", 1<<40), saw("bb", "s1", 1))
		assert.Equal(t, seen, must(l.Findings(ctx, t0, ledger.Filter{}))(t)[0].SourceTotals[0])
		assert.EqualValues(t, 1<<53+1+1<<40, must(ledger.LifecycleOf(ctx, l.DB, "aa"))(t).Count())
		assert.Equal(t, []string{"a", "b"}, must(l.OpenSessions(ctx))(t))
		assert.Equal(t, []string{"aa"}, must(l.Mentioning(ctx, "quoted"))(t))

		failure := answers.Failure{Revision: 1, Settings: "hash", Failures: 2, NotBefore: t0, Reason: odd}
		require.NoError(t, answers.In(l).SaveFailure(ctx, "aa", failure))
		assert.Equal(t, map[string]answers.Failure{"aa": failure}, must(answers.In(l).Failures(ctx))(t))
		rule := ledger.Rule{Source: "a\x00b"}
		require.NoError(t, l.Mute(ctx, []ledger.Mute{{Target: rule.Target(), Rule: rule}}))
		assert.Equal(t, rule, must(l.Mutes(ctx, t0))(t)[0].Rule)
	})
}

func TestAWiderFindingInherits(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("a1", "s", 1), saw("a2", "s", 1))
		publish(t, l, t0, saw("a1", "s", 10))
		require.NoError(t, l.Mute(ctx, []ledger.Mute{{Target: "a1", Until: new(t0.Add(day))}, {Target: "a2", Until: new(t0.Add(3 * day))}}))
		require.NoError(t, answers.In(l).Save(ctx, answerFor("a2", 1)))
		require.NoError(t, answers.In(l).SaveFailure(ctx, "a1", answers.Failure{Failures: 1}))
		require.NoError(t, l.DelayFix(ctx, t0, day, "a1"))
		must(l.Move(ctx, moveOf("p", proposal.Pending, t0), fixing("a1")))(t)

		for range 2 {
			publish(t, l, t0.Add(time.Hour), saw("bb", "s", 12).Absorbing("a1", "a2"))
		}
		publish(t, l, t0.Add(time.Hour), saw("cc", "s", 13).Absorbing("bb"))
		expect(t, l, "cc", "escalating r2 x13")
		assert.Contains(t, standings(t, l, ledger.Filter{Prefix: "a1"}), "cc")
		assert.Equal(t, []string{"cc"}, muted(t, l, t0.Add(2*day)), "the mute that ends later")
		assert.Equal(t, map[string]answers.Standing{"cc": {Revision: 2, Severity: finding.Critical, AskedAt: t0}}, must(answers.In(l).Standings(ctx))(t))
		assert.Contains(t, must(answers.In(l).Failures(ctx))(t), "cc")
		assert.Equal(t, map[string]bool{"cc": true}, must(l.DelayedFixes(ctx, t0))(t))
		assert.Equal(t, "cc", must(l.Proposals(ctx))(t)[0].Finding)

		require.NoError(t, l.Unmute(ctx, []string{"a1"}))
		assert.Empty(t, muted(t, l, t0))
		require.NoError(t, l.Resolve(ctx, []string{"a2"}, byHand(t0)))
		expect(t, l, "cc", "resolved r2 x13")
	})
}

func TestTheNewestAliasesStay(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("aa", "s", 1), saw("bb", "s", 1))
		aliases := make([]sqldb.Statement, ledger.MaxAliases)
		for i := range aliases {
			aliases[i] = ledger.PutAlias(fmt.Sprintf("0%03d", i), "bb", "", t0.Add(-time.Duration(i)*time.Second))
		}
		require.NoError(t, sqldb.Apply(ctx, l.DB, "fill", aliases))
		publish(t, l, t0, saw("bb", "s", 2).Absorbing("aa"))
		assert.Equal(t, ledger.MaxAliases, count(t, l, "aliases"))
		assert.Empty(t, standings(t, l, ledger.Filter{Prefix: fmt.Sprintf("0%03d", ledger.MaxAliases-1)}))
	})
}

func TestMutesAndResolutions(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		rule := ledger.Rule{Kind: "crash"}
		mutes := []ledger.Mute{{Target: "aa", Decision: byHand(t0), Until: new(t0.Add(day))}, {Target: rule.Target(), Rule: rule, Decision: byHand(t0)}}
		require.NoError(t, l.Mute(ctx, []ledger.Mute{{Target: "aa"}}))
		require.NoError(t, l.Mute(ctx, mutes))
		assert.Equal(t, mutes, must(l.Mutes(ctx, t0))(t))
		assert.Equal(t, []string{rule.Target()}, muted(t, l, t0.Add(day)))

		publish(t, l, t0, saw("aa", "s", 1), saw("bb", "s", 1).In(ledger.Live))
		require.NoError(t, l.Resolve(ctx, []string{"aa", "bb", "cc"}, byHand(t0)))
		require.NoError(t, l.Resolve(ctx, []string{"aa"}, byHand(t0.Add(day))))
		assert.Equal(t, new(byHand(t0)), must(l.Findings(ctx, t0, ledger.Filter{Closed: true}))(t)[0].Resolution)
		publish(t, l, t0, saw("aa", "s", 2), saw("bb", "s", 2).In(ledger.Live))
		expect(t, l, "aa", "regressed r2 x2", "bb", "resolved r1 x2")

		require.NoError(t, l.Rewind(ctx, diagnostics.Span{From: t0.Add(-day), To: t0}, t0.Add(-5*day)))
		assert.Equal(t, t0.Add(-4*day), *must(l.Mutes(ctx, t0.Add(-5*day)))(t)[0].Until)
		assert.Equal(t, t0.Add(-5*day), must(l.Findings(ctx, t0, ledger.Filter{}))(t)[0].LastChange.At)
	})
}

func TestReopeningRestoresWhatWasAndLasts(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		ids, later := []string{"aa", "bb"}, t0.Add(10*day)
		publish(t, l, t0, saw("aa", "s", 1), saw("bb", "s", 1).In(ledger.Live))
		require.NoError(t, l.Resolve(ctx, ids[:1], byHand(t0)))
		publish(t, l, t0, saw("aa", "s", 2))
		require.NoError(t, l.Resolve(ctx, ids, byHand(t0.Add(day))))
		publish(t, l, t0.Add(day), saw("bb", "s", 1).In(ledger.Ended))

		assert.Empty(t, must(l.UndoResolve(ctx, ids[1:], byHand(t0.Add(day))))(t), "a condition that has ended stays resolved")
		assert.Equal(t, ids[:1], must(l.Reopen(ctx, ids, later))(t))
		require.NoError(t, l.ResolveQuiet(ctx, later.Add(day), 7*day, nil))
		expect(t, l, "aa", "regressed r2 x2", "bb", "resolved r1 x1")
		assert.Equal(t, new(byHand(t0)), must(l.Findings(ctx, later, ledger.Filter{}))(t)[0].Resolution)
	})
}

func TestRetention(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("a0", "s", 1), saw("bb", "s", 1).In(ledger.Live), saw("cc", "s", 1))
		publish(t, l, t0, saw("aa", "s", 2).Absorbing("a0"))
		require.NoError(t, l.Resolve(ctx, []string{"aa", "bb"}, byHand(t0.Add(day))))
		require.NoError(t, l.Mute(ctx, []ledger.Mute{{Target: "aa"}, {Target: "cc", Until: &t0}}))
		assert.Empty(t, must(l.Expired(ctx, t0))(t))
		expired := must(l.Expired(ctx, t0.Add(day)))(t)
		require.Equal(t, []string{"aa"}, expired)
		require.NoError(t, l.Expire(ctx, expired, t0.Add(day)))
		expect(t, l, "bb", "resolved r1 x1", "cc", "new r1 x1")
		assert.Zero(t, count(t, l, "aliases"))
		assert.Equal(t, []string{"aa"}, muted(t, l, t0.Add(-day)), "a mute outlives its finding")
	})
}

func TestTheIndex(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("aa", "s1", 1), saw("ab", "s1", 1), saw("dd", "s1", 1).In(ledger.Live), saw("ee", "s1", 1),
			saw("bb", "s1", 2).With(func(f *finding.Finding) { f.LastSeen = t0.Add(time.Microsecond) }),
			saw("cc", "s1", 1).With(func(f *finding.Finding) { f.Severity = finding.Critical }), saw("cc", "s2", 4))
		require.NoError(t, l.Resolve(ctx, []string{"ee"}, byHand(t0.Add(time.Hour))))
		require.NoError(t, l.Mute(ctx, []ledger.Mute{{Target: "bb"}, {Target: "aa", Until: &t0}}))

		assert.Equal(t, map[ledger.Group]int{
			{report.Class{Kind: finding.LogError, Severity: finding.Warning, Status: report.Ongoing}, "s1"}:     3,
			{report.Class{Kind: finding.LogError, Severity: finding.Critical, Status: report.Ongoing}, "s1 s2"}: 1,
		}, must(l.Groups(ctx, t0.Add(day), ledger.IndexFilter{}))(t))

		var ids []string
		taken := func(err error) []string {
			require.NoError(t, err)
			defer func() { ids = nil }()
			return ids
		}
		three := func(h ledger.Row) bool {
			ids = append(ids, h.ID)
			return len(ids) < 3
		}
		assert.Equal(t, []string{"cc", "bb", "aa"}, taken(l.Rows(ctx, t0, ledger.IndexFilter{}, finding.LogError, three)))
		assert.Empty(t, taken(l.Rows(ctx, t0, ledger.IndexFilter{}, finding.Crash, three)))
		assert.Equal(t, []string{"bb"}, taken(l.Rows(ctx, t0, ledger.IndexFilter{SeenSince: t0.Add(time.Microsecond)}, "", three)))
		assert.Equal(t, []string{"ee"}, taken(l.Rows(ctx, t0, ledger.IndexFilter{Closed: true, ChangedSince: t0.Add(time.Hour)}, "", three)))
		assert.Equal(t, []string{"bb"}, taken(l.MutedRows(ctx, t0, ledger.IndexFilter{}, three)))
		assert.Equal(t, []string{"dd"}, must(l.IDsIn(ctx, ledger.IndexFilter{}, "", ledger.NotIndexed))(t))
		assert.Equal(t, []string{"cc"}, must(l.IDsIn(ctx, ledger.IndexFilter{}, "", "s1 s2"))(t))
		assert.Len(t, must(l.IDsIn(ctx, ledger.IndexFilter{}, "", ledger.NotIndexed, "s1", "s1 s2"))(t), 5)
		assert.Len(t, must(l.IDsIn(ctx, ledger.IndexFilter{Closed: true}, "", ledger.NotIndexed, "s1", "s1 s2"))(t), 6)
	})
}
