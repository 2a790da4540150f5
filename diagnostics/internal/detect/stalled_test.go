package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestStalled(t *testing.T) {
	building := script{prompt, reply, run("a", "make")}
	delegated := script{prompt, use("a", transcript.Delegate, "review"), in("child", prompt)}
	background := script{delegated, event{Type: transcript.ChildStart, ID: "child"}, result("a", transcript.Succeeded, ""), answered}
	slept := fold.Span{From: start.Add(10 * time.Minute), To: start.Add(50 * time.Minute)}
	check(t, finding.SessionStalled, map[string]scene{
		"a silent call":             {script: building, after: 30 * time.Minute, approvals: true, want: 1, title: "No activity since `make`", state: "stalled"},
		"approvals are not marked":  {script: building, after: time.Hour, want: 1, title: "may be waiting for you: `make`"},
		"no answer to a prompt":     {script: script{prompt}, after: time.Hour, want: 1, title: "has not answered"},
		"usage is no progress":      {script: script{building, time.Hour, event{Type: transcript.Usage}}, want: 1},
		"a day, process unknown":    {script: building, after: 25 * time.Hour, want: 1, info: true},
		"a day, process alive":      {script: building, after: 25 * time.Hour, life: probe.Alive, want: 1},
		"a silent background child": {script: background, after: time.Hour, want: 1},
		"one sleep, two witnesses":  {script: building, after: 75 * time.Minute, sleeps: []fold.Span{slept, slept}, want: 1},

		"a long build":                {script: building, after: 29 * time.Minute, state: "working"},
		"a finished turn":             {script: script{prompt, answered}, after: time.Hour, state: "idle"},
		"an abort":                    {script: script{building, abort}, after: time.Hour, state: "idle"},
		"a pending approval":          {script: script{building, event{Type: transcript.ApprovalAsked, ID: "p"}}, after: time.Hour, state: "waiting"},
		"a question":                  {script: script{prompt, use("a", transcript.Ask, "Which?")}, after: time.Hour, state: "waiting"},
		"a child's question":          {script: script{delegated, in("child", use("b", transcript.Ask, "Which?"))}, after: time.Hour, state: "waiting"},
		"a working child":             {script: script{delegated, time.Hour, in("child", reply)}, state: "working"},
		"a background child works on": {script: script{background, time.Hour, in("child", run("b", "make"))}, state: "working"},
		"a child that was left":       {script: script{delegated, result("a", transcript.Succeeded, ""), answered}, after: time.Hour, state: "idle"},
		"a child cut off by an abort": {script: script{background, abort}, after: time.Hour, state: "idle"},
		"the machine slept":           {script: building, after: time.Hour, sleeps: []fold.Span{slept}, state: "working"},
		"the host closed the turn":    {script: building, after: time.Hour, closed: start.Add(11 * time.Minute), state: "idle"},
		"the process is gone":         {script: building, after: time.Hour, life: probe.Gone, state: "died"},
	})
}

func TestAStallIsNoDoubtfulWaitWhereHooksFire(t *testing.T) {
	p := scene{script: script{prompt, reply, run("a", "make")}, after: time.Hour, life: probe.Alive}.play(t)
	p.Writer.TellsApprovals = true
	assert.Equal(t, "No activity since `make` started", stalled(p.Case).Title.String())
}
