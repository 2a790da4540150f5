package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent"
)

// say adds a record to the transcript of a project's Claude Code session.
func (f *fixture) say(project string, ago time.Duration, role, fields, message string) {
	id := fmt.Sprintf("%08x-1111-4222-8333-444444444444", project[:4])
	f.lines++
	f.append(filepath.Join("home/.claude/projects", project, id+".jsonl"), fmt.Sprintf(
		`{"type":%q,"sessionId":%q,"uuid":"u%d","cwd":"/src/%s","timestamp":%q,%s"message":{"role":%[1]q,%[7]s}}`+"\n",
		role, id, f.lines, project, time.Now().Add(-ago).UTC().Format(time.RFC3339Nano), fields, message))
}

// wedge has the provider refuse two prompts.
func (f *fixture) wedge(project string) {
	for range 2 {
		f.say(project, 0, "user", "", `"content":"Fix the rounding"`)
		f.say(project, 0, "assistant", `"isApiErrorMessage":true,`,
			`"model":"<synthetic>","content":[{"type":"text","text":"API Error: 400 invalid image"}],"stop_reason":"stop_sequence"`)
	}
}

// ask has a session put a question that comes due for the notifiers after a while.
func (f *fixture) ask(project string, due time.Duration) {
	f.say(project, 2*time.Minute-due, "user", "", `"content":"Fix the rounding"`)
	f.say(project, 2*time.Minute-due, "assistant", "",
		`"id":"m","content":[{"type":"tool_use","id":"q","name":"AskUserQuestion","input":{"questions":[{"question":"Up or down?"}]}}],"stop_reason":"tool_use"`)
}

// following starts an agent, and returns it with a function that awaits its next messages.
func (f *fixture) following(settings ...string) (*agent.Agent, func() []string) {
	heard := f.listen(settings...)
	a := f.open()
	require.NoError(f.t, a.Start(f.t.Context()))
	require.Eventually(f.t, func() bool { return f.latest() != "" }, time.Minute, 10*time.Millisecond)
	heard()
	return a, func() (messages []string) {
		require.Eventually(f.t, func() bool {
			var pings int
			messages, pings = heard()
			assert.Zero(f.t, pings, "a heartbeat stands for a whole cycle")
			return len(messages) > 0
		}, time.Minute, 10*time.Millisecond)
		return messages
	}
}

func TestABurstBetweenCyclesMakesOneMessage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	a, next := f.following(`sources.agents = true`, `sources.paths = ["app.log"]`, `sources.private = ["payroll"]`)
	saved := f.latest()
	f.fail("app.log", diskFull, 1)
	for _, project := range []string{"payroll", "billing", "storefront"} {
		f.wedge(project)
	}
	messages := next()
	require.Len(t, messages, 1)
	assert.Regexp(t, `(?s)billing.*storefront|storefront.*billing`, messages[0])
	assert.NotRegexp(t, "payroll|"+diskFull, messages[0])
	assert.Equal(t, saved, f.latest(), "reports stay on the schedule")
	a.Stop()
	assert.NotContains(t, f.saved(), "state.db-wal")
	assert.NotContains(t, f.log(), "next cycle")
}

func TestAWaitIsToldWhenItComesDue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, next := f.following()
	f.ask("billing", 3*time.Second)
	assert.Regexp(t, `(?s)billing.*Up or down`, next())
}

func TestWhatAReloadMakesPrivateIsNotTold(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.ask("payroll", time.Minute)
	a, next := f.following()
	usual, err := os.ReadFile(f.ConfigFile)
	require.NoError(t, err)
	sooner := strings.Replace(string(usual), "}]", ", waiting_after = '1m'}]", 1)
	f.configure(`sources.private = ["payroll"]`, sooner)
	require.NoError(t, a.Reload())
	f.wedge("billing")
	assert.NotContains(t, fmt.Sprint(next()), "payroll")

	f.configure(sooner)
	require.NoError(t, a.Reload())
	f.wedge("storefront")
	assert.Contains(t, fmt.Sprint(next()), "payroll", "it was only held back for being private")
}

func TestASlowModelHoldsUpNoSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	heard := f.listen(`sources.agents = true`, `sources.paths = ["app.log"]`)
	f.fail("app.log", declined, 1)
	calls := f.hangModel()
	require.NoError(t, f.open().Start(t.Context()))
	<-calls
	f.wedge("billing")
	require.Eventually(t, func() bool {
		messages, _ := heard()
		return strings.Contains(fmt.Sprint(messages), "billing")
	}, time.Minute, 10*time.Millisecond)
	assert.Empty(t, f.latest(), "the cycle has not ended")
}
