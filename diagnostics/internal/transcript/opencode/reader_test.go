package opencode

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// events reads the records, saving and restoring the reader after each.
func events(t require.TestingT, records []string) (all []transcript.Event) {
	state := []byte("{}")
	for _, record := range records {
		r := Format.NewReader("")
		require.NoError(t, json.Unmarshal(state, r))
		require.True(t, jsonview.Valid(record), record)
		r.Read(jsonview.Loose(record), func(e transcript.Event) { all = append(all, e) })
		var err error
		state, err = json.Marshal(r)
		require.NoError(t, err)
	}
	return all
}

var names = map[transcript.Type]string{
	transcript.Prompt: "prompt", transcript.Request: "request", transcript.Reply: "reply", transcript.CallStart: "start",
	transcript.CallEnd: "end", transcript.TurnEnd: "done", transcript.Abort: "abort", transcript.Failure: "failure",
	transcript.Retry: "retry", transcript.Usage: "usage", transcript.Compaction: "compaction", transcript.Plan: "plan",
	transcript.Resume: "resume", transcript.Progress: "progress", transcript.ChildStart: "child", transcript.ChildEnd: "child-end",
	transcript.SecondWriter: "second-writer",
}

func story(events []transcript.Event) string {
	var words []string
	for _, e := range events {
		if e.Type != transcript.Meta {
			words = append(words, names[e.Type]+[]string{"", ":failed", ":interrupted", ":refused"}[e.Outcome]+[]string{"", ":steering", ":automatic", ":notice"}[e.Origin])
		}
	}
	return strings.Join(words, " ")
}

func user(at int, parts ...string) string {
	return fmt.Sprintf(`{"info":{"id":"m%d","role":"user","time":{"created":%[1]d},"summary":{"diffs":[]}},"parts":[%s]}`, at, strings.Join(parts, ","))
}

// assistant is still open if end is 0.
func assistant(at, end int, fields string, parts ...string) string {
	return fmt.Sprintf(`{"info":{"id":"m%d","role":"assistant","time":{"created":%[1]d,"completed":%d},%s},"parts":[%s]}`, at, end, fields, strings.Join(parts, ","))
}

func called(name, state string) string {
	return fmt.Sprintf(`{"type":"tool","tool":%q,"callID":"c","state":{%s}}`, name, state)
}

func export(messages ...string) string {
	return `{"info":{"id":"ses_1","title":"New session - 2026-01-01","directory":"/src"},"messages":[` + strings.Join(messages, ",") + "]}"
}

func exported(t *testing.T, document string) []transcript.Event {
	var records []string
	exportRecords(jsonview.Loose(document), func(record string, _ int) { records = append(records, record) })
	return events(t, records)
}

func TestEvents(t *testing.T) {
	const (
		text, stop, goOn = `{"type":"text","text":"hi"}`, `"finish":"stop"`, `"finish":"tool-calls"`
		refusal          = `"status":"error","error":"Error: The user rejected permission to use this specific tool call`
		apiError         = `"error":{"name":"APIError","data":{"message":"no","statusCode":400}}`
	)
	synthetic := func(text string) string { return fmt.Sprintf(`{"type":"text","synthetic":true,"text":%q}`, text) }
	late := called("bash", `"status":"completed","time":{"start":3,"end":8}`)
	for name, c := range map[string]struct {
		messages []string
		want     string
	}{
		"an empty reply":     {[]string{user(1, text), assistant(2, 3, stop)}, "prompt request reply done"},
		"an attached file":   {[]string{user(1, synthetic("Called the Read tool"), text, text)}, "prompt"},
		"a note for the eye": {[]string{user(1, `{"type":"text","text":"x","ignored":true}`)}, ""},
		"a command":          {[]string{user(1, `{"type":"subtask","description":"review"}`)}, "prompt"},
		"a shell escape": {
			[]string{user(1, synthetic("The following tool was executed by the user")), assistant(2, 9, `"cost":0`, late)}, "",
		},
		"a queued prompt loses no call, and keeps the turn open": {
			[]string{assistant(2, 9, stop, late), user(5, text), assistant(10, 11, stop, text)},
			"request reply start prompt:steering end request reply done",
		},
		"a new process after a kill": {
			[]string{assistant(2, 0, `"cost":0`, called("bash", `"status":"running"`)), user(5, text), assistant(6, 7, stop, text)},
			"request reply start prompt:steering resume request reply done",
		},
		"a second process": {
			[]string{assistant(2, 9, goOn, late), user(5, text), assistant(6, 7, stop, text)},
			"request reply start prompt:steering resume request reply done end second-writer",
		},
		"killed while streaming": {
			[]string{assistant(2, 0, `"cost":0`, `{"type":"text","text":"","time":{"start":2}}`, called("bash", `"status":"pending"`))}, "request",
		},
		"a refusal ends the turn": {[]string{assistant(2, 3, goOn, called("edit", refusal+`."`))}, "request reply start end:refused abort"},
		"feedback does not":       {[]string{assistant(2, 3, goOn, called("edit", refusal+` with the following feedback: x"`))}, "request reply start end:refused"},
		"a command's timeout":     {[]string{assistant(2, 3, goOn, called("bash", `"status":"completed","metadata":{"exit":null}`))}, "request reply start end:failed"},
		"a retry":                 {[]string{assistant(2, 3, apiError, `{"type":"retry",`+apiError+`}`)}, "request retry failure"},
		"a to-do list":            {[]string{assistant(2, 3, goOn, called("todowrite", `"status":"completed"`))}, "request reply start end plan"},
		"a manual compaction":     {[]string{user(1, `{"type":"compaction","auto":false}`), assistant(2, 3, stop+`,"summary":true`, text)}, "request compaction done"},
		"an automatic compaction": {
			[]string{user(1, `{"type":"compaction","auto":true}`), assistant(2, 3, stop+`,"summary":true`, text), user(4, synthetic("Continue if you have next steps"))},
			"request compaction:automatic prompt:automatic",
		},
		"a failed compaction": {
			[]string{user(1, `{"type":"compaction","auto":true}`), assistant(2, 3, apiError+`,"summary":true`)}, "request compaction:failed:automatic failure",
		},
		"a sub-agent in the background": {
			[]string{
				assistant(2, 3, goOn, called("task", `"status":"completed","metadata":{"background":true,"sessionId":"ses_2"}`)),
				user(4, synthetic(`<task id="ses_2" state="completed">`)), assistant(5, 0, `"cost":0`),
			},
			"request reply start end child child-end prompt:notice request",
		},
		"wrong types": {[]string{`7`, `{"info":{"role":1},"parts":[3,{"type":"tool","state":4}]}`}, ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, story(exported(t, export(c.messages...)))) })
	}
}

func TestTokens(t *testing.T) {
	const tokens = `"tokens":{"total":%d,"input":1,"output":10,"reasoning":5,"cache":{"read":20,"write":3}}`
	for total, output := range map[int]int64{39: 15, 34: 10, 0: 10} {
		got := exported(t, export(assistant(1, 2, fmt.Sprintf(tokens, total)+`,"modelID":"m"`)))[2]
		assert.Equal(t, transcript.Tokens{Input: 24, Cached: 20, Output: output}, got.Usage)
		assert.Equal(t, transcript.Load{Model: "m", Context: 24, CacheRead: 20, CacheWrite: 3}, got.Load)
	}
	finish := `{"type":"step-finish",` + fmt.Sprintf(tokens, 0) + "}"
	assert.Equal(t, "request usage usage", story(exported(t, export(assistant(1, 2, fmt.Sprintf(tokens, 0), finish, finish)))))
}

func TestExports(t *testing.T) {
	compact := export(user(1, `{"type":"text","text":"\"say \\\"hi\\\"\""}`))
	for _, document := range []string{compact, jsonview.Loose(compact).Query("@pretty").Raw()} {
		assert.True(t, isExport(jsonview.Loose(document[:60])))
		got := exported(t, document)
		assert.Equal(t, transcript.Info{ID: "ses_1", Folder: "/src"}, got[0].Info)
		assert.Equal(t, `say "hi"`, got[1].Text)
	}
	assert.False(t, isExport(jsonview.Loose(compact+"\n"+compact)))
	assert.False(t, isExport(jsonview.Loose(`{"info":{"id":"api"},"messages":[]}`)))
}

func TestTools(t *testing.T) {
	patch := tool("apply_patch", jsonview.Loose(`{"patchText":"*** Update File: a.go\n+x\n*** Add File: b.go\n"}`))
	assert.Equal(t, []string{"a.go", "b.go"}, patch.Files)
	assert.Empty(t, tool("read", jsonview.Loose(`{"filePath":"a"}`)).Range)
	assert.NotEmpty(t, tool("read", jsonview.Loose(`{"filePath":"a","offset":9}`)).Range)
	assert.Equal(t, tool("bash", jsonview.Loose(`{"command":"ls","description":"one"}`)), tool("bash", jsonview.Loose(`{"description":"two","command":"ls"}`)))
}

func TestRelocated(t *testing.T) {
	places := func(shared, file string) []string {
		return relocated("home", func(name string) string { return map[string]string{"XDG_DATA_HOME": shared, "OPENCODE_DB": file}[name] })
	}
	absolute := filepath.Join(t.TempDir(), "my.db")
	assert.Empty(t, places("", ":memory:"))
	assert.Equal(t, []string{absolute}, places("", absolute))
	assert.Equal(t, []string{filepath.Join("home", folder, "my.db")}, places("", "my.db"))
	assert.Equal(t, []string{filepath.Join("data", "opencode"), filepath.Join("data", "opencode", "my.db")}, places("data", "my.db"))
}

func FuzzExport(f *testing.F) {
	f.Add(export(user(1, `{"type":"text","text":"hi"}`), assistant(2, 3, `"finish":"stop"`, called("bash", `"status":"completed"`))))
	f.Fuzz(func(t *testing.T, document string) {
		if jsonview.Valid(document) {
			exported(t, document) // requires each record to be JSON
		}
	})
}
