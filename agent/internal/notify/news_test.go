package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestEachChangeOfStatusIsSentOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	assert.Empty(t, w.after(0))
	w.raise("disk full", finding.Warning)
	w.raise("queue lost", finding.Critical)
	w.raise("stale lock", finding.Info)
	w.findings = []ledger.Record{{Revision: 1, SourceTotals: make([]ledger.SourceTotal, 1), Finding: report.Finding{
		Finding: w.sourceTotal("long ago", finding.Critical, ledger.Live).Finding, Status: report.New, History: true,
	}}}
	sent := w.oneAfter(0)
	assert.Equal(t, "snagwatch: CRITICAL, new: queue lost (+1 more)", sent.Subject)
	assert.Equal(t, fmt.Sprintf(`CRITICAL, new: queue lost (app.log)
  Look into it.
  Run: snagwatch show %.8s

WARNING, new: disk full (app.log)
  Look into it.
  Run: snagwatch show %.8s`, idOf("queue lost"), idOf("disk full")), sent.Text)
	assert.Empty(t, w.after(time.Minute))

	w.raise("disk full", finding.Critical)
	assert.Equal(t, "snagwatch: CRITICAL, escalating: disk full", w.oneAfter(time.Minute).Subject)
	w.end("queue lost")
	assert.Empty(t, w.after(time.Minute))
	w.raise("queue lost", finding.Critical)
	assert.Equal(t, "snagwatch: CRITICAL, regressed: queue lost", w.oneAfter(time.Minute).Subject)
	assert.Empty(t, w.after(2*remembered))
	assert.Empty(t, w.after(time.Minute))
}

func TestAFindingThatJoinsAnotherIsNotNewAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.raise("disk a full", finding.Warning)
	w.oneAfter(0)
	wide := w.sourceTotal("disk * full", finding.Warning, ledger.Live)
	wide.Absorbs = []string{idOf("disk a full")}
	w.publish(wide)
	assert.Empty(t, w.after(time.Minute))
	assert.Empty(t, w.after(time.Minute))
}

func TestAFindingThatWasDeletedIsNewAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.raise("disk full", finding.Warning)
	w.oneAfter(0)
	w.now = w.now.Add(48 * time.Hour)
	w.with(func(st *state.State) {
		require.NoError(t, st.Ledger.Expire(t.Context(), []string{idOf("disk full")}, w.now))
	})
	w.raise("disk full", finding.Warning)
	assert.Contains(t, w.oneAfter(0).Subject, "new: disk full")
}

func TestFlappingDoesNotNag(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	sent := 0
	for range 12 {
		w.raise("port closed", finding.Warning)
		sent += len(w.after(10 * time.Minute))
		w.end("port closed")
		sent += len(w.after(10 * time.Minute))
	}
	assert.Equal(t, 2, sent, "its start, and its first return")
	w.raise("port closed", finding.Warning)
	assert.Empty(t, w.after(flapSettle-time.Minute))
	assert.Contains(t, w.oneAfter(time.Minute).Subject, "regressed", "one that lasts")
	w.raise("port closed", finding.Critical)
	assert.Contains(t, w.oneAfter(0).Subject, "CRITICAL", "one that is worse")
}

func TestANewNotifierGetsOneSummary(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	all := []ledger.SourceTotal{w.sourceTotal("the worst", finding.Critical, ledger.Live)}
	for i := range 149 {
		all = append(all, w.sourceTotal(fmt.Sprint("fault ", i), finding.Warning, ledger.Live))
	}
	w.publish(all...)
	for _, name := range []string{"first", "added"} {
		w.entry.Name = name
		sent := w.oneAfter(48 * time.Hour)
		assert.Equal(t, "snagwatch: first summary, 150 items. Worst: the worst", sent.Subject)
		assert.Contains(t, sent.Text, "And 142 more. Run: snagwatch report")
		assert.Equal(t, 150, len(sent.Items)+sent.More)
		assert.Empty(t, w.after(time.Minute))
	}
}

func TestAnIncidentIsOneItem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.raise("pool empty", finding.Warning)
	w.raise("nil pointer", finding.Critical)
	w.news.Incidents = []finding.Incident{{Findings: []string{idOf("a private one"), idOf("pool empty"), idOf("nil pointer")}}}
	sent := w.oneAfter(0)
	require.Len(t, sent.Items, 1)
	assert.Equal(t, []string{idOf("pool empty"), idOf("nil pointer")}, sent.Items[0].IDs)
	assert.Contains(t, sent.Text, "CRITICAL, new: pool empty (app.log)\n  Same incident: nil pointer\n")
}

func TestMutingAPartOfAWaitingIncidentLeavesTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.answers(status(503, ""))
	w.raise("pool empty", finding.Warning)
	w.raise("nil pointer", finding.Critical)
	w.news.Incidents = []finding.Incident{{Findings: []string{idOf("pool empty"), idOf("nil pointer")}}}
	w.oneAfter(0)
	w.mute("pool empty")
	assert.Equal(t, []string{idOf("nil pointer")}, w.oneAfter(time.Hour).Items[0].IDs)
}

func TestProposalsAndDigests(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.entry.Events = []string{config.OnProposals, config.OnDigest}
	w.raise("nil pointer", finding.Critical)
	w.fixes = []report.Fix{
		{ID: "0123456789abcdef", Finding: idOf("nil pointer"), State: "pending", Title: w.text("Check the cart"), Verified: true},
		{ID: "aa", Finding: idOf("nil pointer"), State: "approved"}, {ID: "bb", Finding: idOf("private"), State: "pending"},
	}
	sent := w.oneAfter(9 * time.Minute)
	require.Len(t, sent.Items, 1)
	assert.Equal(t, "FIX TO APPROVE: Check the cart (verified)", sent.Text[:41])
	assert.Equal(t, "snagwatch fix show 0123456789ab", sent.Items[0].Command)
	assert.Empty(t, w.after(time.Hour))

	digest := &report.Digest{Now: w.now, New: []report.Change{{Title: w.text("disk full"), Severity: finding.Warning}}}
	wording := Notifiers{Redactor: w.redactor, Command: command}
	w.news.Digests = append(w.news.Digests, wording.DigestNotice(privacy.DigestOf(&report.Digest{Shareable: digest})))
	assert.Equal(t, "DIGEST: 1 new, 0 worse, 0 resolved, 0 unchanged\n  warning: disk full\n  Run: snagwatch report", w.oneAfter(0).Text)
	assert.Empty(t, w.after(time.Minute))
}

func TestATroubleIsSentOnceAndNamedInTheDigest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.news.Troubles = []report.Trouble{{ID: "c1", Kind: report.FailedCheck, Text: w.text(`The check "lint" fails.`), Since: w.now}}
	assert.Equal(t, "PULL REQUEST: The check \"lint\" fails.\n  Run: snagwatch fix list", w.oneAfter(0).Text)
	assert.Empty(t, w.after(time.Hour))
	wording := Notifiers{Redactor: w.redactor, Command: command}
	digest := privacy.DigestOf(&report.Digest{Shareable: &report.Digest{Troubles: w.news.Troubles}})
	assert.Contains(t, wording.DigestNotice(digest).Details, w.news.Troubles[0].Text)
}

func TestQuietHoursHoldMessagesAndSendThemAsOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.entry.QuietHours, w.entry.Timezone, w.entry.Events = "22:00-07:00", "Europe/Oslo", []string{config.OnFindings, config.OnWaiting}
	assert.Empty(t, w.after(9*time.Hour))
	w.sessions = []finding.Session{w.waiter("s", finding.Approval, "")}
	for _, title := range []string{"came and went", "grew", "muted"} {
		w.raise(title, finding.Warning)
		assert.Empty(t, w.after(time.Hour))
	}
	w.end("came and went")
	w.raise("grew", finding.Critical)
	w.sessions = nil
	w.mute("muted")

	assert.Empty(t, w.after(5*time.Hour-time.Minute))
	sent := w.oneAfter(time.Minute) // the clocks went forward in this night
	require.Len(t, sent.Items, 2)
	assert.Regexp(t, `(?s)^CRITICAL, escalating: grew.*WARNING, since resolved: came and went`, sent.Text)
}

func TestWhatBecomesPrivateWhileItWaitsIsNeverSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.answers(status(503, ""))
	w.raise("open", finding.Warning)
	w.raise("over", finding.Warning)
	w.oneAfter(0)
	w.end("over")
	w.private = []string{"app.log"}
	assert.Empty(t, w.after(time.Hour))
	assert.Zero(t, w.notify().Waiting)
}

func TestAScanOfPathsLeavesOtherNewsWaiting(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.answers(status(503, ""))
	w.raise("elsewhere", finding.Warning)
	w.oneAfter(0)
	w.answers(nil)
	w.news.Scope = "paths"
	w.raise("here", finding.Warning)
	assert.Equal(t, "snagwatch: WARNING, new: here", w.oneAfter(time.Hour).Subject)
	w.news.Scope = ""
	assert.Equal(t, "snagwatch: WARNING, new: elsewhere", w.oneAfter(time.Hour).Subject)
}
