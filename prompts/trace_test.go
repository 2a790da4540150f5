package prompts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestATraceIsSentOnlyIfItSaysMoreThanTheEvidence(t *testing.T) {
	r := redactor(t)
	own := func(function string) finding.Frame {
		return finding.Frame{Location: finding.Location{Function: r.Text(function)}, InApp: true}
	}
	s := subject(r, "KeyError\n  at total")
	s.Findings[0].Trace = &finding.Trace{Causes: []finding.Cause{{Role: finding.Root, Type: redact.Const("KeyError"), Frames: []finding.Frame{own("total")}}}}
	assert.NotContains(t, mustExplain(t, s, Style{Budget: 2000}).User.String(), "Its trace")

	root := &s.Findings[0].Trace.Causes[0]
	root.Frames = append(root.Frames, finding.Frame{}, own("checkout"))
	assert.Contains(t, mustExplain(t, s, Style{Budget: 2000}).User.String(), "frames left out: 1\n  * checkout")
}
