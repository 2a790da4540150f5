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

func TestALibrarysFramesAreShownWhereThereIsRoom(t *testing.T) {
	r := redactor(t)
	frame := func(function, file string, own bool) finding.Frame {
		return finding.Frame{Location: finding.Location{Function: r.Text(function), File: r.Text(file), Line: 1}, InApp: own}
	}
	s := subject(r, "TypeError\n  at encode (qs/utils.js:1)\n  at link (app.js:1)")
	f := &s.Findings[0]
	assert.Equal(t, f.Evidence[0].Text, FaultOf(*f))

	f.Trace = &finding.Trace{Causes: []finding.Cause{{Role: finding.Root, Type: redact.Const("TypeError"), Frames: []finding.Frame{
		frame("encode", "qs/utils.js", false), frame("stringify", "qs/stringify.js", false), frame("link", "app.js", true), frame("load", "node:loader", false),
	}}}}
	for _, text := range []redact.Text{FaultOf(*f), mustExplain(t, s, Style{Budget: 8000}).User} {
		assert.Contains(t, text.String(), "stringify at qs/stringify.js:1\n  * link")
		assert.NotContains(t, text.String(), "node:loader")
	}
	assert.NotContains(t, mustExplain(t, s, Style{Budget: 2000}).User.String(), "stringify")
}
