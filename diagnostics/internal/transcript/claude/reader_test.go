package claude

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	textBlock = `{"type":"text","text":"Looking."}`
	callBlock = `{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}`
	inline    = `"isSidechain":true`
	request   = `{"type":"api-request","querySource":"repl_main_thread","timestamp":"2026-03-01T10:00:00Z"}`
)

func TestTurns(t *testing.T) {
	running := func() *script { return begin().call("Bash", `{}`) }
	for name, c := range map[string]struct {
		script *script
		want   string
	}{
		"text with no stop reason may be the end": {begin().user("Hi").block("m", "null", textBlock), "prompt reply end"},
		"a call reopens it":                       {begin().block("m", "null", textBlock).block("m", "null", callBlock), "reply end reply+ call"},
		"text after a call ends nothing":          {begin().block("m", "null", callBlock).block("m", "null", textBlock), "reply call reply+"},
		"nor does thinking or blank text":         {begin().block("m", "null", `{"type":"thinking"}`).block("m", "null", `{"type":"text","text":"\n\n"}`), "reply reply+"},
		"an answer that was never written":        {begin().user("Hi").from("gone").progress(`{"type":"hook_progress","hookEvent":"Stop"}`), "prompt reply+ end"},
		"a turn that really had no answer":        {begin().user("Hi").add(`"type":"system","subtype":"turn_duration"`), "prompt end"},
		"text that nobody typed": {begin().user("<command-name>/model</command-name>").user("<local-command-stdout>Set</local-command-stdout>").
			user("<bash-input>ls</bash-input>").user("<system-reminder>x</system-reminder>").user("/compact").user("Skill").with(`"isMeta":true`), ""},
		"a command that starts work":   {begin().turns(1).user("<command-message>review</command-message>").answer(), "prompt reply end notice reply end"},
		"exit":                         {begin().user("<command-name>/exit</command-name>"), "shutdown"},
		"a stop hook that insists":     {begin().user("Stop hook feedback:\nnot done").with(`"isMeta":true`), "automatic"},
		"typing into a turn":           {begin().add(`"type":"attachment","attachment":{"type":"queued_command","prompt":"also","commandMode":"prompt"}`), "steering"},
		"escape":                       {begin().user("Hi").user("[Request interrupted by user]"), "prompt abort"},
		"a refusal":                    {running().result(true, "The user doesn't want to proceed. STOP what you are doing"), "reply call refused abort"},
		"a refusal with instructions":  {running().result(true, "The user doesn't want to proceed. the user said: use make"), "reply call refused"},
		"a quoted refusal":             {running().result(false, "The user doesn't want to proceed. STOP what you are doing"), "reply call ok"},
		"a failure":                    {running().result(true, "Exit code 1"), "reply call failed"},
		"a sibling's failure":          {running().result(true, "<tool_use_error>Sibling tool call errored</tool_use_error>"), "reply call refused"},
		"one resume, two signs":        {running().result(true, "[Tool call interrupted: ...]").synthetic("No response requested."), "reply call resume interrupted"},
		"a stub in place of an answer": {begin().user("Hi").synthetic("No response requested."), "prompt resume end"},
		"a stub after an escape":       {begin().user("Hi").user("[Request interrupted by user]").synthetic("No response requested."), "prompt abort resume"},
		"an old error":                 {begin().synthetic("API Error: 400 {}"), "failure:400"},
		"a limit":                      {begin().synthetic("You've hit your limit").with(`"isApiErrorMessage":true`), "failure"},
		"retries in the UI":            {begin().raw(request, request), "request retry"},
		"a retry is told once":         {begin().raw(request).add(`"type":"system","subtype":"api_error","error":{"status":529}`).raw(request), "request retry:529"},
		"a request for a title":        {begin().raw(`{"type":"api-request","querySource":"generate_session_title"}`), ""},
		"a compaction":                 {begin().compact().user("Summary").with(`"isCompactSummary":true`), "compaction compaction+"},
		"a hung command's ticks": {begin().progress(`{"type":"bash_progress","output":"a","elapsedTimeSeconds":2}`).
			progress(`{"type":"bash_progress","output":"a","elapsedTimeSeconds":3}`).progress(`{"type":"waiting_for_task"}`), "progress"},
		"a command that prints": {begin().progress(`{"type":"bash_progress","output":"a"}`).progress(`{"type":"bash_progress","output":"ab"}`), "progress progress"},
		"a sub-agent's steps, but not its ticks": {begin().progress(`{"type":"agent_progress","message":{"type":"assistant"}}`).
			progress(`{"type":"agent_progress","message":{"type":"progress"}}`), "progress"},
		"a background sub-agent": {begin().result(false, "Async agent launched").with(`"toolUseResult":{"agentId":"a1"}`).
			user("<task-notification><task-id>a1</task-id><status>completed</status></task-notification>"), "ok child:a1 child-end:a1 notice"},
		"inline sub-agents in turn": {begin().user("A").with(inline).from("").user("B").with(inline).from("u1").answer().with(inline),
			"prompt@u1 prompt@u2 reply@u1 end@u1"},
		"a warm-up":    {begin().user("Warmup").with(inline), ""},
		"wrong fields": {begin().raw(`{"type":"user","message":7,"uuid":[]}`, `{"type":"user","message":{"content":[1,null]}}`, `{"type":7}`), ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, outline(c.script.events(t, ownID+".jsonl"))) })
	}
}

func TestAChoreOpensNoTurn(t *testing.T) {
	s := begin().user("Suggest").with(inline)
	assert.Empty(t, outline(s.events(t, "agent-aprompt_suggestion-1.jsonl")))
	assert.Equal(t, "prompt", outline(s.events(t, "agent-a1.jsonl")))
}

func spend(s *script, id string, input, output int) *script {
	return s.add(`"type":"assistant","message":{"id":%q,"model":"claude-opus-4-5","usage":{"input_tokens":%d,"cache_read_input_tokens":100,
		"cache_creation_input_tokens":10,"output_tokens":%d}}`, id, input, output)
}

func total(events []transcript.Event) (sum transcript.Tokens) {
	for _, e := range events {
		if !e.Copied {
			sum = transcript.Tokens{Input: sum.Input + e.Usage.Input, Cached: sum.Cached + e.Usage.Cached, Output: sum.Output + e.Usage.Output}
		}
	}
	return sum
}

func TestTokens(t *testing.T) {
	const closing = `{"type":"cost-state","modelUsage":{"m":{"inputTokens":500,"cacheReadInputTokens":200,"outputTokens":80}}}`
	rewritten := spend(spend(begin(), "a", 1, 40).turns(400), "b", 2, 40)
	rewritten.raw(rewritten.lines...)
	two := transcript.Tokens{Input: 223, Cached: 200, Output: 80}
	for name, c := range map[string]struct {
		script *script
		want   transcript.Tokens
	}{
		"the last line is right":           {spend(spend(spend(begin(), "a", 1, 1), "b", 2, 40), "a", 1, 40), two},
		"masked ids":                       {spend(spend(begin(), "REDACTED", 1, 40), "REDACTED", 2, 40), two},
		"history written twice":            {rewritten, two},
		"closing totals add what has none": {spend(begin(), "a", 1, 40).raw(closing, closing), transcript.Tokens{Input: 700, Cached: 200, Output: 80}},
		"totals of a later process alone":  {spend(begin(), "a", 1, 90).raw(closing), transcript.Tokens{Input: 111, Cached: 100, Output: 90}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, total(c.script.events(t, ownID+".jsonl"))) })
	}
	usage := only(transcript.Usage, spend(spend(begin(), "a", 1, 1), "a", 1, 40).events(t, "x.jsonl"))
	assert.Equal(t, transcript.Load{Model: "claude-opus-4-5", Context: 111, Limit: 200_000, CacheRead: 100, CacheWrite: 10}, usage[0].Load)
	assert.Zero(t, usage[1].Load, "one load for each request")
	assert.Zero(t, contextLimit("claude-sonnet-4-5", 1), "it may have had the large window")
}

func TestAnAutomaticCompactionTellsTheLimit(t *testing.T) {
	s := begin()
	ask := func(model string, context int) {
		s.add(`"type":"assistant","message":{"id":"m%d","model":%q,"usage":{"input_tokens":%d}}`, len(s.lines), model, context)
	}
	compact := func(trigger string) {
		s.from("").add(`"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":%q,"preTokens":1000}`, trigger)
	}
	ask("new", 900)
	compact("manual")
	ask("new", 900)
	compact("auto")
	ask("new", 900)
	ask("new", 1200)
	compact("auto")
	ask("other", 900)
	var limits []int64
	for _, event := range only(transcript.Usage, s.events(t, "s.jsonl")) {
		limits = append(limits, event.Load.Limit)
	}
	assert.Equal(t, []int64{0, 0, 1000, 0, 0}, limits)
}

func TestCopiedHistoryCountsOnlyWithoutItsOriginal(t *testing.T) {
	for _, mark := range []string{`"sessionId":"` + otherID + `"`, `"sessionId":"` + ownID + `","forkedFrom":{"sessionId":"` + otherID + `"}`} {
		folder := t.TempDir()
		s := spend(spend(begin(), "a", 1, 5).with(mark), "b", 1, 7).with(`"sessionId":"` + ownID + `"`)
		assert.EqualValues(t, 12, total(s.events(t, filepath.Join(folder, ownID+".jsonl"))).Output)
		require.NoError(t, os.WriteFile(filepath.Join(folder, otherID+".jsonl"), nil, 0o600))
		events := s.events(t, filepath.Join(folder, ownID+".jsonl"))
		assert.EqualValues(t, 7, total(events).Output)
		assert.Equal(t, otherID, events[0].Info.Author)
	}
}

func TestMeta(t *testing.T) {
	const place = `"cwd":"/src/shop/.claude/worktrees/cart","gitBranch":"cart","version":"2.1.0","sessionId":"` + otherID + `"`
	s := begin().raw(`{"type":"summary","summary":"Another session","leafUuid":"far"}`).user("Hi").with(place).answer().with(place).
		raw(`{"type":"custom-title","customTitle":"Mine"}`, `{"type":"ai-title","aiTitle":"Theirs"}`)
	var infos []transcript.Info
	for _, e := range only(transcript.Meta, s.events(t, "agent-a1.jsonl")) {
		infos = append(infos, e.Info)
	}
	assert.Equal(t, []transcript.Info{
		{Parent: otherID, Version: "2.1.0", Folder: "/src/shop/.claude/worktrees/cart", Repository: "/src/shop", Branch: "cart"}, {Title: "Mine"},
	}, infos)
}

func TestIdentify(t *testing.T) {
	for path, want := range map[string][2]string{
		"p/" + ownID + ".jsonl":                               {ownID, ""},
		"p/" + ownID + "/subagents/agent-a1.jsonl":            {"a1", ownID},
		"p/" + ownID + "/subagents/workflows/w/agent-a.jsonl": {"a", ownID},
		"p/agent-a1.jsonl":                                    {"a1", ""},
		"export.jsonl":                                        {},
	} {
		id, parent := identify(filepath.FromSlash(path))
		assert.Equal(t, want, [2]string{id, parent}, path)
	}
}

func TestTools(t *testing.T) {
	of := func(name, input string) transcript.Tool { return tool(name, jsonview.Loose(input)) }
	assert.Equal(t, of("Bash", `{"command":"make","description":"Build"}`), of("Bash", `{"description":"Build again","command":"make"}`))
	assert.Equal(t, "make", of("Bash", `{"command":"make"}`).Target)
	assert.Empty(t, of("Read", `{"file_path":"a"}`).Range)
	assert.NotEqual(t, of("Read", `{"file_path":"a","offset":1}`).Range, of("Read", `{"file_path":"a","offset":9}`).Range)
	assert.Equal(t, "TODO", of("Grep", `{"path":"src","pattern":"TODO"}`).Target)
	assert.Equal(t, "running", output(jsonview.Loose(`"running\n\n<timestamp>09:00</timestamp>\n<system-reminder>x</system-reminder>"`)))
	assert.NotEqual(t, output(jsonview.Loose(`[{"type":"image","source":"a"}]`)), output(jsonview.Loose(`[{"type":"image","source":"b"}]`)))
}

func TestPlans(t *testing.T) {
	want := []transcript.Task{{Text: "Fix", Done: true}, {Text: "Test"}}
	listed := begin().call("TodoWrite", `{"todos":[{"content":"Fix","status":"completed"},{"content":"Test","status":"pending"}]}`)
	assert.Equal(t, want, only(transcript.Plan, listed.events(t, "x.jsonl"))[0].Tasks)

	built := begin().result(false, "Task #1 created").with(`"toolUseResult":{"task":{"id":"1","subject":"Fix"}}`).
		result(false, "Task #2 created").with(`"toolUseResult":{"task":{"id":"2","subject":"Test"}}`).
		call("TaskUpdate", `{"taskId":"1","status":"completed"}`)
	whole, saved := built.read(t, "x.jsonl", false)
	assert.Equal(t, want, only(transcript.Plan, whole)[2].Tasks)
	assert.NotContains(t, string(saved), "Fix")
	cut, _ := built.read(t, "x.jsonl", true)
	assert.Len(t, only(transcript.Plan, cut), 1, "a list with parts missing is no plan")
}

func FuzzRead(f *testing.F) {
	lines := begin().turns(1).call("Bash", `{}`).result(true, "x").compact().lines
	for i := 1; i < len(lines); i++ {
		f.Add(lines[i-1], lines[i])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if first == lostLine || second == lostLine {
			return
		}
		_, saved := begin().turns(3).raw(first, second).read(t, ownID+".jsonl", false)
		assert.Less(t, len(saved), maxSaved)
	})
}
