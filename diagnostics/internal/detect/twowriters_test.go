package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestTwoWriters(t *testing.T) {
	open, done := script{prompt, run("a", "make")}, result("a", transcript.Succeeded, "ok")
	madeUp, sign := result("a", transcript.Interrupted, ""), event{Type: transcript.SecondWriter, Text: "two branches"}
	check(t, finding.SessionTwoWriters, map[string]scene{
		"a made-up result, then the real one": {script: script{open, resume, madeUp, prompt, answered, done}, want: 1},
		"the reader's signs count once":       {script: script{prompt, sign, sign}, want: 1},

		"a resume after a kill":  {script: script{open, resume, madeUp, prompt, answered}},
		"a second client":        {script: script{open, resume, done}},
		"a record written twice": {script: script{open, done, done}},
	})
}
