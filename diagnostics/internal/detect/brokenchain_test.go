package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestBrokenChain(t *testing.T) {
	broken, mended := event{Type: transcript.ChainBroken, ID: "p", Count: 46}, event{Type: transcript.ChainBroken, ID: "p"}
	check(t, finding.TranscriptBrokenChain, map[string]scene{
		"a missing parent": {script: script{prompt, broken, answered}, want: 1, title: "cuts earlier history off"},

		"the parent came later": {script: script{prompt, broken, mended}},
		"read from the middle":  {script: script{prompt, broken}, partial: true},
	})
}
