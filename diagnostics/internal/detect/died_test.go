package detect

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestDied(t *testing.T) {
	building := script{prompt, run("a", "make")}
	check(t, finding.SessionDied, map[string]scene{
		"during a call":  {script: building, life: probe.Gone, want: 1, title: "during `make`"},
		"during a reply": {script: script{prompt}, life: probe.Gone, want: 1, title: "was answering"},

		"after the turn": {script: script{prompt, answered}, life: probe.Gone, state: "ended"},
		"after an abort": {script: script{building, abort}, life: probe.Gone},
		"no lock":        {script: building, state: "working"},
		"a live process": {script: building, life: probe.Alive, state: "working"},
	})
}

func TestResumeCommandIsSafeToPaste(t *testing.T) {
	for folder, command := range map[string]string{
		"/home/dev/src/shop":   "cd ~/src/shop && copilot --resume s1",
		"/srv/a b; rm -rf $X":  "cd '/srv/a b; rm -rf $X' && copilot --resume s1",
		"/home/dev/it's `x`":   "cd ~/'it'\\''s `x`' && copilot --resume s1",
		"/home/someone/shop":   "copilot --resume s1",
		"/srv/a\nrm -rf b":     "copilot --resume s1",
		"-rf":                  "copilot --resume s1",
		`C:\Projects\shop & x`: "copilot --resume s1",
	} {
		p := scene{script: script{event{Type: transcript.Meta, Info: transcript.Info{Folder: folder}}, prompt}, life: probe.Gone}.play(t)
		assert.Equal(t, command, p.of(finding.SessionDied)[0].Command.String())
	}
}
