package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	unitSlot    = redact.Const("unit")
	motd, redis = redact.Const("motd"), redact.Const("redis")
)

// naming returns a source total of aa with these units.
func naming(at time.Time, units ...finding.Value) ledger.SourceTotal {
	return saw("aa", "s", int64(len(units))).With(func(f *finding.Finding) {
		f.LastSeen, f.Evidence = at, []finding.Evidence{{Time: t0, Text: motd}}
		for _, unit := range units {
			unit.LastSeen = at
			f.AddValue(unitSlot, unit)
		}
	})
}

// mutedOnTwoLogins returns a fleet in which hosts of two logins show aa with the unit motd, and that is muted.
func mutedOnTwoLogins(t *testing.T) (f *fleet, a, b *host) {
	f = newFleet(t)
	first := naming(t0, finding.Value{Text: motd})
	a, b = f.reporter("a", first), newHost(t, f.open(pgtest.Other, "b"), "b")
	publish(t, b.own, t0, first)
	reportAll(t, t0, a, b)
	require.NoError(t, f.Mute(ctx, []ledger.Mute{{Target: "aa", Covers: []string{"aa", ledger.ValueID(motd)}}}))
	return f, a, b
}

func TestAReporterCannotMakeAnotherLoginsValueLookKnown(t *testing.T) {
	t.Parallel()
	with := func(id, fields string) string {
		return fmt.Sprintf(`members = jsonb_insert(members::jsonb, '{list,0}', '{"id": %q, "last_seen": 1%s}')`, id, fields)
	}
	value, mark := ledger.ValueID(redis), ledger.MarkID(finding.Slot{Name: unitSlot})
	const turn = `UPDATE findings SET revision = 2, mark = 'escalating', `
	for name, statement := range map[string]string{
		"long known":     `UPDATE findings SET ` + with(value, ""),
		"known at first": `UPDATE findings SET ` + with(value, `, "revision": 1`),
		"with no turn":   `UPDATE findings SET revision = 2, ` + with(value, `, "revision": 2`),
		"a full slot":    turn + with(mark, `, "revision": 2`),
		"an old release": `UPDATE findings SET members = '{"before": 9000000000000}'`,
		"a former id":    `INSERT INTO aliases VALUES ('cc', 'dd', 0, current_user)`,
	} {
		t.Run(name, func(t *testing.T) {
			f, a, b := mutedOnTwoLogins(t)
			exec(t, a.fleet.DB, statement)
			before, now := must(f.Findings(ctx, t0, ledger.Filter{Closed: true}))(t)[0].Revision, t0.Add(time.Hour)
			publish(t, b.own, now, naming(now, finding.Value{Text: motd}, finding.Value{Text: redis, Was: "cc"}).With(
				func(f *finding.Finding) { f.Evidence = append(f.Evidence, finding.Evidence{Time: now, Text: redis}) }))
			reportAll(t, now, b)
			record := must(f.Findings(ctx, now, ledger.Filter{}))(t)[0]
			assert.True(t, record.Members.CameAfter(value, before))
			assert.Empty(t, muted(t, f.Ledger, now))
		})
	}
}

func TestWhatAReporterAddsToASharedFindingIsNews(t *testing.T) {
	t.Parallel()
	f, a, _ := mutedOnTwoLogins(t)
	exec(t, a.fleet.DB, fmt.Sprintf(`UPDATE findings SET revision = 2, mark = 'escalating',
		members = '{"list": [{"id": %q, "revision": 2, "closed": true, "was": "aa", "slot": "aa"}]}'`, ledger.ValueID(redis)))
	assert.Empty(t, muted(t, f.Ledger, t0))
	assert.Equal(t, report.Escalating, must(f.Findings(ctx, time.Now(), ledger.Filter{}))(t)[0].Status, "the turn is not dated long ago")
}

func TestValuesFromBeforeAnUpgradeAreNoNewsInAFleet(t *testing.T) {
	t.Parallel()
	f, a, b := mutedOnTwoLogins(t)
	exec(t, f.DB, `UPDATE findings SET members = ''; UPDATE mutes SET body = '{}'`)
	for _, h := range []*host{a, b} {
		exec(t, h.own.DB, `UPDATE findings SET members = ''`)
		for i, evidence := range [][]finding.Evidence{{{Time: t0, Text: motd}}, nil} {
			now := t0.Add(time.Duration(i+1) * time.Hour)
			publish(t, h.own, now, naming(now, finding.Value{Text: motd}).With(func(f *finding.Finding) { f.Evidence = evidence }))
			reportAll(t, now, h)
		}
	}
	expect(t, f.Ledger, "aa", "new r1 x2")
	assert.Len(t, muted(t, f.Ledger, t0), 1)
}
