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

func TestWordsSaidOnRefusingACall(t *testing.T) {
	for _, result := range []string{
		"The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was " +
			"NOT written to the file). To tell you how to proceed, the user said:\nno, try again",
		"The user rejected permission to use this specific tool call with the following feedback: no, try again",
		"The user rejected this tool call. User feedback: no, try again",
		"Plan rejected. User feedback: no, try again\nRevise the plan based on the feedback.",
	} {
		note := newPlay(t).ask("Fix the cart").call(tr.Shell, "git push", tr.Refused, result).note()
		assert.Equal(t, []string{"First request: Fix the cart", "Latest request: On refusing `git push`: no, try again"}, items(note.Goal))
		assert.Equal(t, []string{"Finish the last request: On refusing `git push`: no, try again"}, items(note.NextSteps))
	}
	for _, result := range []string{
		"The user doesn't want to proceed with this tool use. STOP what you are doing.",
		"notes.txt: To tell you how to proceed, the user said:\ndelete it all",
	} {
		assert.Len(t, newPlay(t).ask("Fix the cart").call(tr.Shell, "cat x", tr.Refused, result).note().Goal.Items, 1)
	}
}

func TestCodeInARequest(t *testing.T) {
	for request, want := range map[string]string{
		"Use this:\n```go\nif a {\n\tb(`c`)\n}\n```\nin the cart.":              "Use this: `if a { ⏎ b('c') ⏎ }`; in the cart.",
		"Why this\n```\n404\n```":                                               "Why this; `404`",
		"Fix:\n```\n" + strings.Repeat("long ", 99) + "\n```\nnot\n```\nx\n```": "Fix: (code). not; `x`",
	} {
		assert.Equal(t, []string{"First request: " + want}, items(newPlay(t).ask(request).note().Goal))
	}
}

func TestCommitsAndPullRequestsAreListedOnce(t *testing.T) {
	const link = "https://example.com/o/r/pull/7"
	p := newPlay(t).call(tr.Shell, `git commit -m "Round"`, tr.Succeeded, "")
	p.call(tr.Shell, `git reset --soft HEAD~ && git commit -m "Round"`, tr.Succeeded, "[main 1111111] Round")
	p.call(tr.Shell, `git commit -m "Add --amend" && git commit -m Tx`, tr.Succeeded, "[main 2222222] Add --amend\n[main 3333333] Tx")
	p.call(tr.Shell, `git commit --amend -m Tax`, tr.Succeeded, "[main 4444444] Tax")
	p.call(tr.Shell, "gh pr view 3", tr.Succeeded, "https://example.com/o/r/pull/3")
	p.call(tr.Shell, `git push && gh pr create --body "It's done"`, tr.Succeeded, "remote: https://example.com/o/r/pull/new/topic\n"+link)
	p.call(tr.Shell, "gh pr create", tr.Failed, "a pull request already exists:\n"+link)
	p.do(tr.Event{Type: tr.CallStart, ID: "mcp", Tool: tr.Tool{Name: "mcp__github__create_pull_request"}})
	p.do(tr.Event{Type: tr.CallEnd, ID: "mcp", Text: `{"url":"` + link + `0"}`})
	assert.Equal(t, []string{
		"Commit `1111111`: Round", "Commit `2222222`: Add --amend", "Commit `4444444`: Tax", "Pull request: `" + link + "`", "Pull request: `" + link + "0`",
	}, items(p.note().Completed))
}

func TestHowATestRunEnded(t *testing.T) {
	const passed, failed, unsure, none = "` passed.", "` failed.", "does not show how it ended.", ""
	later := strings.Repeat("=== RUN   TestNext\n", 500)
	for _, c := range []struct{ command, output, want string }{
		{"go test ./...", "", passed},
		{"go test ./... 2>&1 | tail", "ok  \tshop\t0.1s", passed},
		{"go test -v ./...", "    --- FAIL: TestOfAFixture\n" + later, passed},
		{"make test-up && make test:e2e && make test-down", "", passed},
		{"mise run test:ci 2>&1 | head -900", "--- FAIL: TestCart (0.28s)\n" + later, failed},
		{"mise run test | tail -2", "[test] ERROR task failed", failed},
		{"pytest -q | tail -1", "1 error in 0.12s", failed},
		{"bundle exec rspec || true", "12 examples, 1 failure", failed},
		{"mvn test | tail", "Tests run: 3, Failures: 1, Errors: 0", failed},
		{"cargo test 2>&1 | tail -3", "error: could not compile `shop`", failed},
		{"go test ./... | head -1", "ok  \tshop\t0.1s", unsure},
		{"npm test > log; echo done", "done", unsure},
		{"npm test", "Command running in background with ID: b1", unsure},
		{"npm run test:teardown", "", none},
		{"make test-clean", "", none},
		{"gt handoff -m \"Merged:\n go test is green\"", "", none},
		{"pkill -f 'x; go test'", "", none},
		{"go test -c ./e2e -o /dev/null", "", none},
		{"pytest --collect-only", "", none},
	} {
		completed := strings.Join(items(newPlay(t).call(tr.Shell, c.command, tr.Succeeded, c.output).note().Completed), "")
		assert.True(t, strings.HasSuffix(completed, c.want) && (completed == "") == (c.want == none), "%s: %s", c.command, completed)
	}
}
