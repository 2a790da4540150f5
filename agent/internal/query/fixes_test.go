package query_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestAPrefixOfTwoFixesDecidesNeither(t *testing.T) {
	d, s := stocked(t)
	for _, id := range []string{"abcdefabcdef01", "abcdefabcdef02"} {
		_, err := s.Ledger.Move(t.Context(), proposal.Decision{Proposal: id, State: proposal.Pending, At: now}, func(*proposal.Proposal) error { return nil })
		require.NoError(t, err)
	}
	order := query.FixOrder{Hash: "abcdefabcdef", State: proposal.Rejected, By: "me", Now: now}
	_, err := d.DecideFix(t.Context(), order)
	require.ErrorIs(t, err, query.ErrManyFixes)

	order.Hash = "ABCDEFABCDEF02"
	_, err = d.DecideFix(t.Context(), order)
	require.NoError(t, err)
	for _, order.State = range []proposal.State{proposal.Approved, proposal.Rejected, proposal.Withdrawing, proposal.Deployed} {
		_, err = d.DecideFix(t.Context(), order)
		require.ErrorIs(t, err, query.ErrRefused)
		require.ErrorContains(t, err, "is rejected: `snagwatch fix propose --again`")
	}
	rep, err := d.Report(t.Context(), query.Query{Now: now})
	require.NoError(t, err)
	require.Len(t, rep.Fixes, 1, "a rejected fix leaves the report")
	assert.Equal(t, "abcdefabcdef01", rep.Fixes[0].ID)
}

func TestHistoryIsNoSubjectOfAFix(t *testing.T) {
	d, s := stocked(t,
		seen("/active", finding.Finding{ID: "a", Sessions: []string{"active"}}), seen("/asleep", finding.Finding{ID: "b", Sessions: []string{"asleep"}}))
	settings := diagnostics.Settings{Redactor: s.Redactor, Now: now}
	subjects, err := d.Subjects(t.Context(), settings, "")
	require.NoError(t, err)
	require.Len(t, subjects, 1)
	assert.Equal(t, "a", subjects[0].ID)
	_, err = d.Subjects(t.Context(), settings, "b")
	require.ErrorIs(t, err, query.ErrRefused)
	assert.ErrorContains(t, err, "is history")
}
