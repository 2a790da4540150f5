package query_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// daily is a warning with these counts on each day, today's first.
func daily(i int, kind finding.Kind, counts ...int64) ledger.SourceTotal {
	f := finding.Finding{ID: nth(i), Kind: kind, Severity: finding.Warning, Title: redact.Sprintf("fault %d.", i)}
	for day, count := range slices.Backward(counts) {
		if count > 0 {
			f.CountAt(now.Add(-time.Duration(day*24+3)*time.Hour), count)
		}
	}
	return seen("/logs/app.log", f)
}

func TestFindingsOfOneSeverityGoByUrgency(t *testing.T) {
	t.Parallel()
	ranked := []ledger.SourceTotal{
		daily(0, finding.LogError, 100, 10, 10, 10, 10, 10, 10), // growing
		daily(1, finding.LogError, 200, 200, 200, 200, 200, 200, 200),
		daily(2, finding.Crash, 1),
		daily(3, finding.LogError, 2),
		daily(4, finding.LogError, 0, 0, 5000), // none today
		daily(5, finding.Crash, 0, 0, 0, 0, 0, 0, 0, 0, 0, 90000),
	}
	d, _ := stocked(t, ranked...)
	assert.Equal(t, []string{nth(0), nth(1), nth(2), nth(3), nth(4), nth(5)}, idsIn(reportOf(t, d, query.Query{Now: now}).Findings))
}

func TestAFrequentFindingLeadsEvenInACrowd(t *testing.T) {
	t.Parallel()
	totals := []ledger.SourceTotal{daily(0, finding.LogError, 200)}
	for i := 1; i < crowd; i++ {
		f := finding.Finding{ID: nth(i), Kind: finding.LogError, Severity: finding.Warning, Title: redact.Sprintf("fault %d.", i)}
		f.CountAt(now.Add(-time.Duration(i)*time.Minute), 1)
		totals = append(totals, seen("/logs/app.log", f))
	}
	d, _ := stocked(t, totals...)
	found, err := d.Search(t.Context(), query.Query{Now: now, Limit: 5})
	require.NoError(t, err)
	assert.Equal(t, []string{nth(0), nth(1), nth(2), nth(3), nth(4)}, idsIn(found.Page))
}
