package model

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func FuzzRejection(f *testing.F) {
	for _, body := range []string{
		`{"error":{"code":401,"message":"bad ` + key + `"}}`, `[{"error":{"details":[{"retryDelay":"31s"}]}}]`,
		`{"choices":[{"error":{"metadata":{"raw":"\u001b[2J"}}}]}`, "<html>",
	} {
		f.Add(uint8(229), body, "1.5", "")
		f.Add(uint8(0), body, "Fri, 31 Dec 9999 23:59:59 GMT", "Mon, 02 Jan 2006 15:04:05 GMT")
	}
	redactor, err := redact.New(redact.Options{})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, status uint8, body, retryAfter, date string) {
		response := &http.Response{StatusCode: http.StatusOK + int(status), Header: http.Header{"Retry-After": {retryAfter}, "Date": {date}}}
		failure := New(config.Model{Name: "m"}, key, redactor).diagnose(rejected(response, []byte(body)), prompt)
		require.GreaterOrEqual(t, failure.RetryAfter, time.Duration(0))
		require.LessOrEqual(t, failure.RetryAfter, httpclient.MaxRetryAfter)
		require.Less(t, len(failure.Error()), 2*maxQuotedBytes)
		require.NotContains(t, failure.Error(), key)
		require.NotRegexp(t, `\p{Cc}`, failure.Error())
	})
}

func FuzzUnwrap(f *testing.F) {
	for _, reply := range []string{own, "<think>" + planted + "</think>" + fence + own + fence, "The log says " + planted, own + planted} {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		answer, copied := unwrap(reply, baited)
		require.Contains(t, reply, answer)
		require.True(t, answer == reply || json.Valid([]byte(answer)))
		require.True(t, copied || answer != planted, "the evidence's own object is taken for the answer")
	})
}
