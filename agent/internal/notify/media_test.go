package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const hostile = "--icon <!channel> @everyone [a](https://bad.example/x) www.bad.example ``` é\r\nBcc: x =?utf-8?q?=0A?= $(id) \"&amp; \\n ]]>"

// raiseHostile raises more than fits in any medium.
func (w *world) raiseHostile() {
	var all []ledger.SourceTotal
	for i := range 30 {
		s := w.sourceTotal(fmt.Sprint(hostile, i), finding.Critical, ledger.Live)
		s.Finding.Remedy = w.text(strings.Repeat("<@", 300))
		all = append(all, s)
	}
	w.publish(all...)
}

func assertInert(t *testing.T, text string, limit int) {
	t.Helper()
	assert.Contains(t, text, "channel")
	assert.NotRegexp(t, "[<>@`\r]|://|www\\.|=\\?|\\]\\(|\nBcc", text)
	assert.LessOrEqual(t, len(text), limit)
}

func (w *world) hostileRequest() request {
	w.raiseHostile()
	assert.Empty(w.t, w.notify().Error.String())
	got := w.take()
	require.Len(w.t, got, 1)
	return got[0]
}

func TestSlack(t *testing.T) {
	t.Parallel()
	body := gjson.Parse(newWorld(t, config.Slack).hostileRequest().body)
	assert.Equal(t, `["plain_text","plain_text"]`, body.Get("blocks.#.text.type").Raw)
	assert.Equal(t, `[false,false,false]`, body.Get("[mrkdwn,unfurl_links,unfurl_media]").Raw)
	assertInert(t, body.Get("text").Str, 200)
	assertInert(t, body.Get("blocks.0.text.text").Str, 150)
	assertInert(t, body.Get("blocks.1.text.text").Str, 3000)
	assert.Regexp(t, `And 2\d more. Run: snagwatch report$`, body.Get("blocks.1.text.text").Str)
}

func TestDiscord(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Discord)
	w.env["URL"] += "?thread_id=7"
	got := w.hostileRequest()
	body := gjson.Parse(got.body)
	assert.Equal(t, "thread_id=7&wait=true", got.URL.RawQuery)
	assert.Equal(t, `[[],4]`, body.Get("[allowed_mentions.parse,flags]").Raw)
	content := body.Get("content").Str
	require.Regexp(t, "(?s)^```text\n.*And 2\\d more.*\n```$", content)
	assertInert(t, content[3:len(content)-3], 2000-6)
}

func TestDiscordIsAskedInAVersionThatGivesItsWaitInSeconds(t *testing.T) {
	t.Parallel()
	for _, api := range []string{"/api", "/api/v6", "/api/v10"} {
		w := newWorld(t, config.Discord)
		w.env["URL"] = strings.Replace(w.env["URL"], hookPath, api+"/webhooks/123/token", 1)
		w.answers(func(out http.ResponseWriter, r *http.Request) {
			wait := "45000"
			if r.URL.Path == "/api/v10/webhooks/123/token" {
				wait = "45"
			}
			status(http.StatusTooManyRequests, wait)(out, r)
		})
		to, err := newRoute(w.entry, w.getenv, w.system)
		require.NoError(t, err)
		var refused *refusal
		require.ErrorAs(t, to.send(t.Context(), message{Message: outbox.Message{Notices: []outbox.Notice{{Event: onTest}}}}), &refused)
		assert.Equal(t, 45*time.Second, refused.retryAfter, api)
	}
}

func TestNtfy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Ntfy)
	got := w.hostileRequest()
	title, err := new(mime.WordDecoder).DecodeHeader(got.Header.Get("Title"))
	require.NoError(t, err)
	assertInert(t, title, 1024)
	assertInert(t, got.body, 4096)
	assert.Equal(t, "high", got.Header.Get("Priority"))
	assert.Equal(t, "Bearer "+w.env["KEY"], got.Header.Get("Authorization"))
}

func TestWebhookIsSigned(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	key, err := base64.StdEncoding.DecodeString(w.env["KEY"])
	require.NoError(t, err)
	w.env["KEY"] = "whsec_" + w.env["KEY"]
	got := w.hostileRequest()
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", got.Header.Get("Webhook-Id"), got.Header.Get("Webhook-Timestamp"), got.body)
	assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), got.Header.Get("Webhook-Signature"))
	assert.InDelta(t, time.Now().Unix(), gjson.Parse(got.Header.Get("Webhook-Timestamp")).Int(), 60)
	assertInert(t, gjson.Get(got.body, "data.text").Str, textBytes)
	assertInert(t, gjson.Get(got.body, "data.items.0.title").Str, textBytes)
}

func TestDesktop(t *testing.T) {
	w := newWorld(t, config.Desktop)
	w.entry = config.Notify{Type: config.Desktop}
	w.raiseHostile()
	w.system.popUp = func(string, string) error { return errors.New("no bus") }
	assert.Contains(t, w.notify().Error.String(), "desktop session: no bus")

	release := make(chan struct{})
	w.entry.Timeout.Duration = 200 * time.Millisecond
	w.system.popUp = func(string, string) error { <-release; return nil }
	for range 2 {
		w.now = w.now.Add(time.Hour)
		assert.Contains(t, w.notify().Error.String(), "no whole answer")
	}
	close(release)

	var shown []string
	w.system.popUp = func(title, body string) error { shown = []string{title, body}; return nil }
	w.now, w.entry.Timeout.Duration = w.now.Add(time.Hour), 0
	require.Equal(t, 1, w.notify().Sent)
	for _, text := range shown {
		assertInert(t, text, 2*desktopBytes)
		assert.NotRegexp(t, `^-|[$"&\\]`, text)
	}
}

func TestInertLeavesCodeReadable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	for text, want := range map[string]string{
		"panic in main.apply at cart.go:41, app.log and main.py": "panic in main.apply at cart.go:41, app.log and main.py",
		"see bad.com or bad.example/x or mailto:bob":             "see bad[.]com or bad[.]example/x or mailto[:]bob",
	} {
		assert.Equal(t, want, inert(w.text(text)))
	}
}

func TestTestMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Ntfy)
	require.NoError(t, Test(t.Context(), w.entry, w.getenv, w.redactor))
	assert.Equal(t, "TEST: This notifier works. There is nothing to do.", w.take()[0].body)
	w.answers(status(403, ""))
	require.ErrorContains(t, Test(t.Context(), w.entry, w.getenv, w.redactor), "to ntfy: the server answered HTTP 403; check")
	w.env["URL"] = "sesame"
	assert.EqualError(t, Test(t.Context(), w.entry, w.getenv, w.redactor),
		"send a test message to ntfy: the value of URL must start with https:// or http:// and name a host")
}
