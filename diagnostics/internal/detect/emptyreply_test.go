package detect

import (
	"testing"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestEmptyReply(t *testing.T) {
	blank := script{event{Type: transcript.Reply, Text: " \n"}, turnEnd, turnEnd}
	thinks, read := event{Type: transcript.Reply, Thought: true}, called("a", "cat a", transcript.Succeeded, "")
	urged := event{Type: transcript.Prompt, Origin: transcript.Automatic}
	unsure := event{Type: transcript.TurnEnd, More: true}
	check(t, finding.SessionEmptyReply, map[string]scene{
		"nothing at all":              {script: script{prompt, answered, prompt, turnEnd}, want: 1},
		"text that never came":        {script: script{prompt, thinks, unsure}, after: textAfterThought, want: 1},
		"an end that is sure":         {script: script{prompt, thinks, unsure, turnEnd}, want: 1},
		"blank, twice":                {script: script{prompt, blank, prompt, blank}, want: 2},
		"thinking after work":         {script: script{prompt, says("Let me look."), read, thinks, turnEnd}, want: 1},
		"thinking, though urged":      {script: script{prompt, read, thinks, turnEnd, urged, thinks, turnEnd}, want: 1},
		"thinking after a to-do list": {script: script{prompt, noted("a", "plan"), thinks, turnEnd}, want: 1},

		"text that is on its way":  {script: script{prompt, thinks, unsure}, after: 20 * time.Second},
		"thinking before the work": {script: script{prompt, thinks, read, blank}},
		"an answer when urged":     {script: script{prompt, read, thinks, turnEnd, urged, answered}},
		"an answer, then a tick":   {script: script{prompt, read, reply, noted("b", "done"), thinks, turnEnd}},
		"waiting for a sub-agent":  {script: script{prompt, read, event{Type: transcript.ChildStart, ID: "c"}, thinks, turnEnd}},
		"waiting for a timer":      {script: script{prompt, use("a", transcript.Poll, ""), result("a", transcript.Succeeded, ""), thinks, turnEnd}},
		"news that needs no word":  {script: script{prompt, answered, event{Type: transcript.Prompt, Origin: transcript.Notice}, read, thinks, turnEnd}},
		"blank after work":         {script: script{prompt, called("a", "make", transcript.Succeeded, ""), blank}},
		"a reply since":            {script: script{prompt, blank, prompt, answered}},
		"the turn is not over":     {script: script{prompt}},
		"an error":                 {script: script{prompt, failure(500, "oops"), turnEnd}},
		"an abort":                 {script: script{prompt, turnEnd, abort}},
		"only a compaction":        {script: script{prompt, event{Type: transcript.Compaction}, turnEnd}},
		"a notice":                 {script: script{event{Type: transcript.Prompt, Origin: transcript.Notice}, blank}},
	})
}
