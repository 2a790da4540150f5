package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAnAnalysisFromBeforeASourceWasPrivateStaysOnTheMachine(t *testing.T) {
	// aa shows in both sources. bb was explained together with cc, which is private and has been resolved since.
	_, s := stocked(t, seen("/open", finding.Finding{ID: "aa"}), seen("/diary", finding.Finding{ID: "aa"}),
		seen("/open", finding.Finding{ID: "bb"}), seen("/diary", finding.Finding{ID: "cc"}), seen("/open", finding.Finding{ID: "dd"}))
	require.NoError(t, s.Ledger.Resolve(t.Context(), []string{"cc"}, report.Decision{At: now}))
	together := redact.Const("the diary says more")
	for id, cause := range map[string]redact.Text{"aa": redact.Const("the diary says so"), "bb": together, "cc": together, "dd": redact.Const("it broke")} {
		require.NoError(t, answers.In(s.Ledger).Save(t.Context(), answers.Answer{Finding: id, Analysis: report.Analysis{Cause: cause}}))
	}
	explained := func(findings privacy.Findings, err error) (ids []string) {
		require.NoError(t, err)
		for _, r := range findings.All() {
			if r.Analysis != nil {
				ids = append(ids, r.ID)
			}
		}
		return ids
	}
	policy := privacy.New([]string{"/diary"}, nil)
	for name, q := range map[string]query.Query{
		"all":             {Now: now},
		"the open source": {Now: now, Sources: map[string]bool{"/open": true}},
		"by id":           {Now: now, IDs: []string{"aa", "bb", "dd"}},
	} {
		page, err := query.Find(t.Context(), s, nil, q)
		require.NoError(t, err)
		assert.Equal(t, []string{"dd"}, explained(page.Subjects(t.Context(), policy)), "the fix model, %s", name)
		assert.Equal(t, []string{"dd"}, explained(page.News(t.Context(), policy)), "notifiers, %s", name)
		assert.Len(t, explained(page.News(t.Context(), privacy.New(nil, nil))), 3, "with nothing private, %s", name)
	}
}
