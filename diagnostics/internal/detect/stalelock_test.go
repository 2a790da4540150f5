package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

func TestStaleLock(t *testing.T) {
	check(t, finding.TranscriptStaleLock, map[string]scene{
		"its process is gone": {script: script{prompt, answered}, life: probe.Gone, want: 1, info: true},

		"its process is alive": {script: script{prompt, answered}, life: probe.Alive, after: 9 * day},
		"work was open":        {script: script{prompt}, life: probe.Gone},
	})
}
