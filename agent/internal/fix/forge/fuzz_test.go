package forge

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func FuzzCommand(f *testing.F) {
	for _, body := range []string{"/snagwatch approve 0123456789AB --unverified\r\nthanks", "/snagwatch reject 0123456789ab too broad", "> /snagwatch approve 0123456789ab"} {
		f.Add(body)
	}
	approval := regexp.MustCompile(`^/snagwatch approve [0-9a-fA-F]{12,64}( --unverified)?$`)
	f.Fuzz(func(t *testing.T, body string) {
		commands := parseCommands(body)
		line, _, _ := strings.Cut(body, "\n")
		if strings.TrimSpace(line) != "" {
			approves := len(commands) > 0 && commands[0].state == proposal.Approved
			require.Equal(t, strings.HasPrefix(body, "/") && approval.MatchString(strings.Join(strings.Fields(line), " ")), approves)
		}
		for _, cmd := range commands {
			require.NotEqual(t, cmd.state == "", cmd.refusal == "")
		}
	})
}

func FuzzPullBody(f *testing.F) {
	for _, words := range []string{"fixes #12 @octo https://h.com/issues/1", "\n<!-- snagwatch:proposals abc -->\n", "```\n| a | [b](c) &#64;\n</details>"} {
		f.Add(words)
	}
	want, _ := shape(pullBody([]proposal.Proposal{saying(redact.Const("a"), redact.Const("a"))}, maxBody))
	f.Fuzz(func(t *testing.T, raw string) {
		words := redactor.Text(raw)
		if words.OneLine().IsZero() || len(raw) > 1000 {
			return
		}
		fixes := []proposal.Proposal{saying(words, words)}
		body := pullBody(fixes, maxBody)
		got, _ := shape(body)
		require.Equal(t, want, got, body)
		require.Equal(t, []string{fixes[0].ID}, listedProposals(body))
		require.NotRegexp(t, live, withoutCode(body))
		require.NotRegexp(t, closing, body)
		require.NotRegexp(t, trailer, Inert(words))
	})
}

func FuzzRateLimit(f *testing.F) {
	f.Add("90", int64(0))
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", int64(1<<62))
	f.Add("", int64(1<<63-1))
	f.Fuzz(func(t *testing.T, retryAfter string, reset int64) {
		before := time.Now()
		wait := waitFor(http.Header{"Retry-After": {retryAfter}}, time.Unix(reset, 0))
		require.WithinRange(t, wait.Until, before, time.Now().Add(maxWait))
	})
}
