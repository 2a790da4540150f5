package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestRunaway(t *testing.T) {
	auto := event{Type: transcript.Prompt, Origin: transcript.Automatic}
	idle := func(n int) script { return repeat(n, func(string) script { return script{auto, answered} }) }
	quota := repeat(5, func(string) script { return script{auto, failure(402, "quota")} })
	check(t, finding.SessionRunaway, map[string]scene{
		"five with no work": {script: idle(5), want: 1, title: "5 automatic prompts"},
		"five refused":      {script: quota, want: 1},

		"the fifth is unanswered": {script: script{idle(4), auto}},
		"each brings work": {script: repeat(8, func(id string) script {
			return script{auto, called(id, "make "+id, transcript.Succeeded, ""), answered}
		})},
		"a person stepped in": {script: script{idle(9), prompt, answered}},
	})
	assert.Empty(t, scene{script: quota}.play(t).of(finding.SessionAPIFailure), "runaway is the more specific")
}
