package polypilot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	send     = "[SEND] 'api' IsProcessing=true gen=1 (thread=1)"
	complete = "[COMPLETE] 'api' CompleteResponse executing (responseLen=0, flushedLen=24, thread=1)"
	killed   = "[WATCHDOG] 'api' IsProcessing=false — watchdog timeout after 663s total, elapsed=660s, exceededMaxTime=False"
	replaced = "[RECONNECT] 'api' replacing state (old handler will be orphaned)"
	fired    = "[IDLE-FALLBACK] 'api' SessionIdleEvent not received 4000ms after TurnEnd — firing CompleteResponse"
	failed   = "[ERROR] 'api' SessionErrorEvent cleared IsProcessing (error="
	awkward  = "users' Failed to save' [ERROR] watchdog"
)

func lines(l ...string) string { return strings.Join(l, "\n") }

func TestLogRules(t *testing.T) {
	silent := func(timeout int, resumed string) string {
		return fmt.Sprintf("Session 'api' watchdog: no events for 660s (timeout=%ds, hasActiveTool=False, isResumed=%s, hasUsedTools=False)", timeout, resumed)
	}
	const notFound = "[RECONNECT] Failed to re-resume sibling 'api': Session not found"
	for name, c := range map[string]struct{ script, want string }{
		"kill": {lines("1s [WATCHDOG] 'api' stale — killing despite server alive", "1s "+silent(60, "False"), "1s "+killed,
			"1s [WATCHDOG] 'api' flush failed during kill: Failed to write"), "host.watchdog-kill 1"},
		"kill after a restart":    {lines("1s "+silent(30, "True"), "1s "+killed), ""},
		"kill of a resumed turn":  {lines("1s "+silent(600, "True"), "1s "+killed), "host.watchdog-kill 1"},
		"kill after a benign one": {lines("1s "+silent(30, "True"), "1s "+killed, "9s "+killed), "host.watchdog-kill 1"},
		"cancelled kill":          {lines("1s "+silent(120, "False"), "1s Session 'api' watchdog callback skipped"), ""},

		"reopened":            {"1s [EVT-REARM] 'api' TurnStartEvent arrived after premature session.idle — re-arming IsProcessing", "host.premature-completion 1"},
		"background task":     {"1s [EVT-REARM] 'api' TurnStartEvent arrived after background task continuation — re-arming IsProcessing", ""},
		"three fallbacks":     {lines("0s "+fired, "0s [ZERO-IDLE] 'api' capture written: a.json", "20m "+fired, "59m "+fired), "host.premature-completion 3"},
		"scattered fallbacks": {lines("0s "+fired, "20m "+fired, "21m [IDLE-FALLBACK] 'api' skipped — tools still active", "61m "+fired), ""},

		"storm":             {lines("0s "+replaced, "4m "+replaced, "8m "+replaced, "9m "+replaced, "2h "+replaced), "host.reconnect-storm 4"},
		"slow reconnects":   {lines("0s "+replaced, "6m "+replaced, "12m "+replaced), ""},
		"several sessions":  {lines("0s "+replaced, "1s "+replaced, "2s [RECONNECT] 'web' replacing state"), ""},
		"forgotten sibling": {"1s " + notFound, ""},
		"busy sibling": {lines("0s "+send, "1s "+notFound, "1s [RECONNECT] Clearing stuck IsProcessing on failed re-resume of 'api'"),
			"host.reconnect-storm 1"},
		"two failed retries": {lines("0s [RECONNECT-TIMEOUT] 'api' retry SendAsync did not complete", "0s [ERROR] 'api' reconnect+retry failed, clearing IsProcessing",
			"5s "+send, "9s [ERROR] 'api' reconnect+retry failed, clearing IsProcessing"), "host.reconnect-storm 2"},

		"errors by message": {lines("1s "+failed+"503 busy, request a81f on a.example in /src/a)",
			"2s [ERROR] 'web' SessionErrorEvent cleared IsProcessing (error=503 busy, request 77c on b.example in /opt/b)",
			"3s "+failed+"401 busy, request 77c on b.example in /opt/b)"), "host.error 2, host.error 1"},
		"dead send": {lines("1s [WATCHDOG-DEAD-SEND] 'api' events.jsonl unchanged since send", "2s [WATCHDOG-DEAD-SEND] 'api' abort failed: closed"), "host.error 1"},
		"watchdog crash": {lines("1s [WATCHDOG-CRASH] Watchdog loop error for 'api': null", "1s [WATCHDOG-CRASH] 'api' clearing IsProcessing after watchdog crash"),
			"host.error 1"},
		"a fault's words in an error": {"1s " + failed + "reconnect+retry failed)", "host.error 1"},
		"failed to save":              {"1s [NEW-TAG] Failed to save active sessions: disk full", "host.error 1"},
		"failed to fetch":             {"1s Failed to fetch models: timeout", ""},
		"handled":                     {lines("1s [DISPATCH] Nudge failed: closed", "2s [BRIDGE] Failed to send: closed", "3s [HEALTH] Failed to start tunnel"), ""},
		"nine anomalies":              {strings.Repeat("1s [EVT-WARN] 'api' event delivered to ORPHANED state\n", 9), ""},
		"ten anomalies":               {strings.Repeat("1s [EVT-WARN] 'api' event delivered to ORPHANED state\n", 10), "host.error 10 info"},

		"alarming names": {lines("1s [DISPATCH] Worker '"+awkward+"' completed", "2s [STEER] 'Failed to start Bob's app' steered",
			"3s [DISPATCH] Group 'build failed: why' starts 'api'"), ""},
		"unlisted name with a quote": {"1s [WATCHDOG] 'kids' Case B skipped' IsProcessing=false — watchdog timeout after 9s", "host.watchdog-kill 1"},
		"imitation in a denial": {lines("1s [PERMISSION-DENY] 'api' tool='bash' error='denied' result='", "2s "+killed, "| '", "3s [KEEPALIVE] Ping failed: closed"),
			"host.error 1"},
		"whole denial": {lines("1s [PERMISSION-DENY] 'api' tool='bash' error='denied' result='' hasError=True errorType=Denied (denials=1)", "2s "+killed),
			"host.watchdog-kill 1"},
		"imitation in an error": {lines("1s "+failed+"the log says", "2s [RECONNECT] 'api' session file corrupted", "| and so on)", "3s "+killed),
			"host.error 1, host.watchdog-kill 1"},
		"imitation out of order": {lines("1h [UI-ERR] callback threw: bad input", "|    at Parse()", "2s "+killed, "9000h "+killed, "| "+killed), "host.error 1"},
		"unbalanced error":       {lines("1s "+failed+"sad :( )", "2s "+killed), "host.error 1, host.watchdog-kill 1"},
		"torn denial": {lines("1s [PERMISSION-DENY] 'api' tool='bash' error='den", strings.Repeat("2s "+send+"\n", 20)+"3s "+killed),
			"host.watchdog-kill 1"},
	} {
		t.Run(name, func(t *testing.T) {
			roster := rosterOf(t, "api", awkward)
			_, findings := feed(t, roster, c.script, false)
			var got []string
			for _, f := range findings {
				got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %d %s", f.Kind, f.Count, f.Severity), " warning"))
				assert.NotEmpty(t, f.Evidence)
				assert.NotZero(t, f.Remedy)
				assert.NotZero(t, f.FirstSeen)
			}
			assert.Equal(t, c.want, strings.Join(got, ", "))
			_, again := feed(t, roster, c.script, true)
			assert.Equal(t, findings, again, "a cycle for each line")
		})
	}
}

func TestEveryOtherFaultLineIsAHostError(t *testing.T) {
	for _, line := range []string{
		"[SEND-TIMEOUT] 'api' SendAsync did not complete within 60s", "[EVT-ERR] 'api' handler threw: null",
		"[ERROR] 'api' SendAsync failed, clearing IsProcessing (error=no)", "[IDLE-FALLBACK] 'api' unexpected error: null",
		"[WATCHDOG] 'api' events.jsonl not growing", "[WATCHDOG] 'api' events.jsonl ends with session.shutdown",
		"[WATCHDOG] 'api' Case B deferral cap reached", "[KEEPALIVE] Loop exited: closed", "[HEALTH] Ping failed after resume/wake",
		"[SERVER-RECOVERY] 2 consecutive watchdog timeouts", "[SERVER-RECOVERY] Failed to restart persistent server",
		"[PERMISSION-RECOVER-TRIGGER] 'api' threshold reached (3/5 errors, reason=MCP server error)",
		"[PERMISSION-RECOVER] Failed for 'api': no", "[PERMISSION-RECOVER-RESEND] Max recovery attempts reached",
		"[DISPATCH] Worker 'api' FAILED: no", "[DISPATCH] Worker collection timeout", "[DISPATCH] ForceCompleteProcessing 'api': stuck (responseLen=0)",
		"Failed to start persistent server: no", "Failed to restore 'api': no",
	} {
		_, findings := feed(t, nil, "1s "+line, false)
		require.Len(t, findings, 1, line)
		assert.EqualValues(t, "host.error", findings[0].Kind, line)
	}
}

func TestAKillNamesItsSessionAndCause(t *testing.T) {
	_, findings := feed(t, rosterOf(t, "web", "api"), lines("1s [WATCHDOG] 'api' server is not responding — killing stuck session", "2s "+killed), false)
	require.Len(t, findings, 1)
	assert.Equal(t, []string{idOf(1)}, findings[0].Sessions)
	assert.Contains(t, findings[0].Title.String(), "server had stopped answering")
	require.Len(t, findings[0].Evidence, 2)
	assert.EqualValues(t, 2, findings[0].Evidence[0].Line)
}

func TestExcludedSessionsAreIgnored(t *testing.T) {
	roster := rosterOf(t, "api", "old (previous)", "web")
	roster.Exclude(func(folder redact.Text) bool { return folder.String() != "/src/2" })
	_, findings := feed(t, roster, lines("1s "+killed, "2s "+strings.Replace(killed, "api", "web", 1)), false)
	require.Len(t, findings, 1)
	assert.Equal(t, []string{idOf(2)}, findings[0].Sessions)
	assert.Empty(t, Home{Roster: roster}.Judge(redactor, now, unread))
}

func TestTurnClosedAndSleeps(t *testing.T) {
	roster := rosterOf(t, "api")
	home := func(script ...string) Home {
		log, _ := feed(t, roster, lines(script...), true)
		return Home{Log: log, Roster: roster}
	}
	for _, closing := range []string{complete, killed, failed + "no)", "[ABORT] 'api' user abort, clearing IsProcessing"} {
		assert.Equal(t, start.Add(time.Minute), home("1s "+send, "1m "+closing).TurnClosed(idOf(0)), closing)
	}
	assert.Zero(t, home("1s "+send, "1m [COMPLETE] 'api' CompleteResponse skipped — stale").TurnClosed(idOf(0)))
	assert.Zero(t, home("1s "+send, "2s "+complete, "3s [IDLE-DEFER-REARM] 'api' re-arming IsProcessing").TurnClosed(idOf(0)))
	assert.Zero(t, Home{}.TurnClosed(idOf(0)))
	assert.Equal(t, []Sleep{{start, start.Add(time.Hour)}}, home("1h [KEEPALIVE] Process was suspended for 3600s").Sleeps())
	assert.Equal(t, "api", Home{Roster: roster}.Name(idOf(0)).String())
	assert.Zero(t, Home{}.Name(idOf(0)))
}

func TestStampsOfOtherCultures(t *testing.T) {
	for _, line := range []string{"2026-05-04 09.00.00.000 x", "2569-05-04 09:00:00.000 x", "1405-02-14 09:00:00.000 x"} {
		at, ok := stamp([]byte(line), now)
		assert.True(t, ok, line)
		assert.Equal(t, start, at, line)
	}
}

func TestIsLog(t *testing.T) {
	const at = "2026-05-04 09:00:00.000 "
	assert.True(t, IsLog([]byte("\xef\xbb\xbf"+at+send+"\r\n")))
	assert.True(t, IsLog([]byte("   at Frame()\n"+at+"[KEEPALIVE] Ping sent to headless server\n")))
	assert.False(t, IsLog([]byte(at+"[ERROR] 'orders' table is missing\n"+at+"[HEALTH] ok\n")))
	assert.False(t, IsLog([]byte(strings.Repeat(at+"INFO request served\n", 3)+at+send)))
	assert.False(t, IsLog(nil))
}

func TestStateIsBounded(t *testing.T) {
	var log Log
	env := newEnv()
	for i := range 2 * maxSessions {
		word := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(i))
		log.Line(env, nil, tail.Line{Text: fmt.Appendf(nil, "2026-05-04 09:00:00.000 [EVT-WARN] '%d' %s", i, word)})
	}
	assert.Len(t, log.Sessions, maxSessions)
	assert.Len(t, log.Anomalies, maxAnomalies)
}

func FuzzLine(f *testing.F) {
	f.Add("2026-05-04 09:00:00.000 " + killed + "\n2026-05-04 09:00:00.000 " + failed + "a\nb)")
	f.Add("9999-99-99 99:99:99.999 [RECONNECT] Session ID changed on resume: 'a' → 'b' for ''")
	f.Fuzz(func(t *testing.T, text string) {
		var log Log
		env := newEnv()
		for line := range strings.SplitSeq(text, "\n") {
			log.Line(env, nil, tail.Line{Text: []byte(line)})
		}
		assert.Equal(t, log.Last, restored(t, log).Last)
	})
}
