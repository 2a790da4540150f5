package detect

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestRunaway(t *testing.T) {
	auto := event{Type: transcript.Prompt, Origin: transcript.Automatic}
	idle := func(n int) script { return repeat(n, func(string) script { return script{auto, answered} }) }
	quota := repeat(5, func(string) script { return script{auto, failure(402, "quota")} })
	check(t, finding.SessionRunaway, map[string]scene{
		"five with no work": {script: idle(5), want: 1, title: "5 automatic prompts"},
		"five refused":      {script: quota, want: 1},

		"the fifth is unanswered": {script: script{idle(4), auto}},
		"each brings work": {script: repeat(8, func(id string) script {
			return script{auto, called(id, "make "+id, transcript.Succeeded, ""), answered}
		})},
		"a person stepped in": {script: script{idle(9), prompt, answered}},
	})
	assert.Empty(t, scene{script: quota}.play(t).of(finding.SessionAPIFailure), "runaway is the more specific")
}

func TestRunawayByPace(t *testing.T) {
	again := func(pause time.Duration, origin transcript.Origin, asked, said string) script {
		return repeat(8, func(id string) script {
			number := strings.NewReplacer("#", id, "@", strings.Repeat("a", int(id[0]-'0')))
			return script{pause, event{Type: transcript.Prompt, Origin: origin, Text: number.Replace(asked)}, says(number.Replace(said)), turnEnd}
		})
	}
	check(t, finding.SessionRunaway, map[string]scene{
		"a plugin":               {script: again(2*time.Second, transcript.Person, "Round #: go on", "Done #"), want: 1, title: "7 automatic prompts"},
		"a patient plugin":       {script: again(15*time.Second, transcript.Person, "Go on", "Done"), want: 1},
		"boilerplate with an id": {script: again(40*time.Second, transcript.Person, strings.Repeat("Keep going. ", 9)+"Run 7f#c", "Idle @"), want: 1},
		"two prompts in turn": {script: repeat(5, func(string) script {
			return script{prompt, answered, event{Type: transcript.Prompt, Text: "Now review it"}, answered}
		}), want: 1},
		"the same news over": {script: again(0, transcript.Notice, "Go on", "Done"), want: 1},

		"a person who reads":       {script: again(15*time.Second, transcript.Person, "Another name", "Name #")},
		"a person who agrees":      {script: again(2*time.Second, transcript.Person, "yes", "Delete @?")},
		"questions about numbers":  {script: again(0, transcript.Person, "Is # prime?", "No")},
		"a person who checks":      {script: again(time.Minute, transcript.Person, "Any news?", "None")},
		"a script of questions":    {script: again(0, transcript.Person, "Is @ a word?", "No")},
		"news of different tasks":  {script: again(0, transcript.Notice, "Task # has ended", "Noted")},
		"a person who tries again": {script: repeat(8, func(string) script { return script{prompt, failure(500, "oops")} })},
		"history copied in one go": {script: repeat(8, func(string) script { return script{prompt, -time.Second, reply, -time.Second, turnEnd, -time.Second} })},
		"a plugin that brings work": {script: repeat(8, func(id string) script {
			return script{prompt, called(id, "make "+id, transcript.Succeeded, ""), answered}
		})},
	})
}

// spelt turns a number's digits into letters, so that texts differ by more than a number.
func spelt(number string) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, number)
}

func TestRunawayWithinOnePrompt(t *testing.T) {
	answers := func(n int, each func(id string) script) script { return script{prompt, repeat(n, each)} }
	request := event{Type: transcript.Request}
	empty := func(string) script { return script{says("")} }
	numbered := func(id string) script { return script{says("Still waiting, try " + id)} }
	different := func(id string) script { return script{says("Part " + spelt(id))} }
	listing := func(id string) script { return script{says(""), noted(id, id)} }
	check(t, finding.SessionRunaway, map[string]scene{
		"empty answers":                 {script: answers(5, empty), want: 1, title: "5 answers in a row"},
		"requests that leave no answer": {script: answers(6, func(string) script { return script{request} }), want: 1},
		"equal answers":                 {script: answers(6, func(string) script { return answered }), want: 1},
		"answers without end":           {script: answers(15, different), want: 1},
		"answers that only count":       {script: answers(6, numbered), want: 1},
		"to-do lists, no work":          {script: answers(40, listing), want: 1},
		"in a running sub-agent":        {script: script{prompt, run("a", "explore"), repeat(5, func(string) script { return script{in("child", says(""))} })}, want: 1},

		"requests that fail":     {script: answers(9, func(string) script { return script{request, event{Type: transcript.Retry}} })},
		"a few tries":            {script: answers(4, empty)},
		"an answer at last":      {script: script{answers(9, empty), answered}},
		"a person stepped in":    {script: script{answers(9, empty), prompt}},
		"a continued answer":     {script: answers(8, different)},
		"one answer in pieces":   {script: answers(9, func(string) script { return script{event{Type: transcript.Reply, More: true}} })},
		"a to-do list that ends": {script: script{answers(45, listing), answered}},
		"a long to-do list":      {script: answers(20, listing)},
		"answers that are calls": {script: answers(9, func(id string) script { return script{says(""), called(id, "make "+id, transcript.Succeeded, "")} })},
	})
}
