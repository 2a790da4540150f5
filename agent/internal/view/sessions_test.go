package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var noon = time.Date(2026, 12, 18, 12, 0, 0, 0, time.UTC)

func fault(kind finding.Kind, age time.Duration, sessions ...string) report.Finding {
	return report.Finding{Status: report.New, Finding: finding.Finding{
		ID: finding.ID(kind), Kind: kind, Severity: finding.Warning, Count: 1, LastSeen: noon.Add(-age), Sessions: sessions,
	}}
}

func session(id, state string, age time.Duration) finding.Session {
	return finding.Session{ID: id, Agent: "claude", State: finding.SessionState(state), LastActive: noon.Add(-age)}
}

func TestWhoNeedsYou(t *testing.T) {
	t.Parallel()
	const m, h = time.Minute, time.Hour
	for name, c := range map[string]struct {
		kind            finding.Kind
		state           string
		seen, lastMoved time.Duration
		want            bool
	}{
		"still looping":                 {finding.SessionLoop, "working", m, m, true},
		"looped, then stalled":          {finding.SessionLoop, "stalled", 3 * h, 3*h - m, true},
		"looped and has just given up":  {finding.SessionLoop, "idle", 10 * m, 9 * m, true},
		"looped and finished hours ago": {finding.SessionLoop, "idle", 3 * h, 3*h - m, false},
		"looped and worked on":          {finding.SessionLoop, "working", 20 * m, m, false},
		"lost a call to its shutdown":   {finding.SessionToolLost, "ended", 3 * h, 3 * h, true},
		"lost a call and worked on":     {finding.SessionToolLost, "idle", 3 * h, h, false},
		"a condition outlasts work":     {finding.SessionCacheCollapse, "working", 3 * h, m, true},
		"a transcript dead for days":    {finding.TranscriptDeadStream, "idle", m, 50 * h, true},
		"friction is fixed once":        {finding.SessionFriction, "working", m, m, false},
	} {
		rep := &report.Report{Now: noon, Findings: []report.Finding{fault(c.kind, c.seen, "s")}, Sessions: []finding.Session{session("s", c.state, c.lastMoved)}}
		assert.Equal(t, c.want, strings.HasPrefix(written(t, reportText, rep, Options{}), "snagwatch: 1 session needs you."), name)
	}
}

func TestWaitingForOverADayIsHistory(t *testing.T) {
	t.Parallel()
	rep := &report.Report{Now: noon, Sessions: []finding.Session{session("s", "waiting", triage.Recent)}}
	text := written(t, reportText, rep, Options{})
	assert.NotContains(t, text, "NEEDS YOU")
	assert.Contains(t, text, "HISTORY     1 unanswered question")
	rep.Sessions[0].LastActive = rep.Sessions[0].LastActive.Add(time.Second)
	assert.Contains(t, written(t, reportText, rep, Options{}), "1 session needs you")
}

func TestASharedFindingNeverLendsAnotherSessionsCommand(t *testing.T) {
	t.Parallel()
	outage := fault(finding.SessionAPIFailure, time.Minute, "one", "two", "old")
	outage.Command = redact.Const("claude --resume one")
	rep := &report.Report{Now: noon, Findings: []report.Finding{outage}, Sessions: []finding.Session{
		session("one", "ended", time.Minute), session("two", "idle", time.Hour), session("old", "ended", 2*triage.Recent),
	}}
	rep.Sessions[1].Command = redact.Const("claude --resume two")
	text := written(t, reportText, rep, Options{})
	assert.Contains(t, text, "2 sessions need you")
	assert.Equal(t, 1, strings.Count(text, "--resume one"))
	assert.NotContains(t, text, "--resume two", "it may still be open")
}

func TestOwnCommandsGetAUniquePrefixAndTheState(t *testing.T) {
	t.Parallel()
	const id = "01a2abc3-938c-7982-ac78-874796dafa61"
	wedged := fault(finding.SessionWedged, 0, id)
	wedged.Command = redact.Const("snagwatch checkpoint " + id)
	rep := &report.Report{Now: noon, Findings: []report.Finding{wedged}, Sessions: []finding.Session{session(id, "idle", 0), session(id, "idle", time.Hour)}}
	assert.Contains(t, written(t, reportText, rep, Options{}), "> snagwatch checkpoint 01a2abc3\n", "a copy is no rival")
	assert.NotContains(t, written(t, reportText, rep, Options{Unsaved: true}), "> snagwatch")

	rep.Sessions[0].Agent = "codex"
	assert.Contains(t, written(t, reportText, rep, Options{}), "> snagwatch checkpoint 01a2abc3-938c\n")
	rep.Sessions[1].ID = "01a2abc3-938c-7a00"
	for _, write := range []writer{reportText, findingText, reportMarkdown} {
		assert.Regexp(t, `snagwatch checkpoint 01a2abc3-938c-79 --state "?st"?\n`, written(t, write, rep, Options{State: "st"}))
	}
}

func TestHundredsOfOldSessionsAddNoLines(t *testing.T) {
	t.Parallel()
	rep := load(t, "agents.json")
	lines := func(write writer) int { return strings.Count(written(t, write, rep, Options{}), "\n") }
	inReport, inList := lines(reportText), lines(sessionsText)
	for i := range 500 {
		id := fmt.Sprint("old-", i)
		stall := fault(finding.SessionStalled, 3*triage.Recent, id)
		stall.History = true
		rep.Sessions, rep.Findings = append(rep.Sessions, session(id, "stalled", 3*triage.Recent)), append(rep.Findings, stall)
	}
	assert.Equal(t, inReport, lines(reportText))
	assert.Equal(t, inList, lines(sessionsText))
	assert.Contains(t, written(t, sessionsText, rep, Options{}), "502 sessions inactive")
}

func TestSessionsJSONFoldsNothing(t *testing.T) {
	t.Parallel()
	rep := load(t, "agents.json")
	var got report.Listing
	require.NoError(t, redactor(t).Unmarshal([]byte(written(t, sessionsJSON, rep, Options{})), &got))
	assert.Len(t, got.Sessions, len(rep.Sessions))
	assert.Equal(t, []string{"6636aaaa-0000-4000", "77770000-0000-4000", "01a2abc3-938c-7982"}, got.NeedsYou)
	require.Len(t, got.Resumes, 2)
	assert.Equal(t, finding.Resumes{MetOpenCall: 3, Calls: 4, Lost: 2}, got.Resumes[1].Resumes)
}

func TestALoopOfParentsHidesNoSession(t *testing.T) {
	t.Parallel()
	rep := &report.Report{Now: noon, Sessions: []finding.Session{session("a", "idle", 0), session("b", "idle", 0)}}
	rep.Sessions[0].Parent, rep.Sessions[1].Parent = "b", "a"
	assert.Contains(t, written(t, sessionsText, rep, Options{}), "2 recent sessions")
}

func TestLabelsFitTheMargin(t *testing.T) {
	t.Parallel()
	for _, kind := range finding.Kinds() {
		f := fault(kind, 0)
		f.Title = redact.Const("Title")
		text := written(t, reportText, &report.Report{Now: noon, Findings: []report.Finding{f}}, Options{})
		assert.Regexp(t, `(?m)^ .{10} Title`, text, kind)
	}
}
