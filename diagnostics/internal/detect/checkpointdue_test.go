package detect

import (
	"testing"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestCheckpointDue(t *testing.T) {
	filled := func(percent int64) script {
		return script{prompt, event{Type: transcript.Usage, Load: transcript.Load{Context: percent, Limit: 100}}, reply}
	}
	calls := func(n int, outcome transcript.Outcome) script {
		return repeat(n, func(id string) script { return script{use(id, transcript.Edit, id), result(id, outcome, id)} })
	}
	long := script{prompt, calls(longCalls, transcript.Succeeded)}
	check(t, finding.SessionCheckpointDue, map[string]scene{
		"nearly full":        {script: filled(88), want: 1, info: true, title: "88% full"},
		"degraded":           {script: script{prompt, calls(16, transcript.Failed)}, want: 1, info: true, title: "16 of its last 16 calls failed"},
		"long and just done": {script: script{long, answered}, want: 1, info: true, title: "just finished"},

		"room to spare":     {script: filled(80)},
		"compacted since":   {script: script{filled(95), event{Type: transcript.Compaction}}},
		"long and mid-task": {script: long},
		"nobody uses it":    {script: script{filled(95), answered}, after: 2 * time.Hour},
		"it has shut down":  {script: script{filled(95), shutdown}},
		"a child is full":   {script: script{prompt, in("child", event{Type: transcript.Usage, Load: transcript.Load{Context: 99, Limit: 100}})}},
	})
}
