package store

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// judging returns a verdict on some sources, of which those in faulty have the condition.
func judging(partial bool, faulty map[string]bool, sources ...string) diagnostics.Verdict {
	verdict := diagnostics.Verdict{Covered: set(sources...), Settled: set(sources...), Partial: partial, Judged: sources}
	for _, source := range sources {
		if faulty[source] {
			verdict.Conditions = append(verdict.Conditions, holding(source).Conditions...)
		}
	}
	return verdict
}

func (b *books) count() int64 {
	merged, _ := ledger.Merge(append(b.records(), ledger.Record{})[0].SourceTotals)
	return merged.Count
}

func TestPassesBetweenCyclesChangeNoCount(t *testing.T) {
	t.Parallel()
	sources := []string{"/a", "/b", "/c"}
	followed, scheduled := newBooks(t), newBooks(t)
	rapid.Check(t, func(r *rapid.T) {
		for _, b := range []*books{followed, scheduled} {
			b.commit(forgotten("/a"), forgotten("/b"), forgotten("/c")).records()
		}
		faulty := map[string]bool{}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, len(sources)), 1, 20).Draw(r, "steps") {
			if step < len(sources) {
				faulty[sources[step]] = !faulty[sources[step]]
				followed.judge(judging(true, faulty, sources[step]))
				continue
			}
			got, want := followed.judge(judging(false, faulty, sources...)).count(), scheduled.judge(judging(false, faulty, sources...)).count()
			if want == 0 && got > 0 { // only passes saw it, so it is kept for whoever was told
				want = 1
				require.Equal(r, report.Resolved, followed.records()[0].Status)
			}
			require.Equal(r, want, got)
		}
	})
}

func TestAPassEndsOnlyWhatItJudged(t *testing.T) {
	b := newBooks(t).judge(holding("/a"))
	b.now = b.now.Add(2 * quiet)
	b.judge(judging(true, nil, "/b")).shows(1, report.New)
	b.judge(judging(true, nil, "/a")).shows(1, report.Resolved)
	b.judge(judging(true, set("/a"), "/a")).shows(1, report.Regressed)

	friction := holding("/a")
	friction.Conditions[0].Kind = finding.SessionFriction
	newBooks(t).judge(friction).judge(judging(true, nil, "/a")).shows(1, report.New)
}
