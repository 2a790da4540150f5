package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestEveryViewOfAFixEndsWithItsOwnCommand(t *testing.T) {
	s := redactor(t).Text("word\n> evil")
	opt, branch := Options{Config: "/c.toml", State: "/state"}, report.Branch{Name: s, PullRequest: s, Patch: s, Problem: s}
	proof := report.Proof{Problem: s, Sandbox: s, Steps: []report.Step{{Name: s, Output: s}}, Flaky: []redact.Text{s}}
	for _, f := range someFixes(s) {
		detail := report.FixDetail{Fix: f, Evidence: s, Why: s, Model: s, Diff: s, Proof: proof, Audit: []report.Move{{Decision: report.Decision{By: s, Reason: s}}}}
		var views [5]strings.Builder
		require.NoError(t, Fix(&views[0], &report.FixReport{Fix: detail, Branch: branch}, opt))
		require.NoError(t, FixDecided(&views[1], &report.FixReport{Fix: detail, Branch: branch}, opt))
		require.NoError(t, FixList(&views[2], &report.FixList{Fixes: []report.Fix{f}, Branch: branch}, opt))
		require.NoError(t, Proposals(&views[3], &report.Proposals{Fixes: []report.FixDetail{detail}, Passed: []report.Passed{{Fault: s, Reason: s}}}, opt))
		require.NoError(t, Baseline(&views[4], &report.Baseline{Proof: proof}, opt))
		for i := range views {
			assert.Regexp(t, `\n +> snagwatch (report|fix .* --config \S*c.toml\S*) --state \S+\n$`, views[i].String(), f.State)
			assert.NotRegexp(t, `(?m)^\s*> evil`, views[i].String(), f.State)
		}
	}
}

func TestAllIsNotWellWhileTheLaneNeedsAPerson(t *testing.T) {
	for verdict, rep := range map[string]*report.Report{
		"1 fix awaits your approval.":           {Fixes: []report.Fix{{ID: "a", State: "pending"}}},
		"The last sync of fixes met a problem.": {Branch: report.Branch{Problem: redact.Const("the token was refused")}},
		"CI fails on the pull request.":         {Branch: report.Branch{Checks: "failing"}},
	} {
		out := written(t, Text, rep, Options{})
		assert.True(t, strings.HasPrefix(out, "snagwatch: "+verdict+"\n"), out)
	}
}
