package view

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// story returns a report of one incident, whose findings are of these kinds and share an explanation.
func story(t *testing.T, kinds ...finding.Kind) *report.Report {
	r, now := redactor(t), time.Date(2026, 12, 21, 10, 0, 0, 0, time.UTC)
	rep := &report.Report{Now: now, Sessions: []finding.Session{{ID: "s1", Agent: "copilot", State: "idle", LastActive: now.Add(-9 * time.Minute)}}}
	var findings []finding.Finding
	for i, kind := range kinds {
		at := now.Add(time.Duration(i-10) * time.Minute)
		f := finding.Finding{
			ID: finding.ID(kind), Kind: kind, Severity: finding.Warning, Title: r.Text("title of " + string(kind)), Count: 1, FirstSeen: at, LastSeen: at,
			Evidence: []finding.Evidence{{Path: r.Text(string(kind) + ".log"), Time: at, Text: r.Text("2026-12-21 09:50:00.123 [link](http://x.example) @all")}},
		}
		if kind != finding.Crash {
			f.Sessions = []string{"s1"}
		}
		findings = append(findings, f)
		rep.Findings = append(rep.Findings, report.Finding{Finding: f, Status: report.New, Analysis: &report.Analysis{Cause: redact.Const("It ran out."), Confidence: "low"}})
	}
	rep.Incidents = diagnostics.Incidents(findings)
	return rep
}

func TestAnIncidentIsToldOnceAndItsSessionStillStandsOut(t *testing.T) {
	t.Parallel()
	rep := story(t, finding.Crash, finding.HostReconnectStorm, finding.TranscriptDeadStream)
	text := written(t, reportText, rep, Options{})
	assert.Regexp(t, `^snagwatch: 1 session needs you\. 1 incident\.\n`, text)
	assert.Regexp(t, `(?s)NEEDS YOU\n NOT SAVED .*Part of the incident, under Fix once.*Likely first cause: title of crash.*RECONNECTS.*NOT SAVED.*09:50:00  crash.log +\[link`, text)
	assert.Contains(t, text, "FIX ONCE\n INCIDENT ")
	assert.Equal(t, 1, strings.Count(text, "Model (low"))
	assert.Contains(t, written(t, reportMarkdown, rep, Options{}), "  - 09:50:00 `crash.log` `[link](http://x.example) @all`\n")

	for i := range rep.Findings {
		rep.Findings[i].History = true
	}
	assert.Contains(t, written(t, reportText, rep, Options{}), "3 faults in sessions inactive")
	assert.Regexp(t, `HISTORY\n INCIDENT `, written(t, reportText, rep, Options{History: true}))
}

func TestAnIncidentOfOneSessionStaysInItsEntry(t *testing.T) {
	t.Parallel()
	text := written(t, reportText, story(t, finding.SessionToolLost, finding.SessionWedged), Options{})
	assert.Regexp(t, `(?s)^snagwatch: 1 session needs you\.\n.*STUCK.*Likely first cause: title of session.tool-lost`, text)
	assert.NotContains(t, text, "INCIDENT")
}

func TestTheModelsOpinionsChangeNothingElse(t *testing.T) {
	t.Parallel()
	rep := story(t, finding.Crash)
	before := written(t, reportText, rep, Options{})
	rep.Findings[0].Analysis.Harmless = true
	after := written(t, reportText, rep, Options{})
	assert.Contains(t, after, harmless)
	assert.Equal(t, before, strings.Replace(after, " "+harmless, "", 1))
	assert.Contains(t, written(t, findingText, rep, Options{}), harmless)

	rep.Findings[0].Kind, rep.Findings[0].Severity = finding.ModelObservation, finding.Info
	assert.Regexp(t, `(?s)nothing needs you now.*WORTH KNOWING\n OBSERVED .*no rule confirms it: It ran out`, written(t, reportText, rep, Options{}))
}

func TestASmallCostIsNotRoundedToNothing(t *testing.T) {
	t.Parallel()
	for cost, want := range map[float64]string{0: "3 tokens.", 0.0000431: "costing 0.000043 ", 12.5: "costing 12.50 "} {
		assert.Contains(t, Usage(report.Model{Calls: 1, Tokens: 3, Cost: cost}), want)
	}
}

func TestADigestListsWhatAwaitsApprovalAndIsNotWellWhenBlind(t *testing.T) {
	t.Parallel()
	now := time.Now()
	d := &report.Digest{Now: now, LastCycle: &now, Sources: 2, Unreadable: 1}
	assert.Equal(t, "digest: 1 source could not be read.", Digest(d, Options{}).Title)
	d.Unreadable, d.Withheld = 0, 1
	assert.Equal(t, "digest: 1 open in private sources.", Digest(d, Options{}).Title)
	d.Awaiting = []report.Fix{{ID: strings.Repeat("ab", 32), State: "pending", Title: redact.Const("Check for nil"), Verified: true}}
	var out strings.Builder
	require.NoError(t, render.Text(&out, Digest(d, Options{}), render.Terminal{}))
	assert.Regexp(t, `(?s)AWAITING APPROVAL\n FIX +Check for nil.*> snagwatch fix show abab`, out.String())
}
