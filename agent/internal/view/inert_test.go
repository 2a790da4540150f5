package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/markdowntest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// withText returns the busy report with the same text in every field that can hold watched text.
func withText(t *testing.T, s redact.Text) *report.Report {
	rep := busy(t)
	for i := range rep.Findings {
		f := &rep.Findings[i]
		f.Title, f.Remedy = s, s
		f.Analysis = &report.Analysis{Cause: s, NextStep: s, Model: s, Confidence: "low", Quotes: []report.Quote{{Evidence: "e1", Text: s}}}
	}
	crash := &rep.Findings[0]
	crash.Location.Function, crash.Evidence[0].Path, crash.Evidence[0].Text = s, s, s
	for i := range rep.Sessions {
		session := &rep.Sessions[i]
		session.Project, session.Branch, session.Title, session.Activity = s, s, s, s
		session.Version, session.Health.Risks, session.Health.Status, session.Resumes.MetOpenCall = s, []redact.Text{s}, "degraded", 1
	}
	rep.Fixes, rep.Branch = someFixes(s), report.Branch{Name: s, PullRequest: s, Problem: s}
	crash.Fix = rep.Fixes[0].ID
	rep.Sources[1].Path, rep.Sources[1].Error, rep.Sources[2].Skipped[0].Reason = s, s, s
	rep.Model.Error, rep.Model.Prompts = s, []report.Prompt{{Finding: "f", System: s, User: s}}
	return rep
}

func TestWatchedTextIsInert(t *testing.T) {
	t.Parallel()
	r, tame := redactor(t), withText(t, redact.Const("word"))
	rapid.Check(t, func(rt *rapid.T) {
		hostile := strings.Join(rapid.SliceOfN(rapid.SampledFrom(markdowntest.Hostile), 1, 10).Draw(rt, "pieces"), "")
		if strings.TrimSpace(hostile) == "" {
			rt.Skip()
		}
		rep := withText(t, r.Text(hostile))
		for _, write := range []writer{reportMarkdown, findingMarkdown, allSessionsMarkdown, sessionMarkdown} {
			want, _ := markdowntest.Parse(written(t, write, tame, Options{}))
			got, prose := markdowntest.Parse(written(t, write, rep, Options{}))
			require.Equal(rt, want, got)
			require.NotRegexp(rt, `evil|#12|\bGH-12`, prose) // inside a word, no forge links it
		}
	})
}

func TestWatchedTextCannotPoseAsACommand(t *testing.T) {
	t.Parallel()
	for words := range 30 {
		rep := withText(t, redactor(t).Text(strings.Repeat("pad ", words)+"\n> evil"))
		rep.Model.Prompts = nil // these are printed exactly
		for _, write := range []writer{reportText, allSessionsText, sessionText} {
			require.NotRegexp(t, `(?m)^\s*> evil`, written(t, write, rep, Options{}))
		}
	}
}
