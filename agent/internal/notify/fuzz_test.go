package notify

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func FuzzRefusal(f *testing.F) {
	for _, retryAfter := range []string{"1.5", "NaN", "1e999", "Fri, 31 Dec 9999 23:59:59 GMT", "Mon, 02 Jan 2006 15:04:05 GMT"} {
		f.Add(retryAfter, "no "+hookPath+"\x1b[2J")
	}
	r, err := redact.New(redact.Options{})
	require.NoError(f, err)
	now, to := time.Now(), &url.URL{Path: hookPath}
	f.Fuzz(func(t *testing.T, retryAfter, said string) {
		failure := refused(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {retryAfter}}}, masked(said, to))
		message := outbox.Message{ID: "m"}
		box := outbox.Box{Pending: []outbox.Message{message}}
		settle(&box, message, failure, redacted(r, failure), now)
		require.Len(t, box.Pending, 1)
		require.WithinRange(t, box.NotBefore, now.Add(firstBackoff), now.Add(maxRetryAfter))
		require.LessOrEqual(t, len(box.Error.String()), maxErrorBytes)
		require.NotRegexp(t, `\p{Cc}`, box.Error.String())
		require.NotContains(t, failure.Error(), "open-sesame")
	})
}
