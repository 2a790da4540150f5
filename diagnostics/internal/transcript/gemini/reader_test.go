package gemini

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// events reads the records, saving and restoring the reader after each.
func events(t *testing.T, path string, records ...string) (all []transcript.Event) {
	state := []byte("{}")
	for _, record := range records {
		r := Format.NewReader(path)
		require.NoError(t, json.Unmarshal(state, r))
		require.True(t, jsonview.Valid(record), record)
		assert.True(t, r.Read(jsonview.Loose(record), func(e transcript.Event) { all = append(all, e) }), record)
		var err error
		state, err = json.Marshal(r)
		require.NoError(t, err)
		require.Less(t, len(state), 16<<10)
	}
	return all
}

var names = map[transcript.Type]string{
	transcript.Meta: "meta", transcript.Prompt: "prompt", transcript.Reply: "reply", transcript.CallStart: "start",
	transcript.CallEnd: "end", transcript.TurnEnd: "done", transcript.Abort: "abort", transcript.Failure: "failure",
	transcript.Usage: "usage", transcript.Compaction: "compaction", transcript.Plan: "plan", transcript.Resume: "resume",
	transcript.Shutdown: "shutdown", transcript.LoopStopped: "loop",
}

func story(events []transcript.Event) string {
	var words []string
	for _, e := range events {
		words = append(words, names[e.Type]+[]string{"", ":failed", ":interrupted", ":refused"}[e.Outcome]+[]string{"", ":steering", ":automatic"}[e.Origin])
	}
	return strings.Join(words, " ")
}

func user(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"text":%q}]}`, id, text)
}

func shown(kind, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":%q,"content":%[1]q}`, text, kind)
}

// answer has a shell call for each status.
func answer(id, text string, statuses ...string) string {
	var calls []string
	for i, status := range statuses {
		calls = append(calls, fmt.Sprintf(`{"id":"%s-%d","name":"run_shell_command","status":%q}`, id, i, status))
	}
	return fmt.Sprintf(`{"id":%q,"type":"gemini","content":%q,"model":"m","toolCalls":[%s]}`, id, text, strings.Join(calls, ","))
}

func TestEvents(t *testing.T) {
	const (
		reopen   = `{"$set":{"sessionId":"s"}}`
		madeUp   = `{"id":"a_response","type":"user","content":[{"functionResponse":{"id":"a-0","response":{"error":"x"}}}]}`
		accepted = `{"id":"ok","type":"gemini","content":[{"text":"Got it."}]}`
	)
	ask, snapshot := user("u", "go"), user("s", "<state_snapshot>so far</state_snapshot>")
	for name, c := range map[string]struct {
		records []string
		want    string
	}{
		"a stub": {[]string{`{"sessionId":"s","projectHash":"h"}`, user("c", "<session_context>x")}, "meta"},
		"parallel calls end one by one, once": {
			[]string{answer("a", "hm"), answer("a", "hm", "scheduled", "scheduled"), answer("a", "hm", "executing", "error"), answer("a", "hm", "success", "error"), answer("a", "hm", "success", "error")},
			"reply done start start end:failed end",
		},
		"no text may be a call that is recorded only at its end": {[]string{ask, answer("a", "")}, "prompt reply"},
		"no text closes the turn where starts are recorded":      {[]string{answer("a", "", "scheduled"), answer("a", "", "success"), answer("b", "")}, "reply start end reply done"},
		"no output at all":               {[]string{ask, `{"id":"a","type":"gemini","content":"","tokens":{"input":9,"output":0}}`}, "prompt reply usage done"},
		"a refused call":                 {[]string{answer("a", "", "cancelled")}, "reply start end:refused abort"},
		"untyped text":                   {[]string{user("1", "I ran the following shell command:\nls"), user("2", "/chat save x"), user("3", "<hook_context>x")}, ""},
		"a path is typed":                {[]string{user("1", "/src/a.go is broken")}, "prompt"},
		"carrying on":                    {[]string{user("1", "Please continue.")}, "prompt:automatic"},
		"an error of the terminal's":     {[]string{shown("error", "Unknown command"), answer("a", "", "scheduled"), shown("error", "No such file")}, "reply start"},
		"an error in place of an answer": {[]string{ask, shown("error", "The stream was invalid")}, "prompt failure"},
		"a full context ends":            {[]string{ask, shown("info", "Sending this message (9 tokens) might exceed")}, "prompt done"},
		"a prompt is taken back":         {[]string{ask, `{"$rewindTo":"u"}`, `{"$rewindTo":"u"}`}, "prompt failure"},
		"a rewind stops work":            {[]string{ask, answer("a", "", "success"), `{"$rewindTo":"u"}`}, "prompt reply start end abort"},
		"two writers": {
			[]string{answer("a", "", "scheduled"), reopen, madeUp, ask, answer("a", "", "success")},
			"reply start resume end:interrupted prompt end",
		},
		"a compaction is no resume, and what it keeps is no news": {
			[]string{reopen, snapshot, accepted, user("kept", "go"), `{"$patch":{}}`, shown("info", "Context compressed from 9% to 1%."), ask},
			"compaction:automatic prompt",
		},
		"a compaction in a list of all messages": {
			[]string{reopen, `{"$set":{"messages":[` + snapshot + "," + accepted + "," + user("kept", "go") + `]}}`, ask},
			"compaction:automatic prompt",
		},
		"an older compaction": {[]string{shown("info", "IMPORTANT: This conversation approached the input token limit for m.")}, "compaction:automatic"},
		"a list adds only what is new": {
			[]string{ask, `{"$set":{"messages":[` + ask + "," + answer("a", "hi") + `]}}`}, "prompt reply done",
		},
		"the CLI gives up on a loop": {
			[]string{user("w", "System: Potential loop detected. Details: x"), `{"$patch":{"removeIds":["w"]}}`}, "loop done",
		},
		"masked ids": {[]string{user("REDACTED", "one"), user("REDACTED", "two")}, "prompt prompt"},
		"a sub-agent's last call": {
			[]string{`{"id":"a","type":"gemini","toolCalls":[{"name":"complete_task","status":"success"}]}`}, "reply start end done shutdown",
		},
		"a to-do list": {[]string{`{"id":"a","type":"gemini","toolCalls":[{"name":"write_todos","status":"success"}]}`}, "reply start end plan"},
		"wrong types":  {[]string{`{"id":1,"type":"user","content":7}`, `{"id":2,"type":"gemini","content":"x","tokens":[],"toolCalls":[3]}`}, "reply"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, story(events(t, "s.jsonl", c.records...))) })
	}
}

func counted(id int, tokens string) string {
	at := time.Date(2026, 1, 1, 0, 0, id, 0, time.UTC).Format(time.RFC3339)
	return fmt.Sprintf(`{"id":"%d","timestamp":%q,"type":"gemini","content":"x","model":"gemini-2.5-pro","tokens":%s}`, id, at, tokens)
}

func total(events []transcript.Event) (sum transcript.Tokens) {
	for _, e := range events {
		if !e.Copied {
			sum = transcript.Tokens{Input: sum.Input + e.Usage.Input, Cached: sum.Cached + e.Usage.Cached, Output: sum.Output + e.Usage.Output}
		}
	}
	return sum
}

func TestTokensThatComeLateOrChange(t *testing.T) {
	got := events(t, "s.jsonl", counted(1, "null"), counted(1, `{"input":10,"output":1}`), counted(1, `{"input":10,"cached":4,"output":2,"thoughts":3,"tool":1}`))
	assert.Equal(t, transcript.Tokens{Input: 11, Cached: 4, Output: 5}, total(got))
	assert.Equal(t, transcript.Load{Model: "gemini-2.5-pro", Context: 10, Limit: 1 << 20}, got[2].Load)
	assert.Zero(t, got[3].Load)
}

func TestALongSessionCountsEachMessageOnce(t *testing.T) {
	var messages []string
	for id := range 10 * maxRecent {
		messages = append(messages, counted(id, `{"input":1}`))
	}
	records := append([]string{answer("slow", "", "scheduled")}, messages...)
	restamped := `{"id":"context","timestamp":"2026-02-01T00:00:00Z","type":"user","content":"<session_context>"},`
	got := events(t, "s.jsonl", append(records, `{"$set":{"messages":[`+restamped+strings.Join(messages, ",")+`]}}`, answer("slow", "", "success"))...)
	assert.EqualValues(t, len(messages), total(got).Input)
	assert.Equal(t, "done end", story(got[len(got)-2:]))
}

func TestStatusOfAFailure(t *testing.T) {
	for text, status := range map[string]int{`[API Error: {"message":"{\"code\": 429}"}]`: 429, "[API Error: got status: 400 Bad]": 400, "[API Error: 500 files]": 0} {
		assert.Equal(t, status, events(t, "s.jsonl", shown("error", text))[0].Status, text)
	}
}

func TestCommandResult(t *testing.T) {
	for _, c := range []struct {
		output, want string
		outcome      transcript.Outcome
	}{
		{"Output: no\nExit Code: 1\nProcess Group PGID: 7", "no", transcript.Failed},
		{"Output: x\nSignal: 9", "x", transcript.Failed},
		{"Output: log\nExit Code: 1\nmore\nProcess Group PGID: 7", "log\nExit Code: 1\nmore", transcript.Succeeded},
		{"Command: ls\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7", "a", transcript.Succeeded},
		{"Command was cancelled by user.", "Command was cancelled by user.", transcript.Refused},
	} {
		text, outcome := commandResult(c.output)
		assert.Equal(t, c.want, text)
		assert.Equal(t, c.outcome, outcome, c.output)
	}
}

func TestTools(t *testing.T) {
	read := func(arguments string) transcript.Tool { return tool("read_file", jsonview.Loose(arguments)) }
	assert.Equal(t, "/a", read(`{"absolute_path":"/a"}`).Target)
	assert.Empty(t, read(`{"file_path":"a"}`).Range)
	assert.NotEqual(t, read(`{"file_path":"a","offset":1}`).Range, read(`{"file_path":"a","offset":2}`).Range)
	assert.Equal(t, tool(shell, jsonview.Loose(`{"command":"ls","description":"one"}`)), tool(shell, jsonview.Loose(`{"description":"two","command":"ls"}`)))
	assert.Equal(t, []transcript.Task{{Text: "a", Done: true}, {Text: "c"}},
		transcript.Todos(jsonview.Loose(`[{"description":"a","status":"completed"},{"description":"b","status":"cancelled"},{"description":"c"}]`), "description"))
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestFolder(t *testing.T) {
	root := t.TempDir()
	child := filepath.Join(root, "tmp", "shop", "chats", "parent", "child.jsonl")
	write(t, filepath.Join(root, "projects.json"), `{"projects":{"/src/api":"api","/src/shop":"shop"}}`)
	assert.Equal(t, transcript.Info{Folder: "/src/shop"}, events(t, child, user("u", "from the middle"))[0].Info)

	write(t, filepath.Join(root, "tmp", "shop", ".project_root"), "/src/shop/.gemini/worktrees/cart\n")
	assert.Equal(t, transcript.Info{ID: "s", Folder: "/src/shop/.gemini/worktrees/cart", Repository: "/src/shop"}, events(t, child, `{"sessionId":"s"}`)[0].Info)

	id, parent := identify(child)
	assert.Equal(t, []string{"child", "parent"}, []string{id, parent})
	assert.Contains(t, relocated("home", func(string) string { return "other" }), filepath.Join("other", ".gemini"))
}

func TestHistoryCountsWhereItWasFirstWritten(t *testing.T) {
	for _, project := range []string{"shop", "hash"} {
		root := t.TempDir()
		path := filepath.Join(root, "shop", "chats", "session-1.jsonl")
		lines := []string{`{"sessionId":"s","projectHash":"hash"}`, counted(1, `{"input":10}`), counted(2, `{"input":1}`)}
		assert.EqualValues(t, 11, total(events(t, path, lines...)).Input)
		write(t, filepath.Join(root, project, "chats", "session-1.json"), `{"lastUpdated":"2026-01-01T00:00:01Z","messages":[`)
		assert.EqualValues(t, 1, total(events(t, path, lines...)).Input, project)
	}
}

func TestDocuments(t *testing.T) {
	const header = `{"sessionId":"s","projectHash":"h"`
	compact := header + `,"messages":[` + user("u", "go") + "," + answer("a", "", "success") + `],"summary":"Title"}`
	for _, document := range []string{compact, jsonview.Loose(compact).Query("@pretty").Raw()} {
		assert.True(t, isDocument(jsonview.Loose(document[:len(document)/2])))
		var lines []string
		records(jsonview.Loose(document), func(record string, offset int) {
			assert.True(t, len(lines) == 0 || strings.HasPrefix(document[offset:], record))
			lines = append(lines, record)
		})
		got := events(t, "s.jsonl", lines...)
		assert.Equal(t, "meta prompt reply start end", story(got))
		assert.Equal(t, transcript.Info{ID: "s", Title: "Title"}, got[0].Info)
	}
	for _, other := range []string{header + "}\n" + `{"messages":[]}`, compact + "\n" + user("v", "on"), `{"messages":[{"role":"user"}]}`} {
		assert.False(t, isDocument(jsonview.Loose(other)), other)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(answer("a", "", "scheduled") + "\n" + answer("a", "", "success") + "\n" + `{"$set":{"messages":[` + user("u", "go") + `]}}`)
	f.Fuzz(func(t *testing.T, file string) {
		r := &reader{}
		for line := range strings.Lines(file) {
			r.Read(jsonview.Loose(line), func(transcript.Event) {})
		}
		_, err := json.Marshal(r)
		assert.NoError(t, err)
	})
}

func TestContextSizes(t *testing.T) {
	for model, limit := range map[string]int64{"gemini-2.5-pro": 1_048_576, "gemini-3.5-flash": 1_048_576, "gemma-4-31b-it": 256_000, "": 0} {
		told := events(t, "", fmt.Sprintf(`{"id":"a","type":"gemini","content":"hi","model":%q,"tokens":{"input":950000}}`, model))
		assert.Equal(t, limit, told[1].Load.Limit, model)
	}
}
