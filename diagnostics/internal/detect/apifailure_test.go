package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestAPIFailure(t *testing.T) {
	retries := func(n int) script {
		return script{prompt, repeat(n, func(string) script {
			return script{time.Minute, event{Type: transcript.Retry, Status: 529, Text: "Overloaded"}}
		})}
	}
	check(t, finding.SessionAPIFailure, map[string]scene{
		"the turn ended on it": {script: script{prompt, failure(429, "slow down"), shutdown}, want: 1, title: "429 slow down"},
		"a long retry":         {script: retries(11), after: time.Hour, want: 1, title: "Retrying"},

		"a reply followed":         {script: script{prompt, failure(500, "oops"), prompt, answered}},
		"a short retry":            {script: retries(5)},
		"a long retry that worked": {script: script{retries(11), answered}},
		"a retry that was stopped": {script: script{retries(11), abort}},
		"wedged says it better":    {script: refused(2, 400, "bad history")},
		"a closed child's error":   {script: script{prompt, in("child", prompt), in("child", failure(500, "oops")), answered}},
	})
	assert.Empty(t, scene{script: retries(11), after: time.Hour}.play(t).of(finding.SessionStalled), "the retries explain the silence")
}
