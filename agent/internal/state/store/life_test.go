package store

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const day = 24 * time.Hour

func idOf(name string) string { return finding.ID(finding.LogError, name) }

func named(name, source, key string, count int64) diagnostics.Batch {
	batch := occurs(source, key, count)
	batch.Occurrences[0].ID, batch.Occurrences[0].Kind = idOf(name), finding.LogError
	return batch
}

func widens(source, from, to string, title redact.Text) diagnostics.Batch {
	return diagnostics.Batch{Saved: diagnostics.Saved{Source: source}, Renames: []finding.Rename{{From: idOf(from), To: idOf(to), Title: title}}}
}

func TestAllFollowsAWidening(t *testing.T) {
	b, ctx, wide := newBooks(t), t.Context(), redact.Const("lost <*>")
	b.commit(named("x", "/a", "", 1), named("x", "/b", "last", 1), named("y", "/a", "", 50)).records()
	require.NoError(t, b.ledger.Mute(ctx, []ledger.Mute{{Target: idOf("x")}}))
	require.NoError(t, answers.In(b.ledger).Save(ctx, answers.Answer{Finding: idOf("y"), Standing: answers.Standing{Revision: 1}}))
	b.now = b.now.Add(2 * day)
	b.commit(widens("/a", "x", "wide", wide), widens("/a", "y", "wide", wide))
	crash := errors.New("killed")
	require.ErrorIs(t, b.Publish(ctx, func(page []ledger.SourceTotal) error { return errors.Join(b.tell(page), crash) }), crash)
	b.shows(52, report.Ongoing)

	// The other log still has the narrow template: it counts its last line for good, and one more.
	b.commit(named("x", "/b", "last", 0), named("x", "/b", "", 2)).shows(53, report.Ongoing)
	records, err := b.ledger.Findings(ctx, b.now, ledger.Filter{Prefix: idOf("x")[:6]})
	require.NoError(t, err)
	require.Equal(t, b.records(), records)
	merged, _ := ledger.Merge(records[0].SourceTotals)
	assert.Equal(t, idOf("wide"), merged.ID)
	assert.Equal(t, wide, merged.Title)
	answered, err := answers.In(b.ledger).Standings(ctx)
	require.NoError(t, err)
	assert.Equal(t, records[0].Revision, answered[idOf("wide")].Revision)
	mutes, err := b.ledger.Mutes(ctx, b.now)
	require.NoError(t, err)
	assert.Equal(t, []ledger.Mute{{Target: idOf("wide")}}, mutes)
}

func TestALaterNarrowerWideningKeepsTheWiderTitle(t *testing.T) {
	b := newBooks(t).commit(named("x", "/a", "", 1), widens("/a", "x", "widest", redact.Const("<*> <*>")))
	records := b.commit(named("x", "/b", "", 1), widens("/b", "x", "wider", redact.Const("a <*>")), named("wider", "/b", "", 1)).records()
	require.Len(t, records, 1)
	merged, _ := ledger.Merge(records[0].SourceTotals)
	assert.Equal(t, "<*> <*>", merged.Title.String())
	assert.EqualValues(t, 3, merged.Count)
}

func TestAnyRenamesKeepTheTotalAndTurnNothing(t *testing.T) {
	names := []string{"a", "b", "c", "d"}
	rapid.Check(t, func(rt *rapid.T) {
		b := newBooks(t)
		for _, name := range names {
			b.commit(named(name, "/"+name, "", 1))
		}
		b.records()
		for range rapid.IntRange(1, 8).Draw(rt, "renames") {
			pick := rapid.SampledFrom(append(names, "e", "f"))
			b.commit(widens("/a", pick.Draw(rt, "from"), pick.Draw(rt, "to"), redact.Const("t")))
			if rapid.Bool().Draw(rt, "publish") {
				b.records()
			}
		}
		var total int64
		for _, record := range b.records() {
			merged, _ := ledger.Merge(record.SourceTotals)
			total += merged.Count
			require.Equal(rt, 1, record.Revision)
		}
		require.EqualValues(rt, len(names), total)
		for _, name := range names {
			found, err := b.ledger.Findings(t.Context(), b.now, ledger.Filter{Prefix: idOf(name)})
			require.NoError(rt, err)
			require.Len(rt, found, 1)
		}
	})
}

func (b *books) resolve() *books {
	b.records()
	require.NoError(b.t, b.ledger.Resolve(b.t.Context(), []string{faultID}, report.Decision{At: b.now}))
	return b
}

func TestALastLineCountedForGoodIsNoReturn(t *testing.T) {
	b := newBooks(t).commit(occurs("/a", "last", 1)).resolve()
	b.commit(occurs("/a", "last", 0), occurs("/a", "", 1)).shows(1, report.Resolved)
	b.commit(occurs("/a", "next", 1)).shows(2, report.Regressed)
}

func TestAResolvedConditionMustEndBeforeItReturns(t *testing.T) {
	b, grown := newBooks(t).judge(holding("/a")).resolve(), holding("/a")
	grown.Conditions[0].Count = 30
	b.judge(grown).shows(30, report.Resolved)
	expired, err := b.ledger.Expired(t.Context(), b.now.Add(day))
	require.NoError(t, err)
	assert.Empty(t, expired)
	b.judge(diagnostics.Verdict{Covered: set("/a"), Settled: set("/a")}).shows(30, report.Resolved)
	b.judge(holding("/a")).shows(31, report.Regressed)
}

func TestAnOldEventKeepsItsCountAndLosesItsRow(t *testing.T) {
	b := newBooks(t).commit(occurs("/a", "call", 2), occurs("/b", "call", 2))
	for range 2 {
		require.NoError(t, b.Prune(t.Context(), b.now, ledger.DefaultTerms, func(string) bool { return true }))
		b.now = b.now.Add(31 * day)
	}
	var events int
	require.NoError(t, b.db.QueryRow(`SELECT count(*) FROM tallies WHERE key <> ''`).Scan(&events))
	assert.Zero(t, events)
	b.commit(occurs("/copy", "call", 2)).shows(2, report.New)
}

func TestTooManyFindingsAreCountedTogether(t *testing.T) {
	var batches []diagnostics.Batch
	for i := range maxErrorFindings + 5 {
		batches = append(batches, named(strconv.Itoa(i), "/a", "", 1))
	}
	crash := named("crash", "/a", "", 1)
	crash.Occurrences[0].Kind = finding.Crash
	b := newBooks(t).commit(batches...).commit(crash, named("0", "/a", "", 1), named("z", "/a", "last", 1), named("z", "/a", "last", 0))
	counts := map[string]int64{}
	for _, record := range b.records() {
		counts[record.ID] = record.SourceTotals[0].Finding.Count
	}
	assert.Len(t, counts, maxErrorFindings+2)
	assert.Equal(t, []int64{5, 1, 2}, []int64{counts[overflowID], counts[idOf("crash")], counts[idOf("0")]})
}
