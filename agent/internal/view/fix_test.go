package view

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// someFixes returns one fix in each state, with the same text in every field.
func someFixes(s redact.Text) (fixes []report.Fix) {
	for i, state := range slices.Sorted(maps.Keys(fixStates)) {
		fixes = append(fixes, report.Fix{ID: strings.Repeat(string(rune('0'+i)), 64), Finding: "f00d", State: state, Fault: s, Title: s, Reason: s})
	}
	return fixes
}

func TestAllIsNotWellWhileTheLaneNeedsAPerson(t *testing.T) {
	t.Parallel()
	for verdict, rep := range map[string]*report.Report{
		"1 fix awaits your approval.":           {Fixes: []report.Fix{{ID: "a", State: "pending"}}},
		"The last sync of fixes met a problem.": {Branch: report.Branch{Problem: redact.Const("the token was refused")}},
		"CI fails on the pull request.":         {Branch: report.Branch{Checks: "failing"}},
	} {
		out := written(t, reportText, rep, Options{})
		assert.True(t, strings.HasPrefix(out, "snagwatch: "+verdict+"\n"), out)
	}
}
