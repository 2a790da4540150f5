//go:build unix

package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	twoEvents = settings{Events: []string{"Start", "Stop"}, Entry: `{"hooks": [{"command": %s}]}`}
	program   = Command{"/bin/sw"}
)

// layouts holds settings as people keep them, before and after. OURS stands for an entry.
var layouts = map[string][2]string{
	"one line": {`{"a":1}`, `{"a":1, "hooks": {"Start": [OURS], "Stop": [OURS]}}`},
	"tabs and CRLF, after a byte order mark": {
		"\ufeff{\r\n\t\"a\": 1\r\n}\r\n",
		"\ufeff{\r\n\t\"a\": 1,\r\n\t\"hooks\": {\r\n\t\t\"Start\": [\r\n\t\t\tOURS\r\n\t\t],\r\n\t\t\"Stop\": [\r\n\t\t\tOURS\r\n\t\t]\r\n\t}\r\n}\r\n",
	},
	"comments and hooks of one's own": {`// mine
{
    "hooks": {
        "Stop": [
            {"hooks": [{"command": "othertool hook claude; exit 0"}]} // keep, please
            // more to come
        ],
        "Start": [{"hooks": []}], /* empty */
    },
    "z": "\u00e9; exit 0 # snagwatch"
} // end`, `// mine
{
    "hooks": {
        "Stop": [
            {"hooks": [{"command": "othertool hook claude; exit 0"}]}, // keep, please
            // more to come
            OURS
        ],
        "Start": [{"hooks": []}, OURS], /* empty */
    },
    "z": "\u00e9; exit 0 # snagwatch"
} // end`},
	"trailing commas": {
		"{\n  \"hooks\": {\n    \"Stop\": [1,],\n  },\n}",
		"{\n  \"hooks\": {\n    \"Stop\": [1, OURS,],\n    \"Start\": [\n      OURS\n    ],\n  },\n}",
	},
	"a key that stands twice": {`{"hooks":1,"hooks":{"Stop":[1]}}`, `{"hooks":1,"hooks":{"Stop":[1, OURS], "Start": [OURS]}}`},
}

func TestOnlyOurEntriesComeAndGo(t *testing.T) {
	for name, texts := range layouts {
		after, err := twoEvents.with([]byte(texts[0]), program)
		require.NoError(t, err, name)
		assert.Equal(t, strings.ReplaceAll(texts[1], "OURS", `{"hooks": [{"command": "/bin/sw; exit 0 # snagwatch"}]}`), string(after), name)
		back, err := twoEvents.without(after)
		require.NoError(t, err, name)
		assert.Equal(t, texts[0], string(back), name)
	}
}

func TestAHookChangesInItsPlaceAndLeavesItsNeighbours(t *testing.T) {
	const old = `{"command": "/old; exit 0 # snagwatch"}`
	before := `{"hooks": {"Old": [{"hooks": [` + old + `]}], "Start": [{"hooks": [` + old + `, 7]}, 8], "Stop": [{"matcher": "", "hooks": [` + old + `]}, 9]}}`
	after, err := twoEvents.with([]byte(before), program)
	require.NoError(t, err)
	const ours = `{"command": "/bin/sw; exit 0 # snagwatch"}`
	assert.JSONEq(t, `{"hooks": {"Start": [{"hooks": [`+ours+`, 7]}, 8], "Stop": [{"matcher": "", "hooks": [`+ours+`]}, 9]}}`, string(after))
	after, err = twoEvents.without(after)
	require.NoError(t, err)
	assert.JSONEq(t, `{"hooks": {"Start": [{"hooks": [7]}, 8], "Stop": [9]}}`, string(after))
}

func FuzzInstallingIsIdempotentAndKeepsTheRest(f *testing.F) {
	for _, texts := range layouts {
		f.Add([]byte(texts[0]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		once, err := twoEvents.with(text, program)
		if err != nil {
			assert.NotEmpty(t, text)
			return
		}
		twice, err := twoEvents.with(once, program)
		require.NoError(t, err)
		assert.Equal(t, string(once), string(twice))
		back, err := twoEvents.without(once)
		require.NoError(t, err)
		if !strings.Contains(string(text), lineEnd) {
			assert.Equal(t, strings.Count(string(text), "/"), strings.Count(string(back), "/"), "no comment is lost")
		}
	})
}

// agentIn returns an agent whose file holds a text, unless that is nil.
func agentIn(t *testing.T, name string, text []byte) Agent {
	all := Agents(t.TempDir(), os.Getenv)
	a := all[slices.IndexFunc(all, func(a Agent) bool { return a.Name == name })]
	require.NoError(t, os.MkdirAll(filepath.Dir(a.File), 0o700))
	if text != nil {
		require.NoError(t, os.WriteFile(a.File, text, 0o600))
	}
	return a
}

func install(t *testing.T, a Agent, command Command) {
	change, err := a.Install(command)
	require.NoError(t, err)
	require.NoError(t, change.Apply())
}

func remove(t *testing.T, a Agent) {
	change, err := a.Remove()
	require.NoError(t, err)
	require.NoError(t, change.Apply())
}

func contents(t *testing.T, path string) []byte {
	text, err := readFile(path)
	require.NoError(t, err)
	return text
}

func TestRemovingGivesBackWhatWasThere(t *testing.T) {
	for _, a := range Agents(t.TempDir(), os.Getenv) {
		install(t, a, program)
		remove(t, a)
		assert.NoFileExists(t, a.File)
	}
	for _, text := range []string{"", "\n", "{}", "{ }\n", `{"hooks": {}}`, "{\n \"hooks\": {\"Stop\": []}\n}"} {
		a := agentIn(t, "claude", []byte(text))
		install(t, a, Command{"/old"})
		install(t, a, program)
		remove(t, a)
		assert.Equal(t, []byte(text), contents(t, a.File))
		assert.NoFileExists(t, a.Copy())
	}
}

func TestRemovingKeepsLaterChanges(t *testing.T) {
	a := agentIn(t, "gemini", []byte(`{"theme": "dark"}`))
	install(t, a, program)
	rewritten, err := hujson.Format([]byte(strings.Replace(string(contents(t, a.File)), "dark", "light", 1)))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(a.File, rewritten, 0o600))
	remove(t, a)
	assert.JSONEq(t, `{"theme": "light"}`, string(contents(t, a.File)))
	assert.JSONEq(t, `{"theme": "dark"}`, string(contents(t, a.Copy())))
}

func TestALinkAndAModeStay(t *testing.T) {
	a, target := agentIn(t, "claude", nil), filepath.Join(t.TempDir(), "dotfile")
	require.NoError(t, os.WriteFile(target, []byte("{}"), 0o600))
	require.NoError(t, os.Chmod(target, 0o664))
	require.NoError(t, os.Symlink(target, a.File))
	install(t, a, program)
	assert.Contains(t, string(contents(t, target)), lineEnd)
	for path, mode := range map[string]os.FileMode{a.File: os.ModeSymlink | 0o777, target: 0o664, a.Copy(): 0o600} {
		info, err := os.Lstat(path)
		require.NoError(t, err)
		assert.Equal(t, mode.Type(), info.Mode().Type(), path)
		assert.True(t, mode.Type() != 0 || mode == info.Mode(), "%s is %s", path, info.Mode())
	}
}

func TestWhatCannotBeChangedSafelyIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\" 1}": "line 2", "[]": "no JSON object", `{"hooks": null}`: "not an object", `{"hooks": {"Stop": {}}}`: "not a list",
		"\xff\xfe{\x00}\x00": "not UTF-8",
	} {
		_, err := agentIn(t, "claude", []byte(text)).Install(program)
		require.ErrorContains(t, err, cause)
	}
	_, err := agentIn(t, "opencode", []byte("export const Mine = 1")).Remove()
	require.ErrorContains(t, err, "snagwatch did not write it")

	for cause, spoil := range map[string]func(path string) error{
		"read-only":   func(path string) error { return os.Chmod(path, 0o444) },
		"has changed": func(path string) error { return os.WriteFile(path, []byte("{ }"), 0o600) },
	} {
		a := agentIn(t, "claude", []byte("{}"))
		change, err := a.Install(program)
		require.NoError(t, err)
		require.NoError(t, spoil(a.File))
		require.ErrorContains(t, change.Apply(), cause)
		assert.NotContains(t, string(contents(t, a.File)), lineEnd)
	}
}

func TestAnOddPathRunsAndAMovedOneIsNoticed(t *testing.T) {
	path, state := filepath.Join(t.TempDir(), `my "own" it's $HOME; é`), t.TempDir()
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho \"$3\"; exit 2\n"), 0o700))
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	evidence := Evidence{StateDir: state, Redactor: r, Now: time.Now()}
	agents := Agents(t.TempDir(), os.Getenv)
	for _, a := range agents {
		install(t, a, Command{path, "hook", "--state", state})
		assert.Equal(t, Installed, a.Status(evidence).State, a.Name)
	}
	line := gjson.GetBytes(contents(t, agents[0].File), "hooks.Stop.0.hooks.0.command").Str
	out, err := exec.Command(testenv.Program(t, "sh"), "-c", line).Output()
	require.NoError(t, err, "the program's exit code must not reach the agent")
	assert.Equal(t, state+"\n", string(out))

	require.NoError(t, os.Remove(path))
	for _, a := range agents {
		assert.Contains(t, a.Status(evidence).Detail, "has been moved", a.Name)
	}
}

func TestTheAgentsOwnVariablesMoveTheirSettings(t *testing.T) {
	env := map[string]string{
		"HOME": "/h", "CLAUDE_CONFIG_DIR": "~/a", "CODEX_HOME": "/b", "COPILOT_HOME": "/c", "GEMINI_CLI_HOME": "/d", "XDG_CONFIG_HOME": "/e",
	}
	var files []string
	for _, a := range Agents("", func(name string) string { return env[name] }) {
		files = append(files, a.File)
	}
	assert.Equal(t, []string{
		"/h/a/settings.json", "/b/hooks.json", "/c/hooks/snagwatch.json", "/d/.gemini/settings.json", "/e/opencode/plugins/snagwatch.js",
	}, files)
}

// playToPlugin gives OpenCode's plugin a turn in the words of each version. It asks twice at once, and is answered twice.
const playToPlugin = `
const plugin = (await import(process.argv[1])).default, sessionID = "s"
const { event } = await plugin.server({ directory: "/v1" })
for (const [type, about] of [
  ["session.status", { status: { type: "busy" } }], ["session.status", { status: { type: "busy" } }], ["message.updated", {}],
  ["permission.asked", { id: "a" }], ["permission.asked", { id: "b" }],
  ["permission.replied", { requestID: "a" }], ["permission.replied", { requestID: "b" }], ["session.status", { status: { type: "idle" } }],
]) await event({ event: { type, properties: { sessionID, ...about } } })
plugin.setup({ location: { directory: "/v2" }, event: { subscribe: () => [
  ["session.execution.started", {}], ["session.step.started", {}], ["form.created", { form: { id: "c", sessionID } }],
  ["form.cancelled", { id: "c" }], ["session.execution.interrupted", {}],
].map(([type, about]) => ({ type, data: { sessionID, ...about } })) } })
`

func TestThePluginSendsOnlyWhatChangesAWait(t *testing.T) {
	node, a, sent := testenv.Program(t, "node"), agentIn(t, "opencode", nil), filepath.Join(t.TempDir(), "sent")
	a.File = strings.TrimSuffix(a.File, ".js") + ".mjs"
	install(t, a, Command{"sh", "-c", `(cat; echo) >> "$0"`, sent})
	out, err := exec.Command(node, "--input-type=module", "-e", playToPlugin, a.File).CombinedOutput()
	require.NoError(t, err, "%s", out)
	var events []string
	for line := range strings.Lines(string(contents(t, sent))) {
		event := gjson.GetMany(line, "cwd", "type", "properties.status.type", "properties.id")
		events = append(events, event[0].Str+" "+event[1].Str+" "+event[2].Str+event[3].Str)
	}
	assert.Equal(t, []string{
		"/v1 session.status busy", "/v1 permission.asked a", "/v1 permission.asked b", "/v1 permission.replied ", "/v1 session.status idle",
		"/v2 session.status busy", "/v2 question.asked c", "/v2 question.replied ", "/v2 session.status idle",
	}, events)
}
