package checkpoint

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	tr "github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// play feeds a builder as a fold would.
type play struct {
	builder *Builder
	env     fold.Env
	summary session.Summary
	steps   int
	child   bool
}

func newPlay(t *testing.T) *play {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	return &play{builder: New(r), env: fold.Env{Redactor: r}}
}

func (p *play) do(event tr.Event) *play {
	p.steps++
	event.Time = time.Unix(int64(p.steps), 0)
	step := &session.Step{Event: event, Env: &p.env}
	p.builder.Observe("s", !p.child, step, p.summary.Apply(step))
	return p
}

func (p *play) ask(text string) *play { return p.do(tr.Event{Type: tr.Prompt, Text: text}) }
func (p *play) say(text string) *play { return p.do(tr.Event{Type: tr.Reply, Text: text}) }
func (p *play) end(text string) *play { return p.say(text).do(tr.Event{Type: tr.TurnEnd}) }

func (p *play) start(class tr.Class, target string) *play {
	return p.do(tr.Event{Type: tr.CallStart, ID: fmt.Sprint(p.steps + 1), Tool: tr.Tool{Class: class, Target: target}})
}

func (p *play) call(class tr.Class, target string, outcome tr.Outcome, output string) *play {
	p.start(class, target)
	return p.do(tr.Event{Type: tr.CallEnd, ID: fmt.Sprint(p.steps), Outcome: outcome, Text: output})
}

func (p *play) note() *Checkpoint { return p.builder.Note(redact.Const("/src/shop"), p.summary.Open) }

func items(s Section) (all []string) {
	for _, item := range s.Items {
		all = append(all, item.String())
	}
	return all
}

func TestFinishedSession(t *testing.T) {
	p := newPlay(t).ask("hi").end("").ask("Fix the rounding in [cart.go](src/cart.go). Never store prices as floats in this code.")
	p.say("Let me look at the file instead of guessing what it does.").call(tr.Edit, "/src/shop/cart.go", tr.Succeeded, "")
	p.call(tr.Edit, "/src/shop/refused.go", tr.Refused, "").call(tr.Edit, "/src/shop/failed.go", tr.Failed, "")
	p.call(tr.Shell, "go test ./cart", tr.Failed, "--- FAIL: TestRound").call(tr.Shell, "cd /src/shop && go test ./...", tr.Succeeded, "ok")
	p.end("## Summary\n- I chose **integer cents** because floats drift.\n```go\nx := 1\n```\nShall I commit?")
	p.ask("yes, go ahead").call(tr.Shell, `git commit -m "Round"`, tr.Succeeded, "[main 1a2b3c4] Round in cents\n 1 file changed").end("Committed.")
	p.ask("Now the tax too").do(tr.Event{Type: tr.Plan, Tasks: []tr.Task{{Text: "Tax", Done: true}, {Text: "Docs"}}})
	p.call(tr.Edit, "cart.go", tr.Succeeded, "").call(tr.Shell, "make lint", tr.Failed, "linting\ncart.go:3:1: unused x\ndone")
	p.child = true
	p.call(tr.Edit, "/src/shop/tax.go", tr.Succeeded, "").call(tr.Shell, "false", tr.Failed, "").say("I chose to say nothing of any use here.")
	p.child = false
	n := p.end("Tax is in. I haven't tried refunds.\n\nNext steps:\n1. Update `README.md`").note()

	assert.Equal(t, []string{"First request: Fix the rounding in cart.go. Never store prices as floats in this code.", "Latest request: Now the tax too"}, items(n.Goal))
	assert.Equal(t, []string{
		"Reported: I chose integer cents because floats drift.", "Reported: Committed.", "Reported last: Tax is in. I haven't tried refunds.",
		"To-do items done: Tax", "Commit `1a2b3c4`: Round in cents", "Last test run: `go test ./...` passed. Files edited since: 2.",
	}, items(n.Completed))
	assert.Equal(t, []string{"`cart.go` (2 edits)", "`tax.go` (by a sub-agent)"}, items(n.Files))
	assert.Equal(t, []string{"User: Never store prices as floats in this code.", "Agent: I chose integer cents because floats drift."}, items(n.Decisions))
	assert.Equal(t, []string{"The last reply says: I haven't tried refunds.", "`make lint` failed on its last run: `cart.go:3:1: unused x`"}, items(n.Issues))
	assert.Equal(t, []string{"The last reply proposed or asked: Next steps: Update `README.md`", "To do: Docs"}, items(n.NextSteps))
}

func TestUnfinishedTurn(t *testing.T) {
	for want, script := range map[string]func(*play){
		"Answer the last request, which got no reply: Add refunds":               func(*play) {},
		"Finish the last request: Add refunds":                                   func(p *play) { p.start(tr.Shell, "make") },
		"The last turn has no recorded end, so see whether this is done: Add re": func(p *play) { p.say("Added.") },
		"It was stopped at `make`.":                                              func(p *play) { p.start(tr.Shell, "make").do(tr.Event{Type: tr.Abort}) },
		`"ok", in answer to: Use Stripe?`:                                        func(p *play) { p.end("Use Stripe?").ask("ok") },
		"Still to do at the last compaction: Pending tasks: Wire it up": func(p *play) {
			p.do(tr.Event{Type: tr.Compaction, Text: "1. Intent:\n  Refunds.\n7. Pending tasks:\n  - Wire it up"})
		},
	} {
		p := newPlay(t).ask("Add refunds")
		script(p)
		n := p.note()
		assert.Contains(t, strings.Join(items(n.NextSteps), "\n"), want)
		assert.Empty(t, n.Completed.Items, want)
	}
}

func TestAChoiceByNumberKeepsItsQuestion(t *testing.T) {
	n := newPlay(t).ask("Add refunds").end("Which one?\n1. Stripe\n2. Adyen").ask("2").note()
	assert.Equal(t, `Latest request: "2", in answer to: Which one? Stripe; Adyen`, items(n.Goal)[1])
}

func TestLookAlikesAreLeftOut(t *testing.T) {
	p := newPlay(t).ask("Compare them").call(tr.Shell, "cd /tmp/x && git init && git commit -m init", tr.Succeeded, "[main (root-commit) 1a2b3c4] init")
	n := p.say("It returns zero instead of one for an empty cart.\n## Trade-offs\n| Way | Cost | Speed | Risk | Size | Age |").start(tr.Read, "a").note()
	assert.Empty(t, n.Completed.Items)
	assert.Empty(t, n.Decisions.Items)
}

func TestPipeDoesNotHideAFailedTest(t *testing.T) {
	n := newPlay(t).call(tr.Shell, "pnpm -s test | tail", tr.Succeeded, "3 passed, 1 failed").note()
	assert.Equal(t, []string{"Last test run: `pnpm -s test | tail` failed."}, items(n.Completed))
	assert.Len(t, n.Issues.Items, 1)
}

func TestLongSessionIsBoundedCountedAndRedacted(t *testing.T) {
	const turns = 120
	p, token := newPlay(t), "ghp_"+strings.Repeat("a1B2c3", 6)
	for i := range turns {
		text := fmt.Sprintf("We decided on a%d b%d c%d d%d with %s. %s", i, i, i, i, token, strings.Repeat("And so forth. ", 120))
		p.ask(text).call(tr.Edit, fmt.Sprint("f", i), tr.Succeeded, "").call(tr.Shell, fmt.Sprint("run ", token, " ", i), tr.Failed, text).end(text)
	}
	n := p.note()
	for _, section := range []Section{n.Goal, n.Completed, n.Files, n.Issues} {
		assert.Equal(t, turns, len(section.Items)+section.LeftOut)
	}
	assert.Len(t, n.Decisions.Items, maxDecisions)
	assert.Less(t, len(fmt.Sprint(n)), 12000)
	assert.NotContains(t, fmt.Sprint(n), token[:12])
}
