package query

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// These multiply a finding's count.
const (
	// newsWeight is for one that is new, escalating or regressed.
	newsWeight = 4
	// kindWeight is for one that is more than a log's error line.
	kindWeight = 10
	// growthWeight is the most for one that is growing.
	growthWeight = 4
)

// urgency orders the findings of one severity: those of the last day, then of the last week, then the rest, each by their
// weighted count in that time. A fault that still holds is one of the last day.
func urgency(f report.Finding, now time.Time) float64 {
	const day, bandWidth = 24 * time.Hour, 100 // the logarithm of no count reaches bandWidth
	today, thisWeek := float64(f.CountSince(now.Add(-day))), float64(f.CountSince(now.Add(-7*day)))
	if f.Open() && !f.History && (f.Kind.Is(finding.Lasting) || f.Kind.Is(finding.Enduring)) {
		today = max(today, 1)
	}
	band, weight := 1.0, float64(f.Count)
	if today > 0 {
		usual := (thisWeek - today) / 6
		band, weight = 3, today*min(max(today/max(usual, 1), 1), growthWeight)
	} else if thisWeek > 0 {
		band, weight = 2, thisWeek
	}
	if f.Status.IsNews() {
		weight *= newsWeight
	}
	if f.Kind != finding.LogError {
		weight *= kindWeight
	}
	return band*bandWidth + math.Log2(1+weight)
}

// addUrgency decodes those of the sorted rows that are within [ReportLimit] and still lack their urgency, and sorts the
// rows again. So of very many findings of one severity, only the latest are weighed.
func (s *snapshot) addUrgency(ctx context.Context, q Query, rows []ledger.Row) error {
	lacking := slices.DeleteFunc(Query{}.cut(slices.Clone(rows)), func(row ledger.Row) bool { return row.Urgency > 0 })
	if len(lacking) == 0 {
		return nil
	}
	urgencies := map[string]float64{}
	for r, err := range s.load(ctx, idsOf(lacking)) {
		if err != nil {
			return err
		}
		s.keep(r)
		urgencies[r.ID] = r.Urgency
	}
	for i := range rows {
		rows[i].Urgency = max(rows[i].Urgency, urgencies[rows[i].ID])
	}
	q.sort(rows)
	return nil
}
