package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestHistoryIsNoSubjectOfAFix(t *testing.T) {
	d, s := stocked(t,
		seen("/active", finding.Finding{ID: "a", Sessions: []string{"active"}}), seen("/asleep", finding.Finding{ID: "b", Sessions: []string{"asleep"}}))
	settings := diagnostics.Settings{Redactor: s.Redactor, Now: now}
	subjects, err := d.Subjects(t.Context(), settings, "")
	require.NoError(t, err)
	require.Len(t, subjects.All(), 1)
	assert.Equal(t, "a", subjects.All()[0].ID)
	_, err = d.Subjects(t.Context(), settings, "b")
	require.ErrorIs(t, err, query.ErrRefused)
	assert.ErrorContains(t, err, "is history")
}

func TestARejectedFixLeavesTheReport(t *testing.T) {
	d, s := stocked(t)
	for id, to := range map[string]report.FixState{"waiting": proposal.Pending, "declined": proposal.Rejected} {
		_, err := s.Ledger.Move(t.Context(), report.Move{Proposal: id, State: to, Decision: report.Decision{At: now}}, func(*proposal.Proposal) error { return nil })
		require.NoError(t, err)
	}
	rep, err := d.Report(t.Context(), query.Query{Now: now})
	require.NoError(t, err)
	require.Len(t, rep.Fixes, 1)
	assert.Equal(t, "waiting", rep.Fixes[0].ID)
}
