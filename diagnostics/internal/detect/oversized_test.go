package detect

import (
	"strings"
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestOversized(t *testing.T) {
	line := func(megabytes int) string {
		return `{"type":"progress","x":"` + strings.Repeat("a", megabytes*megabyte) + `"}`
	}
	check(t, finding.TranscriptOversized, map[string]scene{
		"a long line": {script: script{prompt, line(10)}, want: 1, title: "10 MB, mostly `progress` records"},
		"a long file": {script: script{prompt}, offset: oversizedFile, want: 1, title: "transcript is 100 MB"},

		"a screenshot": {script: script{prompt, line(2)}},
	})
}
