package privacy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var sessions = []finding.Session{
	{ID: "root", Source: "r"}, {ID: "child", Parent: "root", Source: "c"}, {ID: "leaf", Parent: "child", Source: "p"}, {ID: "other", Source: "o"},
}

func explained(id, source string) ledger.Record {
	return ledger.Record{
		Finding:      report.Finding{Finding: finding.Finding{ID: id}, Analysis: new(report.Analysis)},
		SourceTotals: []ledger.SourceTotal{{Source: ledger.IDOf(source)}},
	}
}

func TestARootWithAPrivateSubAgentIsNotShared(t *testing.T) {
	policy := privacy.New([]string{"p"}, sessions)
	assert.Equal(t, sessions[3:], policy.Sessions(sessions, nil).All())
	assert.Empty(t, policy.Sessions(sessions[:1], sessions).All())
}

func TestTheZeroPolicyLetsNothingLeave(t *testing.T) {
	open := privacy.New(nil, nil)
	for want, policy := range []privacy.Policy{open.Union(privacy.Policy{}), open} {
		assert.Len(t, policy.Findings([]ledger.Record{explained("a", "o")}, nil).All(), want)
		assert.Len(t, policy.Sessions(sessions[3:], nil).All(), want)
		assert.Len(t, policy.Oddities([]diagnostics.Oddity{{Source: "o"}}).All(), want)
	}
}

func TestAnAnalysisGoesWithItsIncident(t *testing.T) {
	records := []ledger.Record{explained("private", "p"), explained("linked", "o"), explained("alone", "o")}
	analyses := map[string]*report.Analysis{"private": {}, "linked": {}, "alone": {}}
	policy := privacy.New([]string{"p"}, nil)
	checked := policy.CheckAnalyses(analyses, records, []finding.Incident{{Findings: []string{"private", "linked"}}})
	shared := checked.Findings(records, nil).All()
	require.Len(t, shared, 2)
	assert.NotNil(t, shared[0].Analysis, shared[0].ID)
	assert.Nil(t, shared[1].Analysis, shared[1].ID)
	assert.Nil(t, policy.Findings(records[2:], nil).All()[0].Analysis, "one that is not checked stays")
}
