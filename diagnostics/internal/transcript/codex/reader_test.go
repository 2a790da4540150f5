package codex

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// The ids are in the order in which they were made.
const (
	original = "01a20000-0000-7000-8000-000000000001"
	oldTurn  = "01a20000-1000-7000-8000-000000000002"
	thread   = "01a20000-2000-7000-8000-000000000003"
	newTurn  = "01a20000-3000-7000-8000-000000000004"
)

func record(kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2026-03-01T10:00:00Z","type":%q,"payload":{%s}}`, kind, payload)
}

func ev(kind, fields string) string { return record("event_msg", `"type":"`+kind+`"`+fields) }
func ri(kind, fields string) string { return record("response_item", `"type":"`+kind+`"`+fields) }

func head(id, fields string) string { return record("session_meta", `"id":"`+id+`"`+fields) }
func started(id string) string      { return ev("task_started", `,"turn_id":"`+id+`"`) }
func typed(text string) string      { return ev("user_message", fmt.Sprintf(`,"message":%q`, text)) }

func said(role, text string) string {
	return ri("message", fmt.Sprintf(`,"role":%q,"content":[{"text":%q}]`, role, text))
}

func calls(name, arguments string) string {
	return ri("function_call", fmt.Sprintf(`,"call_id":"a","name":%q,"arguments":%q`, name, arguments))
}

func runs(id, source string) string {
	return ri("custom_tool_call", fmt.Sprintf(`,"call_id":%q,"name":"exec","input":%q`, id, source))
}

func output(id, text string) string {
	return ri("function_call_output", fmt.Sprintf(`,"call_id":%q,"output":%q`, id, text))
}

func commandFailed(command string) string {
	return ev("item_completed", fmt.Sprintf(`,"item":{"type":"CommandExecution","id":"exec-1","command":["bash","-lc",%q],"status":"failed"}`, command))
}

func counted(total, last int) string {
	return ev("token_count", fmt.Sprintf(`,"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}`, total, last))
}

func later(line string) string { return strings.Replace(line, "10:00:00", "10:05:00", 1) }

func numbered(ordinal int, line string) string {
	return strings.Replace(line, `"type"`, fmt.Sprintf(`"ordinal":%d,"type"`, ordinal), 1)
}

var completed = ev("task_complete", `,"last_agent_message":null`)

// read returns the events of the lines, which must be the same if the reader is saved and restored after each.
func read(t *testing.T, path string, lines ...string) []transcript.Event {
	var whole, cut []transcript.Event
	one, state := Format.NewReader(path), []byte("{}")
	for _, line := range lines {
		one.Read(jsonview.Loose(line), func(e transcript.Event) { whole = append(whole, e) })
		fresh := Format.NewReader(path)
		require.NoError(t, json.Unmarshal(state, fresh))
		fresh.Read(jsonview.Loose(line), func(e transcript.Event) { cut = append(cut, e) })
		var err error
		state, err = json.Marshal(fresh)
		require.NoError(t, err)
	}
	require.Equal(t, whole, cut)
	return whole
}

// story names each event but Meta and Progress. A star marks a copied one.
func story(events []transcript.Event) string {
	var words []string
	for _, e := range events {
		word := map[transcript.Type]string{
			transcript.Prompt: []string{"prompt", "steer", "auto", "notice"}[e.Origin], transcript.Reply: "reply",
			transcript.CallStart: "call", transcript.CallEnd: []string{"ok", "failed", "interrupted", "refused"}[e.Outcome],
			transcript.TurnEnd: "end", transcript.Abort: "abort", transcript.Resume: "resume", transcript.Plan: "plan",
			transcript.Failure: fmt.Sprint("error", e.Status), transcript.Usage: fmt.Sprint(e.Usage.Input),
			transcript.ChildStart: "child", transcript.ChildEnd: "childend",
			transcript.Compaction: []string{"compact", "", "autocompact", ""}[e.Origin] + []string{"", "-failed", "", ""}[e.Outcome],
		}[e.Type]
		if e.Copied && word != "" {
			word += "*"
		}
		words = append(words, word)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestStories(t *testing.T) {
	begin, ask, list := started(oldTurn), typed("go"), calls("shell", `{"command":["ls"]}`)
	quota := `"message":"unexpected status 429"`
	for name, c := range map[string]struct {
		want  string
		lines []string
	}{
		"no envelope": {"prompt reply call failed reply end", []string{
			`{"id":"` + thread + `","timestamp":"2025-08-01T10:00:00Z","instructions":null}`, `{"record_type":"state"}`,
			`{"type":"message","role":"user","content":[{"text":"<environment_context>x"}]}`,
			`{"type":"message","role":"user","content":[{"text":"go"}]}`,
			`{"type":"local_shell_call","call_id":"a","action":{"command":["false"]}}`,
			`{"type":"function_call_output","call_id":"a","output":{"content":"","success":false}}`,
			`{"type":"message","role":"assistant","content":[{"text":"done"}]}`,
		}},
		"no turn marks": {"prompt reply end prompt", []string{
			ev("user_message", `,"message":"x","kind":"environment_context"`), said("user", "go"), ask, said("assistant", "done"), ask,
		}},
		"a turn inside a turn":         {"prompt reply call resume prompt", []string{begin, ask, list, started(newTurn), ask}},
		"a review's inner turn":        {"reply end", []string{begin, ev("entered_review_mode", ""), started(newTurn), said("assistant", "fine"), completed}},
		"steering":                     {"prompt reply call ok steer", []string{begin, ask, list, output("a", "x"), ask}},
		"a plan is an answer":          {"prompt reply end", []string{begin, ask, ev("item_completed", `,"item":{"type":"Plan","text":"p"}`), completed}},
		"only the end has text":        {"prompt reply end", []string{begin, ask, ev("task_complete", `,"last_agent_message":"done"`)}},
		"a shell escape":               {"end", []string{begin, said("user", "<user_shell_command>ls"), completed}},
		"/compact":                     {"compact end", []string{begin, record("compacted", ""), ev("context_compacted", ""), completed}},
		"automatic compaction":         {"prompt autocompact", []string{begin, ask, record("compacted", "")}},
		"compaction before the prompt": {"autocompact prompt", []string{begin, record("compacted", ""), ask}},
		"failed compaction":            {"prompt autocompact-failed error0", []string{begin, ask, ev("error", `,"message":"Error running remote compact task: x"`)}},
		"an error told twice":          {"prompt error429 end", []string{begin, ask, ev("error", ","+quota), ev("task_complete", `,"error":{`+quota+`}`)}},
		"an error's own status":        {"prompt error503", []string{begin, ask, ev("task_complete", `,"error":{"codex_error_info":{"x":{"http_status_code":503}}}`)}},
		"a refused rollback":           {"", []string{ev("error", `,"codex_error_info":"thread_rollback_failed"`)}},
		"an unrecorded error":          {"prompt reply call ok 5 error0", []string{begin, ask, list, output("a", "x"), counted(5, 5), completed}},
		"a closing answer of nothing": {"prompt reply call 5 ok 6 end", []string{
			begin, ask, list, counted(5, 5), output("a", "x"), counted(11, 6), completed,
		}},
		"a goal goes on":   {"auto", []string{begin, said("user", `<codex_internal_context source="goal">x`)}},
		"a hosted search":  {"reply call ok", []string{ri("web_search_call", "")}},
		"an outside error": {"reply call failed", []string{calls("x", "{}"), ev("mcp_tool_call_end", `,"call_id":"a","result":{"Err":"no"}`), output("a", "no")}},
		"the failing one of two scripts": {"reply call call ok failed", []string{
			runs("a", `tools.exec_command({cmd:"ls"})`), runs("b", `tools.exec_command({cmd:"make"})`),
			commandFailed("make"), output("a", "Script completed"), output("b", "Script completed"),
		}},
		"a computed command":       {"reply call failed", []string{runs("a", `tools.exec_command({cmd})`), commandFailed("make"), output("a", "")}},
		"a command from elsewhere": {"reply call ok", []string{runs("a", `tools.exec_command({cmd:"ls"})`), commandFailed("make"), output("a", "")}},
		"a sub-agent's run": {"reply call ok child childend", []string{
			calls("spawn_agent", "{}"), output("a", `{"agent_id":"`+thread+`"}`),
			said("user", "<subagent_notification>\n"+`{"agent_path":"`+thread+`"}`),
		}},
		"mail prompts a sub-agent": {"prompt", []string{head(thread, `,"source":{"subagent":{}}`), started(newTurn), ri("agent_message", ""), ri("agent_message", "")}},
		"totals repeat, skip and restart": {"5 13 30 2", []string{
			ev("token_count", `,"info":null`), counted(5, 5), counted(5, 5), counted(18, 7), counted(30, 30), counted(2, 2),
		}},
		"totals read from the middle": {"7", []string{counted(900, 7)}},
		"usage records win": {"5", []string{
			record("token_usage_record", `"response_id":"r","usage":{"input_tokens":5}`),
			record("token_usage_record", `"response_id":"r","usage":{"input_tokens":5}`), counted(5, 5),
		}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, story(read(t, "", c.lines...))) })
	}
}

func TestForks(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, archivedFolder), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, archivedFolder, "rollout-x-"+original+".jsonl.zst"), nil, 0o600))
	path := filepath.Join(home, liveFolder, "2026", "03", "01", "rollout-x-"+thread+".jsonl")
	fork, ask := head(thread, `,"forked_from_id":"`+original+`"`), typed("go")
	child := `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"` + original + `"}}}`
	forked := []string{
		fork, head(original, ""), started(oldTurn), ask, counted(5, 5), record("compacted", ""), calls("shell", "{}"),
		started(newTurn), ask, counted(12, 7),
	}
	for name, c := range map[string]struct {
		path, want string
		lines      []string
	}{
		"by turn ids":          {path, "prompt* 5* reply* call* abort* prompt 7", forked},
		"the original is gone": {filepath.Join(t.TempDir(), "x.jsonl"), "prompt 5 reply call abort prompt 7", forked},
		"by a pause": {path, "prompt* reply* end* 5* prompt 7", []string{
			head(thread, ""), head(original, ""), ask, said("assistant", "done"), counted(5, 5), later(ask), later(counted(12, 7)),
		}},
		"a sub-agent's unannounced copy": {path, "5* prompt 7", []string{
			head(thread, child), started(oldTurn), ask, counted(5, 5), started(newTurn), ask, counted(7, 7),
		}},
		"by ordinal": {path, "5* 7", []string{
			head(thread, child+`,"subagent_history_start_ordinal":2`), numbered(1, counted(5, 5)), numbered(2, counted(12, 7)),
		}},
		"totals inherited with no copy": {path, "prompt reply 7", []string{
			fork, started(newTurn), ask, counted(900, 50), said("assistant", "done"), counted(907, 7),
		}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, story(read(t, c.path, c.lines...))) })
	}
}

func TestOnlyTheFirstHeaderNamesTheSession(t *testing.T) {
	events := read(t, "", head(thread, `,"session_id":"`+original+`","parent_thread_id":"`+original+`"`), head(original, `,"cwd":"/x"`))
	require.Len(t, events, 1)
	assert.Equal(t, transcript.Info{ID: thread, Parent: original}, events[0].Info)
}

func TestAnEditorsContextIsNotThePrompt(t *testing.T) {
	events := read(t, "", typed("# Context from my IDE setup:\na.go\n"+requestHeading+"\nfix it\n"))
	assert.Equal(t, "fix it", events[0].Text)
}

func TestRecognise(t *testing.T) {
	for line, want := range map[string]bool{
		head(thread, ""): true,
		`{"id":"` + thread + `","timestamp":"x","instructions":null}`: true,
		`{"id":"` + thread + `","timestamp":"x"}`:                     false,
		`{"type":"event_msg","payload":3}`:                            false,
	} {
		assert.Equal(t, want, recognise(jsonview.Loose(line)), line)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(strings.Join([]string{head(thread, ""), started(newTurn), runs("a", "tools.x({cmd:'\\"), output("a", `{"output":"x"}`), counted(1, 1)}, "\n"))
	path := filepath.Join(f.TempDir(), "x")
	f.Fuzz(func(t *testing.T, file string) {
		read(t, path, strings.Split(file, "\n")...)
	})
}
