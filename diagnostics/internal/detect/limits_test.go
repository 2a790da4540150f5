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
		{429, `{"message":"slow down","retryDelay":"35s"}`, limit, "retry in 35s"},
	} {
		found := scene{script: script{prompt, failure(c.status, c.text)}}.play(t).of(finding.SessionAPIFailure)
		require.Len(t, found, 1, c.text)
		assert.Contains(t, found[0].Remedy.String(), c.remedy, c.text)
		assert.Contains(t, found[0].Title.String(), c.reset, c.text)
	}
}
