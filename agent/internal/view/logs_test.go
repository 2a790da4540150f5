package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func noisy(t *testing.T, errors int) *report.Report {
	rep, r := &report.Report{Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}, redactor(t)
	for i := 1; i <= errors; i++ {
		rep.Findings = append(rep.Findings, report.Finding{Status: report.New, Finding: finding.Finding{
			ID: fmt.Sprintf("%08d", i), Kind: finding.LogError, Severity: finding.Warning, Title: r.Text(fmt.Sprintf("fault %d!", i)),
			Count: int64(i), LastSeen: rep.Now.Add(-time.Hour), Remedy: redact.Const("Read the log."),
			Evidence: []finding.Evidence{{Path: redact.Const("/var/log/app.log"), Line: int64(i), Text: redact.Const("ERROR it")}},
		}})
	}
	return rep
}

func TestNoisyLogIsAShortList(t *testing.T) {
	t.Parallel()
	rep := noisy(t, 100)
	rep.Findings[0].Kind, rep.Findings[1].Status = finding.Crash, report.Regressed
	slices.Reverse(rep.Findings[2:]) // as a query ranks them
	text := written(t, reportText, rep, Options{})
	assert.Regexp(t, `(?s)CRASH +fault 1!.*fault 2!.*fault 100!.*fault 96!.*OTHER ERRORS\n ERROR +app.log:95: 95× fault 95! +60m ago\n +> snagwatch show 00000095\n`, text)
	assert.Contains(t, text, "And 83 more, 3,652 lines in all, none seen more than 85 times.")
	assert.Equal(t, 1, strings.Count(text, "Read the log."))
	assert.Less(t, strings.Count(text, "\n"), 60)
	assert.Equal(t, 100, strings.Count(written(t, reportMarkdown, rep, Options{}), "!"))
}

func TestARepeatedExplanationNamesItsFinding(t *testing.T) {
	t.Parallel()
	rep := noisy(t, 3)
	for i, cause := range []redact.Text{redact.Const("Disk."), redact.Const("Disk."), redact.Const("Network.")} {
		rep.Findings[i].Analysis = &report.Analysis{Cause: cause, Confidence: "low"}
	}
	slices.Reverse(rep.Findings)
	assert.Contains(t, written(t, reportText, rep, Options{}), "the same as for ERROR 00000002 above")
	assert.Contains(t, written(t, reportText, rep, Options{Unsaved: true}), `the same as for ERROR "fault 2!" above`)
}

func TestNotesAreGrouped(t *testing.T) {
	t.Parallel()
	inferred, zone := redact.Const("levels were inferred"), redact.Const("times are local")
	rep := noisy(t, 0)
	rep.Sources = []diagnostics.Reading{{Path: redact.Const("a.log"), Notes: []redact.Text{zone, inferred}}, {Notes: []redact.Text{inferred}}}
	assert.Regexp(t, `NOTE +2 logs: levels were inferred\nNOTE +a.log: times are local\n`, written(t, reportText, rep, Options{}))
}

func TestShowGivesHistoryAndLeadUp(t *testing.T) {
	t.Parallel()
	rep := noisy(t, 1)
	f := &rep.Findings[0]
	f.Evidence[0].Before = []redact.Text{redact.Const("one"), redact.Const("two")}
	for step, want := range map[time.Duration]string{time.Hour: `By hour +▁·▄█\n`, 24 * time.Hour: `By day +▁·▄█\n`, 24 * 365 * time.Hour: `By day +·{47}█\n`} {
		f.Hours = []finding.Hour{{Start: rep.Now.Add(-3 * step), Count: 1}, {Start: rep.Now.Add(-step), Count: 40}, {Start: rep.Now, Count: 80}}
		assert.Regexp(t, want, written(t, findingText, rep, Options{}))
	}
	assert.Contains(t, written(t, findingText, rep, Options{}), "  : one\n  : two\n  | ERROR it\n")
	assert.Contains(t, written(t, findingMarkdown, rep, Options{}), "```text\none\ntwo\n```")
}
