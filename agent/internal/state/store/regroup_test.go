package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestARegroupedCrashTakesOverOnlyItsOwnFormerFinding(t *testing.T) {
	keyError := &finding.Trace{Causes: []finding.Cause{{Type: redact.Const("KeyError")}}}
	valueError := &finding.Trace{Causes: []finding.Cause{{Type: redact.Const("ValueError")}}}
	regrouped := func(name string) diagnostics.Batch {
		batch := named(name, "/a", "", 1)
		batch.Renames = []finding.Rename{{From: idOf("old"), To: idOf(name), Regrouped: keyError}}
		return batch
	}
	for stored, muted := range map[*finding.Trace]string{nil: "first", keyError: "first", valueError: "old"} {
		old := named("old", "/a", "", 5)
		old.Occurrences[0].Trace = stored
		b := newBooks(t).commit(old)
		b.records()
		require.NoError(t, b.ledger.Mute(t.Context(), []ledger.Mute{{Target: idOf("old")}}))

		counts := map[string]int64{}
		for _, record := range b.commit(regrouped("first"), regrouped("second")).records() {
			merged, _ := ledger.Merge(record.SourceTotals)
			counts[merged.ID] = merged.Count
		}
		want := map[string]int64{idOf("first"): 1, idOf("second"): 1}
		want[idOf(muted)] += 5
		assert.Equal(t, want, counts)
		mutes, err := b.ledger.Mutes(t.Context(), b.now)
		require.NoError(t, err)
		assert.Equal(t, []ledger.Mute{{Target: idOf(muted)}}, mutes)
	}
}
