package detect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestAProviderErrorGetsItsOwnAdvice(t *testing.T) {
	const outage, overload, unpaid, limit = "status page", "is overloaded", "waiting will not help", "Wait for it to reset"
	pitch := strings.Repeat("Upgrade your plan to purchase more credits. ", 8)
	for _, c := range []struct {
		status              int
		text, remedy, reset string
	}{
		{529, `API Error: 529 {"type":"overloaded_error","message":"Overloaded"}`, overload, ""},
		{0, "Selected model is at capacity.", overload, ""},
		{429, "Server is temporarily limiting requests (not your usage limit)", overload, ""},
		{503, "upstream quota service unavailable", outage, ""},
		{0, "connection reset by peer after 3 tries", outage, ""},
		{402, "You have no quota", unpaid, ""},
		{400, "Your credit balance is too low", unpaid, ""},
		{429, `{"message":"You exceeded your current quota","code":"insufficient_quota"}`, unpaid, ""},
		{429, "slow down", limit, ""},
		{429, "Check your plan and billing details. " + pitch + "Please retry in 35.2s.", limit, "retry in 35.2s"},
		{0, "You've hit your usage limit. " + pitch + "Or try again at Jan 3rd, 2027 6:04 AM.", limit, "try again at Jan 3rd, 2027 6:04 AM"},
		{0, "You've hit your limit · resets 3pm (Europe/Paris)", limit, "resets 3pm (Europe/Paris)"},
		{429, "Rate limit exceeded. Please wait 3 hours", limit, "Please wait 3 hours"},
		{0, "Claude AI usage limit reached|1797850800", limit, "resets 2026-12-21 11:00 UTC"},
		{429, `{"message":"The usage limit has been reached","resets_in_seconds":7200}`, limit, "resets 2026-12-21 11:00 UTC"},
	} {
		found := scene{script: script{prompt, failure(c.status, c.text)}}.play(t).of(finding.SessionAPIFailure)
		require.Len(t, found, 1, c.text)
		assert.Contains(t, found[0].Remedy.String(), c.remedy, c.text)
		assert.Contains(t, found[0].Title.String(), c.reset, c.text)
	}
}
