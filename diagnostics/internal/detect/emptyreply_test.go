package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestEmptyReply(t *testing.T) {
	blank := script{event{Type: transcript.Reply, Text: " \n"}, turnEnd, turnEnd}
	check(t, finding.SessionEmptyReply, map[string]scene{
		"nothing at all": {script: script{prompt, answered, prompt, turnEnd}, want: 1},
		"blank, twice":   {script: script{prompt, blank, prompt, blank}, want: 2},

		"blank after work":     {script: script{prompt, called("a", "make", transcript.Succeeded, ""), blank}},
		"a reply since":        {script: script{prompt, blank, prompt, answered}},
		"the turn is not over": {script: script{prompt}},
		"an error":             {script: script{prompt, failure(500, "oops"), turnEnd}},
		"an abort":             {script: script{prompt, turnEnd, abort}},
		"only a compaction":    {script: script{prompt, event{Type: transcript.Compaction}, turnEnd}},
		"a notice":             {script: script{event{Type: transcript.Prompt, Origin: transcript.Notice}, blank}},
	})
}
