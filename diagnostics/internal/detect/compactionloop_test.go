package detect

import (
	"testing"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestCompactionLoop(t *testing.T) {
	every := func(n int, pause time.Duration, origin transcript.Origin, outcome transcript.Outcome) script {
		return repeat(n, func(string) script {
			return script{pause, event{Type: transcript.Compaction, Origin: origin, Outcome: outcome}, reply}
		})
	}
	auto, works, fails := transcript.Automatic, transcript.Succeeded, transcript.Failed
	check(t, finding.SessionCompactionLoop, map[string]scene{
		"three in ten minutes": {script: script{every(3, 4*time.Minute, auto, works), answered}, want: 1, title: "3 times in 8 minutes"},
		"five in thirty":       {script: every(5, 7*time.Minute, auto, works), want: 1, title: "5 times"},
		"three failures":       {script: every(3, time.Hour, auto, fails), want: 1, title: "failed 3 times"},

		"four in thirty":          {script: every(4, 7*time.Minute, auto, works)},
		"a long session":          {script: every(9, 14*time.Minute, auto, works)},
		"by hand":                 {script: every(5, time.Minute, transcript.Person, works)},
		"a success since":         {script: script{every(3, time.Hour, auto, fails), every(1, time.Hour, auto, works)}},
		"it has worked on calmly": {script: script{every(3, time.Minute, auto, works), time.Hour, reply}},
	})
}
