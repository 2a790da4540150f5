package view

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestStatusLine(t *testing.T) {
	t.Parallel()
	asks, limited, done := session("a", "idle", 0), session("b", "idle", 30*time.Hour), session("c", "idle", 0)
	asks.Project = redact.Const("#(id)$x%`y`;#[bold] and more")
	asks.Wait, done.Wait.Kind = finding.Wait{Kind: finding.Question, Since: noon.Add(-4 * time.Minute)}, finding.Finished
	limited.Limit.Ends = noon.Add(-time.Minute)
	line := func(scanned time.Duration, watched bool, findings []report.Finding, sessions ...finding.Session) string {
		rep := &report.Report{Now: noon, LastCycle: new(noon.Add(-scanned)), Sessions: sessions, Findings: findings}
		return New(rep, Options{}).Sessions(Selection{Matches: func(finding.Session) bool { return true }}).Line(watched)
	}
	working, died := session("w", "working", 0), []report.Finding{fault(finding.SessionDied, time.Hour, "d")}

	assert.Equal(t, "none needs you", line(time.Hour, true, nil, done))
	assert.Equal(t, "1 working · as of 60m ago", line(time.Hour, false, nil, working))
	assert.Equal(t, "1 needs you: claude can go on 30h", line(0, false, nil, limited))
	assert.Equal(t, "3 need you: claude died 60m, __id__x__y____b… question 4m, … · 1 working",
		line(0, false, died, asks, limited, working, session("d", "died", time.Hour)))
	unread := &report.Report{Now: noon, LastCycle: &noon, Sources: []diagnostics.Reading{{Error: redact.Const("permission denied")}}}
	assert.Equal(t, "none needs you · 1 source unreadable", New(unread, Options{}).Sessions(Selection{}).Line(true))
	assert.Equal(t, "no scan yet", New(&report.Report{}, Options{}).Sessions(Selection{}).Line(false))
}
