package detect

import (
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestDamaged(t *testing.T) {
	const record = `{"Text":"a","timestamp":1}`
	separator := "{\"Text\":\"a\u2028b\"}"
	check(t, finding.TranscriptDamaged, map[string]scene{
		"zero bytes":      {script: script{prompt, "\x00\x00\x00", answered}, want: 1, title: "zero bytes"},
		"joined":          {script: script{record + record}, want: 1, title: "two records"},
		"torn":            {script: script{record[:9] + record}, want: 1, title: "torn"},
		"several lines":   {script: script{record[:9], "b", "c", prompt, record[:9]}, want: 2, title: "no whole record"},
		"a raw separator": {script: script{separator}, approvals: true, want: 1, title: "U+2028"},

		"a separator that the agent takes": {script: script{separator}},
		"escaped forms":                    {script: script{`{"Text":"\u0000\u2028"}`, ""}, approvals: true},
	})
}
