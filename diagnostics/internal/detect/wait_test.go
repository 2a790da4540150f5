package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestWait(t *testing.T) {
	asked := script{prompt, says("It works. Shall I push?"), turnEnd}
	ask := func(tool, question string) event {
		return event{Type: transcript.CallStart, ID: "q", Tool: transcript.Tool{Name: tool, Class: transcript.Ask, Target: question}}
	}
	hook := func(after time.Duration) func(*Case) {
		return func(c *Case) {
			c.Writer.Wait = finding.Wait{Kind: finding.Approval, Since: start.Add(after), Text: redact.Const("rm -r build")}
		}
	}
	for name, c := range map[string]struct {
		script script
		world  func(*Case)
		kind   finding.WaitKind
		text   string
		// since is in seconds from the start.
		since time.Duration
	}{
		"a recorded approval": {
			script: script{prompt, run("1", "ls"), run("2", "git push"), run("3", "pwd"), event{Type: transcript.ApprovalAsked, ID: "r", Call: "2"}},
			kind:   finding.Approval, text: "git push", since: 5,
		},
		"a process that says so": {
			script: script{prompt, use("0", transcript.Read, "a.go"), run("1", "make"), run("2", "ls")}, world: func(c *Case) { c.Writer.Waiting = true },
			kind: finding.Approval, text: "make", since: 4,
		},
		"a hook's word":            {script: script{prompt}, world: hook(3 * time.Second), kind: finding.Approval, text: "rm -r build", since: 3},
		"a question tool":          {script: script{prompt, ask("ask_user", "Which port?")}, kind: finding.Question, text: "Which port?", since: 2},
		"a plan":                   {script: script{prompt, ask("ExitPlanMode", "")}, kind: finding.Approval, text: "its plan", since: 2},
		"a closing question":       {script: script{asked, time.Minute, turnEnd}, kind: finding.Question, text: "Shall I push?", since: 2},
		"a list ticked afterwards": {script: script{asked, noted("1", "done"), turnEnd}, kind: finding.Question, text: "Shall I push?", since: 2},
		"a finished turn":          {script: script{prompt, answered}, kind: finding.Finished, since: 2},

		"an answered question":   {script: script{asked, prompt}},
		"a question on the way":  {script: script{asked, run("1", "make")}},
		"a stopped turn":         {script: script{prompt, says("Shall I?"), abort}},
		"a failed turn":          {script: script{asked, prompt, failure(500, "oops")}},
		"a closed session":       {script: script{asked, shutdown}},
		"a process that is gone": {script: asked, world: func(c *Case) { c.Writer.Life = probe.Gone }},
		"a lock that is gone":    {script: asked, world: func(c *Case) { c.Released = true }},
		"no sign of a process":   {script: asked, world: func(c *Case) { c.Writer.Life = probe.Unknown }},
		"a headless run":         {script: script{event{Type: transcript.Meta, Info: transcript.Info{Driver: transcript.Headless}}, asked}},
		"a sub-agent's question": {script: script{prompt, run("1", "task"), in("c", prompt), in("c", says("Shall I?")), in("c", turnEnd)}},
		"an orphan's question":   {script: script{event{Type: transcript.Meta, Info: transcript.Info{Parent: "p"}}, asked}},
	} {
		p := scene{script: c.script, life: probe.Alive}.play(t)
		if c.world != nil {
			c.world(p.Case)
		}
		want := finding.Wait{}
		if c.kind != "" {
			want = finding.Wait{Kind: c.kind, Since: start.Add(c.since * time.Second), Text: p.Redactor.Text(c.text)}
		}
		assert.Equal(t, want, p.Wait(p.Root), name)
	}
}
