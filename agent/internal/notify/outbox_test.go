package notify

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestARetryIsTheSameMessageAndBacksOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.answers(status(500, ""))
	w.raise("disk full", finding.Warning)
	result := w.notify()
	assert.Equal(t, "the server answered HTTP 500", result.Error.String())
	assert.Equal(t, 1, result.Waiting)
	first := w.take()[0]
	for _, wait := range []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute} {
		assert.Empty(t, w.after(wait-time.Second))
		w.oneAfter(time.Second)
	}
	w.answers(nil)
	w.raise("queue lost", finding.Warning)
	w.now = w.now.Add(time.Hour)
	result = w.notify()
	got := w.take()
	require.Len(t, got, 2)
	assert.Equal(t, first.body, got[0].body)
	assert.Equal(t, first.Header.Get("Webhook-Id"), got[0].Header.Get("Webhook-Id"))
	assert.NotEqual(t, first.Header.Get("Webhook-Id"), got[1].Header.Get("Webhook-Id"))
	assert.Contains(t, got[1].body, "queue lost")
	assert.Empty(t, result.Error.String())
	assert.Equal(t, []int{2, 0}, []int{result.Sent, result.Waiting})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	for header, wait := range map[string]time.Duration{
		"7200": 2 * time.Hour, "90.5": 90500 * time.Millisecond, "1e300": maxRetryAfter, "NaN": firstBackoff, "-5": firstBackoff,
		time.Now().Add(3 * time.Hour).UTC().Format(http.TimeFormat): 3 * time.Hour,
	} {
		w := newWorld(t, config.Webhook)
		w.answers(status(429, header))
		w.raise("disk full", finding.Warning)
		w.oneAfter(0)
		assert.Empty(t, w.after(wait*9/10), header)
		assert.Len(t, w.after(wait/10), 1, header)
	}
}

func TestWhatIsGivenUpIsCounted(t *testing.T) {
	t.Parallel()
	for code, wait := range map[int]time.Duration{503: maxAge, 400: time.Hour} {
		w := newWorld(t, config.Webhook)
		w.answers(status(code, ""))
		w.raise("disk full", finding.Warning)
		w.oneAfter(0)
		w.answers(nil)
		assert.Empty(t, w.after(wait))
		assert.Equal(t, 1, w.notify().Dropped)
		w.raise("queue lost", finding.Warning)
		assert.Contains(t, w.oneAfter(0).Text, "Earlier items that could not be delivered: 1.")
		assert.Zero(t, w.notify().Dropped)
	}
}

func TestAMissingVariableIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	key := w.env["KEY"]
	w.raise("disk full", finding.Warning)
	for value, want := range map[string]string{"": "variable KEY is not set", "short": "KEY must be 24 or more bytes"} {
		w.env["KEY"] = value
		assert.Contains(t, w.notify().Error.String(), want)
	}
	w.env["KEY"] = key
	assert.Contains(t, w.oneAfter(time.Minute).Subject, "disk full")
}

func TestNoOtherProcessSendsWhileOneDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.raise("disk full", finding.Warning)
	w.answers(func(http.ResponseWriter, *http.Request) {
		w.answers(nil)
		other := w.notify() // it can write to the ledger, so the sender holds no transaction
		assert.Equal(t, []int{0, 1}, []int{other.Sent, other.Waiting})
		assert.Empty(t, other.Error.String())
	})
	assert.Equal(t, 1, w.notify().Sent)
	assert.Len(t, w.take(), 1)
}

func TestTheClaimOfADeadProcessEnds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.raise("disk full", finding.Warning)
	w.entry.QuietHours, w.entry.Timezone = "11:00-13:00", "UTC"
	assert.Empty(t, w.after(0))
	w.entry.QuietHours = ""
	w.with(func(st *state.State) {
		_, err := outbox.In(st.Ledger).Change(t.Context(), w.entry.Label(), w.now, func(b *outbox.Box) { claim(b, "", w.now, time.Second) })
		require.NoError(t, err)
	})
	assert.Empty(t, w.after(claimSlack))
	w.oneAfter(time.Second)
}

func TestABadServerCostsABoundedTime(t *testing.T) {
	endless := func(code int, chunk string, pause time.Duration) http.HandlerFunc {
		return func(out http.ResponseWriter, r *http.Request) {
			for out.WriteHeader(code); r.Context().Err() == nil; time.Sleep(pause) {
				fmt.Fprint(out, chunk)
				_ = http.NewResponseController(out).Flush()
			}
		}
	}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		want   string
	}{
		"hangs":        {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "no whole answer within 500ms"},
		"drips":        {endless(500, "x", 20*time.Millisecond), "HTTP 500"},
		"never ends":   {endless(500, strings.Repeat("word ", 1000), 0), "HTTP 500"},
		"ok, and more": {endless(200, strings.Repeat("word ", 1000), 0), "^$"},
		"redirects": {func(out http.ResponseWriter, r *http.Request) {
			http.Redirect(out, r, "/other", http.StatusTemporaryRedirect)
		}, "redirect is not followed"},
		"echoes":   {func(out http.ResponseWriter, r *http.Request) { http.Error(out, "no "+r.URL.Path+"\x1b[2J", 404) }, "still valid. It said: no /hooks/…$"},
		"hangs up": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, config.Webhook)
			w.entry.Timeout.Duration = 500 * time.Millisecond
			w.answers(c.answer)
			w.raise("disk full", finding.Warning)
			start := time.Now()
			words := w.notify().Error.String()
			assert.Less(t, time.Since(start), 5*time.Second)
			assert.Regexp(t, c.want, words)
			assert.NotContains(t, words, "sesame")
			assert.LessOrEqual(t, len(words), maxErrorBytes)
			assert.Len(t, w.take(), 1)
		})
	}
}
