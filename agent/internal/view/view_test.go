package view

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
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

var update = flag.Bool("update", false, "rewrite the golden files")

// screen makes a document of a report, and writer lays one out.
type (
	screen func(*View) render.Document
	writer func(io.Writer, *report.Report, Options) error
)

func inTerminal(s screen, device render.Terminal) writer {
	return func(w io.Writer, rep *report.Report, opt Options) error {
		return render.Text(w, s(New(rep, opt)), device)
	}
}

func inMarkdown(s screen) writer {
	return func(w io.Writer, rep *report.Report, opt Options) error { return render.Markdown(w, s(New(rep, opt))) }
}

func formats(s screen) (asText, asMarkdown writer) {
	return inTerminal(s, render.Terminal{}), inMarkdown(s)
}

func everySession(finding.Session) bool { return true }

func firstFinding(v *View) render.Document { return v.Finding(v.rep.Findings[0]) }
func firstBrief(v *View) render.Document   { return v.Brief(v.rep.Findings[0]) }
func firstSession(v *View) render.Document { return v.Session(v.rep.Sessions[0]) }
func sessions(v *View) render.Document {
	return v.Sessions(Selection{Matches: everySession}).Document()
}
func allSessions(v *View) render.Document {
	return v.Sessions(Selection{Matches: everySession, All: true}).Document()
}

var (
	reportText, reportMarkdown           = formats((*View).Report)
	findingText, findingMarkdown         = inTerminal(firstFinding, render.Terminal{}), inMarkdown(firstBrief)
	sessionText, sessionMarkdown         = formats(firstSession)
	sessionsText, sessionsMarkdown       = formats(sessions)
	allSessionsText, allSessionsMarkdown = formats(allSessions)
)

func reportJSON(w io.Writer, rep *report.Report, _ Options) error { return WriteJSON(w, rep) }

func findingJSON(w io.Writer, rep *report.Report, opt Options) error {
	return render.JSON(w, New(rep, opt).FindingJSON(rep.Findings[0]))
}

func sessionsJSON(w io.Writer, rep *report.Report, opt Options) error {
	return render.JSON(w, New(rep, opt).Sessions(Selection{Matches: everySession}).JSON())
}

func redactor(t *testing.T) *redact.Redactor {
	t.Helper()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	return r
}

func busy(t *testing.T) *report.Report { return load(t, "busy.json") }

func load(t *testing.T, name string) *report.Report {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	var rep report.Report
	require.NoError(t, redactor(t).Unmarshal(data, &rep))
	return &rep
}

func written(t *testing.T, write writer, rep *report.Report, opt Options) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, write(&out, rep, opt))
	return out.String()
}

func TestGolden(t *testing.T) {
	t.Parallel()
	rep := busy(t)
	nothing := &report.Report{Now: rep.Now, LastCycle: &rep.Now, Searched: []redact.Text{redact.Const("~/.copilot"), redact.Const("~/.polypilot")}}
	dry := &report.Report{Now: rep.Now, Findings: rep.Findings[3:4], Model: report.Model{
		Name:    redact.Const("small"),
		Prompts: []report.Prompt{{Finding: rep.Findings[3].ID, System: redact.Const("Explain."), User: redact.Const("  e1:\n```\nERROR disk full\n```")}},
	}}
	day := load(t, "agents.json")
	for name, got := range map[string]string{
		"agents.txt":       written(t, reportText, day, Options{}),
		"agents.md":        written(t, reportMarkdown, day, Options{History: true}),
		"sessions.txt":     written(t, sessionsText, day, Options{}),
		"sessions-all.txt": written(t, inTerminal(allSessions, render.Terminal{Width: 90}), day, Options{}),
		"sessions.md":      written(t, sessionsMarkdown, day, Options{}),
		"session.txt":      written(t, sessionText, day, Options{}),
		"session.md":       written(t, sessionMarkdown, day, Options{}),
		"busy.txt":         written(t, reportText, rep, Options{}),
		"narrow.txt":       written(t, inTerminal((*View).Report, render.Terminal{Width: 64}), rep, Options{History: true}),
		"busy.md":          written(t, reportMarkdown, rep, Options{}),
		"nothing.txt":      written(t, reportText, nothing, Options{}),
		"nothing.md":       written(t, reportMarkdown, nothing, Options{}),
		"dry-run.txt":      written(t, reportText, dry, Options{DryRun: true, Unsaved: true}),
		"dry-run.md":       written(t, reportMarkdown, dry, Options{DryRun: true, Unsaved: true}),
		"finding.txt":      written(t, findingText, rep, Options{}),
		"finding.md":       written(t, findingMarkdown, rep, Options{}),
	} {
		matchGolden(t, name, got)
	}
}

func matchGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", "golden", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, name)
	assert.Regexp(t, `^(# )?snagwatch: `, got, name)
}

func TestJSONLosesNothingAndStartsAsSavedReportsAreKnown(t *testing.T) {
	t.Parallel()
	rep := busy(t)
	got := written(t, reportJSON, rep, Options{})
	var back report.Report
	require.NoError(t, redactor(t).Unmarshal([]byte(got), &back))
	assert.Equal(t, got, written(t, reportJSON, &back, Options{}))
	assert.Len(t, back.Findings, len(rep.Findings))
	for _, text := range []string{got, written(t, findingJSON, rep, Options{})} {
		assert.Regexp(t, `^\{\s*"schema": 1,\s*"now": `, text)
	}
}

func TestVerdict(t *testing.T) {
	t.Parallel()
	full := busy(t)
	read, failed, skipped := full.Sources[0], full.Sources[1], full.Sources[2]
	for want, rep := range map[string]report.Report{
		"all is well.":                {Sources: []diagnostics.Reading{read}},
		"1 source could not be read.": {Sources: []diagnostics.Reading{failed}},
		"1 source could not be read. Nothing in the rest needs you.":  {Sources: []diagnostics.Reading{read, failed}},
		"nothing that was read needs you. 1 source not read in full.": {Sources: []diagnostics.Reading{read, skipped}},
		"1 critical fault to fix.":                                    {Findings: full.Findings[:1]},
		"nothing needs you now.":                                      {Findings: full.Findings[5:]},
		"1 session needs you.":                                        {Sessions: full.Sessions[3:4]},
		"found nothing to read.":                                      {LastCycle: &full.Now},
		"nothing has been scanned yet.":                               {},
	} {
		rep.Now = full.Now
		verdict, _, _ := strings.Cut(written(t, reportText, &rep, Options{}), "\n")
		assert.Equal(t, "snagwatch: "+want, verdict)
	}
}

func TestOldExplanationsDoNotClaimThatNothingWasSent(t *testing.T) {
	t.Parallel()
	rep := busy(t)
	rep.Model = report.Model{}
	assert.NotContains(t, written(t, reportText, rep, Options{}), "Nothing left this machine")
	rep.Findings[0].Analysis = nil
	assert.Contains(t, written(t, reportText, rep, Options{}), "Nothing left this machine")
}

func TestAProbeOrCommandMayHaveReachedAnotherMachine(t *testing.T) {
	t.Parallel()
	for _, source := range []redact.Text{redact.Const("probe:api"), redact.Const("command:pods")} {
		rep := &report.Report{Sources: []diagnostics.Reading{{Path: source, Format: "text"}}}
		assert.Contains(t, written(t, reportText, rep, Options{}), "Model off.\n")
		rep.Model.Name = redact.Const("m")
		assert.Contains(t, written(t, reportText, rep, Options{DryRun: true}), "nothing was saved. ")
	}
}

func TestHintsCanBePasted(t *testing.T) {
	t.Parallel()
	rep := busy(t)
	rep.Findings[0].ID, rep.Findings[3].ID = "aaaaaaaaaa01ffff", "aaaaaaaaaa02ffff"
	assert.Contains(t, written(t, reportText, rep, Options{}), "> snagwatch show aaaaaaaaaa01\n")
	assert.NotContains(t, written(t, reportText, rep, Options{Unsaved: true}), "> snagwatch")
	if runtime.GOOS == "windows" {
		return
	}
	for state, want := range map[string]string{
		"/srv/my state": `'/srv/my state'`, "/home/ada/st": "~/st", "/home/ada/a;b": `~/a\;b`, "/home/adam": "/home/adam",
	} {
		assert.Contains(t, written(t, reportText, rep, Options{State: state, Home: "/home/ada"}), "> snagwatch report --history --state "+want+"\n")
	}
}

func TestOnlyTheTerminalIsSparedALongList(t *testing.T) {
	t.Parallel()
	rep := &report.Report{Now: time.Now()}
	for i := range MaxItems + 5 {
		rep.Findings = append(rep.Findings, report.Finding{Finding: finding.Finding{ID: fmt.Sprint(i), Kind: finding.Crash, Severity: finding.Warning}})
	}
	text := written(t, reportText, rep, Options{})
	assert.Equal(t, MaxItems, strings.Count(text, "snagwatch show"))
	assert.Contains(t, text, "And 5 more")
	assert.Equal(t, MaxItems+5, strings.Count(written(t, reportMarkdown, rep, Options{}), "snagwatch show"))
}
