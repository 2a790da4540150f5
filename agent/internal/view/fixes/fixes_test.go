package fixes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestEveryViewOfAFixEndsWithItsOwnCommand(t *testing.T) {
	t.Parallel()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	s := r.Text("word\n> evil")
	opt, branch := view.Options{Config: "/c.toml", State: "/state"}, report.Branch{Name: s, PullRequest: s, Patch: s, Problem: s}
	proof := report.Proof{Problem: s, Sandbox: s, Steps: []report.Step{{Name: s, Output: s}}, Flaky: []redact.Text{s}}
	for state := range strings.FieldsSeq("pending approved pushed merged deployed withdrawing withdrawn rejected closed stale") {
		f := report.Fix{ID: strings.Repeat("5", 64), Finding: "f00d", State: state, Fault: s, Title: s, Reason: s}
		detail := report.FixDetail{Fix: f, Evidence: s, Why: s, Model: s, Diff: s, Proof: proof, Audit: []report.Move{{Decision: report.Decision{By: s, Reason: s}}}}
		docs := []render.Document{
			Show(&report.FixReport{Fix: detail, Branch: branch}, opt),
			Decided(&report.FixReport{Fix: detail, Branch: branch}, opt),
			List(&report.FixList{Fixes: []report.Fix{f}, Branch: branch}, opt),
			Proposals(&report.Proposals{Fixes: []report.FixDetail{detail}, Passed: []report.Passed{{Fault: s, Reason: s}}}, opt),
			Baseline(&report.Baseline{Proof: proof}, opt),
		}
		for _, doc := range docs {
			var out strings.Builder
			require.NoError(t, render.Text(&out, doc, render.Terminal{}))
			assert.Regexp(t, `\n +> snagwatch (report|fix .* --config \S*c.toml\S*) --state \S+\n$`, out.String(), f.State)
			assert.NotRegexp(t, `(?m)^\s*> evil`, out.String(), f.State)
		}
	}
}
