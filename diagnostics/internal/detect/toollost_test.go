package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestToolLost(t *testing.T) {
	open, done := script{prompt, reply, run("a", "make")}, result("a", transcript.Succeeded, "ok")
	madeUp, steering := result("a", transcript.Interrupted, "interrupted"), event{Type: transcript.Prompt, Origin: transcript.Steering}
	check(t, finding.SessionToolLost, map[string]scene{
		"a resume, then a prompt":      {script: script{open, resume, prompt, answered}, want: 1, title: "`make` never came; a resume"},
		"a resume, then silence":       {script: script{open, resume}, after: time.Hour, want: 1, title: "a resume"},
		"a made-up result":             {script: script{open, madeUp, prompt, answered}, want: 1, title: "a resume"},
		"a shutdown":                   {script: script{open, shutdown}, want: 1, title: "a shutdown"},
		"a new turn":                   {script: script{open, prompt, answered}, want: 1, title: "a new turn"},
		"every sign of one loss":       {script: script{open, shutdown, resume, madeUp, prompt, answered, shutdown}, want: 1},
		"an abort in the next session": {script: script{open, shutdown, resume, prompt, abort}, want: 1},
		"two calls":                    {script: script{open, run("b", "make test"), shutdown}, want: 2},

		"it survives a resume":        {script: script{open, resume, done, answered, prompt}},
		"it may yet survive a resume": {script: script{open, resume}, after: 10 * time.Minute},
		"the result comes late":       {script: script{open, resume, madeUp, prompt, answered, done}},
		"the result came first":       {script: script{prompt, done, run("a", "make"), shutdown}},
		"an abort":                    {script: script{open, abort, prompt, shutdown}},
		"an abort after the shutdown": {script: script{open, shutdown, abort}},
		"the model went on":           {script: script{open, answered, prompt, shutdown}},
		"a prompt typed meanwhile":    {script: script{open, steering}},
		"an unanswered question":      {script: script{prompt, use("a", transcript.Ask, "Which?"), shutdown}},
		"a masked id":                 {script: script{prompt, run("REDACTED", "make"), shutdown}},
		"its result was damaged":      {script: script{open, `{"Type":6,"ID":"a`, shutdown}},
	})
}

func TestToolLostShowsTheTimeline(t *testing.T) {
	f := scene{script: script{prompt, run("a", "make"), resume, shutdown}}.play(t).of(finding.SessionToolLost)[0]
	var timeline []string
	for _, evidence := range f.Evidence {
		timeline = append(timeline, evidence.Time.Format("15:04:05 ")+evidence.Text.String())
	}
	assert.Equal(t, []string{"09:00:02 call started: make", "09:00:03 session resumed", "09:00:04 session shut down"}, timeline)
}

func TestResumesThatMetAnOpenCall(t *testing.T) {
	open := script{prompt, run("a", "make"), run("b", "make test")}
	madeUp := script{result("a", transcript.Interrupted, ""), result("b", transcript.Interrupted, "")}
	done := script{result("a", transcript.Succeeded, ""), result("b", transcript.Succeeded, "")}
	for name, c := range map[string]struct {
		script script
		want   finding.Resumes
	}{
		"no call was open":    {script{prompt, answered, resume}, finding.Resumes{}},
		"both survived":       {script{open, resume, resume, done}, finding.Resumes{MetOpenCall: 1, Calls: 2, Lost: 0}},
		"both were lost":      {script{open, resume, madeUp, prompt}, finding.Resumes{MetOpenCall: 1, Calls: 2, Lost: 2}},
		"the resume is tacit": {script{open, madeUp, prompt}, finding.Resumes{MetOpenCall: 1, Calls: 2, Lost: 2}},
		"they came late":      {script{open, resume, madeUp, prompt, done}, finding.Resumes{MetOpenCall: 1, Calls: 2, Lost: 0}},
		"lost before it":      {script{open, shutdown, resume, madeUp, prompt}, finding.Resumes{}},
	} {
		p := scene{script: c.script}.play(t)
		assert.Equal(t, c.want, p.Resumes(p.Root), name)
	}
}
