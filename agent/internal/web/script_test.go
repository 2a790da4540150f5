package web

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAnOpenPageStaysCurrent(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	b := signedInBrowser(t, s, "/findings?limit=100")
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"})
	require.NoError(t, err)
	b.load(chromedp.Reload())
	require.Equal(t, "(62) Findings · snagwatch", b.value("document.title"))
	b.do(click("[name=id]"), write("reason", "half a thou"))
	b.value("scrollTo(0, 600)")

	s.log("late.log", logLine(0, "ERROR the till will not open"))
	s.scan()
	b.awaitText("the till will not open")
	assert.Equal(t, "(63) Findings · snagwatch", b.value("document.title"))
	b.do(chromedp.KeyEvent("ght"))
	assert.Equal(t, "half a thought", b.value("document.activeElement.value"))
	assert.Equal(t, "600", b.value("scrollY"))
	assert.Equal(t, "1", b.count("[name=id]:checked"))

	b.load(chromedp.Navigate(s.url + "/findings/" + s.findingWith("tape robot").ID))
	assert.Regexp(t, `Mar 1, 2016, 3:45:00\p{Zs}PM GMT\+5:45 \(\d+ years ago\)`, b.text())

	b.load(chromedp.Navigate(s.url))
	dot := "getComputedStyle(document.querySelector('.pulse'), '::before').backgroundColor"
	green := b.value(dot)
	s.stop()
	b.awaitText("The connection to snagwatch is lost. This is how things stood at ")
	assert.NotEqual(t, green, b.value(dot))
	b.do(click("button[value=mute]"))
	b.awaitText("Your decision may not have been recorded.")
}

func TestFindingsAreSortedOutInPlace(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	const list = "/findings?limit=20&q=jammed"
	b := signedInBrowser(t, s, list)
	b.value("window.stayed = true")

	b.do(click("#whole-page"), write("reason", "known\r"))
	b.awaitText("Muted 20 findings until ")
	assert.Equal(t, 20, s.count("status=muted"))
	assert.Equal(t, "10", b.count("[name=id]"))
	assert.Contains(t, b.text(), "0 selected")
	b.do(click("[name=undo]"))
	b.awaitText("Undone.")
	assert.Zero(t, s.count("status=muted"))

	b.do(chromedp.KeyEvent("jxjxr"))
	b.awaitText("Resolved 2 findings.")
	next := b.value("document.activeElement.textContent")
	b.do(chromedp.KeyEvent("m"))
	b.awaitText("Muted “" + next)
	b.do(chromedp.KeyEvent("u"))
	b.awaitText("Undone.")
	assert.Equal(t, []int{2, 0}, []int{s.count("status=resolved"), s.count("status=muted")})

	b.do(chromedp.DoubleClick(chromedp.CSS(".row button[value=resolve]")), click(".row button[value=resolve]"))
	b.awaitText("Resolved “")
	assert.Equal(t, 3, s.count("status=resolved"), "the second click of a double one does nothing")
	b.do(click("[name=all]"), click("[name=id]"))
	assert.Contains(t, b.text(), "26 selected")
	b.do(click(".bulk button[value=resolve]"))
	b.awaitText("Resolved 26 findings.")
	b.do(chromedp.KeyEvent("u"))
	b.awaitText("Undone. Before that: Resolved “")
	b.do(chromedp.KeyEvent("u"))
	b.awaitText("Undone. Before that: Resolved 2 findings.")
	assert.Equal(t, s.url+list+" true", b.value("location + ' ' + window.stayed"))

	b.load(chromedp.Navigate(s.url + "/findings?status=resolved"))
	b.do(click(".row button[value=reopen]"))
	b.awaitText("Reopened “")
	assert.Equal(t, 1, s.count("status=resolved"))
}

func TestAnUntickedFindingIsSparedAfterItsRowHasLeftThePage(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	b := signedInBrowser(t, s, "/findings?limit=3&q=jammed&sort=count")
	b.do(click("[name=all]"), click(".row:last-child [name=id]"))
	spared := b.value(`document.querySelector("[name=id]:not(:checked)").value`)

	last := gjson.Get(s.get("/v1/findings?q=jammed&sort=count").body, "findings.29.title").Str
	s.log("again.log", strings.Repeat(logLine(0, "ERROR "+last), 999))
	s.scan()
	b.awaitText(last)
	require.Equal(t, "0", b.count("[name=id]:not(:checked)"))
	b.do(click(".bulk button[value=resolve]"))
	b.awaitText("Resolved 29 findings.")
	assert.Equal(t, spared, gjson.Get(s.get("/v1/findings?q=jammed&status=open").body, "findings.0.id").Str)
}

func TestThePageWorksWithNoScript(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	reader, err := query.Open(t.Context(), s.StateDir, s.state.Redactor)
	require.NoError(t, err)
	defer reader.Close()
	_, err = decide.Mute(t.Context(), reader, decide.Order{Rule: ledger.Rule{Source: "old.log"}, By: "root", Reason: "an archive", For: time.Hour, Now: time.Now()})
	require.NoError(t, err)
	const list = "/findings?limit=20&q=jammed"
	b := signedInBrowser(t, s, "/")
	_, err = chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)

	b.load(chromedp.Navigate(s.url + list))
	require.Equal(t, "0", b.count(".js"))
	b.load(click("[name=all]"), write("reason", "known\r"))
	assert.Equal(t, s.url+list, b.value("location"))
	assert.Equal(t, 32, s.count("status=muted"))
	b.load(click("[name=undo]"))
	assert.Equal(t, "20", b.count("[name=id]"))

	b.load(click("a.title"))
	b.do(write("reason", "mended\t"))
	assert.Equal(t, "for", b.value("document.activeElement.name"))
	b.do(chromedp.KeyEvent("\t"))
	assert.Equal(t, "mute", b.value("document.activeElement.value"))
	b.load(chromedp.KeyEvent("\t\r"))
	assert.Contains(t, b.text(), "on the page: mended")
	assert.Equal(t, 1, s.count("status=resolved"))

	b.load(chromedp.Navigate(s.url + "/findings?status=muted"))
	assert.Regexp(t, `--source old.log, until 20.* UTC, set just now by root: an archive`, b.value("document.querySelector('#rules').innerText"))
	b.load(click("[name=rule]"))
	assert.Zero(t, s.count("status=muted"))
	b.load(click("[name=undo]"))
	assert.Equal(t, 2, s.count("status=muted"))
}

func TestATabThatWasLeftOpenCannotApprove(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	hash := s.propose("return total", true)
	b := signedInBrowser(t, s, "/fixes/"+hash)
	b.do(click("[value=approve]"), write("reason", "looks right"), write("token", "wrong\r"))
	b.awaitText("That is not this server's token")
	assert.Equal(t, "looks right approve", b.value("document.querySelector('[name=reason]').value + ' ' + document.querySelector(':checked').value"))
	b.value("document.querySelector('[name=token]').value = ''")

	for i, to := range []report.FixState{proposal.Approved, proposal.Withdrawing} {
		reason := []string{"", "DO NOT SHIP"}[i]
		_, err := fix.Decide(t.Context(), s.state, fix.Order{Hash: hash, State: to, By: "root", Via: "root", Reason: reason, Now: s.Now})
		require.NoError(t, err)
	}
	withdrawn := proposal.AutomaticMove(hash, proposal.Withdrawn, redact.Const("DO NOT SHIP"), s.Now)
	_, err := s.state.Ledger.Move(t.Context(), withdrawn, func(*proposal.Proposal) error { return nil })
	require.NoError(t, err)
	b.await("document.querySelector('#decide .banner')?.innerText.includes('by root: DO NOT SHIP')")
	b.do(click("[value=approve]"), write("token", s.Token+"\r"))
	b.awaitText("This fix has changed since you opened it")
	assert.Len(t, s.audit(hash), 4)
	assert.Zero(t, s.syncs.Load())
	assert.Equal(t, "0", b.count("#decide input:checked"), "the choice must be made again")

	b.do(click("[value=approve]"), click("#decide button"), click("#decide button"))
	b.awaitText("Approved. A sync")
	assert.Len(t, s.audit(hash), 5)
	assert.Empty(t, b.value("document.querySelector('[name=token]').value"))
	b.do(click("form[action='/sync'] button"))
	b.awaitText("A sync has started.")
	assert.EqualValues(t, 2, s.syncs.Load())
}

func TestFromASessionToItsCheckpointInABrowser(t *testing.T) {
	t.Parallel()
	s := sessionsSite(t)
	b := signedInBrowser(t, s, "/sessions")
	b.do(chromedp.KeyEvent("/"))
	b.value("document.activeElement.value = ''") // the driver types a key's character even if the page has taken the key
	b.load(chromedp.KeyEvent("anyone wedged-first\r"))
	b.load(chromedp.KeyEvent("j\r"))
	assert.Regexp(t, `(?s)stuck Same error.*Anyone in wedged-first\?.*Retrying will not help.*Call failed`, b.text())
	b.load(click(".steps .critical a"))
	assert.Contains(t, b.text(), "wedged-first/events.jsonl")

	b.load(chromedp.Navigate(s.url + "/sessions/finished/checkpoint"))
	b.value("navigator.clipboard.writeText = async (text) => { window.copied = text }")
	b.do(click("[data-copy]"))
	b.awaitText("Copied")
	assert.Equal(t, s.get("/sessions/finished/checkpoint.md").body, b.value("window.copied"))
	b.value(`(root.dataset.version = "", poll().then(() => document.querySelector("main").append("Polled")))`)
	b.awaitText("Polled")
	assert.Equal(t, "1", b.count("nav [aria-current]"))
}
