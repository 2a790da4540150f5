package hook

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func newRedactor(t testing.TB) *redact.Redactor {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	return r
}

func TestEachAgentsEventsAreUnderstood(t *testing.T) {
	const common, event = `"session_id":"s","hook_event_name":`, `"properties":{"sessionID":"s",`
	for _, c := range []struct{ agent, payload, want string }{
		{"claude", common + `"SessionStart","source":"resume"`, "opened "},
		{"claude", common + `"SessionStart","source":"compact"`, "working "},
		{"claude", common + `"UserPromptSubmit","prompt":"Not kept"`, "working "},
		{"claude", common + `"PermissionRequest","tool_name":"Write","tool_input":{"file_path":"a.go","content":"x"}`, "approval Write a.go"},
		{"claude", common + `"PermissionRequest","tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"Red?"}]}`, "question Red?"},
		{"claude", `"session_id":"parent","agent_id":"s","hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"make"}`, "approval make"},
		{"claude", common + `"StopFailure"`, "stopped "},
		{"claude", common + `"PreToolUse"`, " "},
		{"codex", common + `"PermissionRequest","tool_name":"Bash","tool_input":{"command":"make\n  test"}`, "approval make test"},
		{"codex", common + `"PermissionRequest","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: a.go\n+x"}`, "approval apply_patch a.go"},
		{"codex", common + `"Interrupt"`, "stopped "},
		{"gemini", common + `"Notification","notification_type":"ToolPermission","details":{"type":"exec","command":"make"}`, "approval make"},
		{"gemini", common + `"Notification","notification_type":"ToolPermission","details":{"type":"ask_user"}`, "question "},
		{"gemini", common + `"SessionEnd"`, "closed "},
		{"copilot", `"sessionId":"s","source":"new","initialPrompt":"Go"`, "working "},
		{"copilot", `"sessionId":"s","source":"resume"`, "opened "},
		{"copilot", `"sessionId":"s","stopReason":"end_turn"`, "stopped "},
		{"copilot", `"sessionId":"s","reason":"user_exit"`, "closed "},
		{"opencode", `"type":"session.status",` + event + `"status":{"type":"idle"}}`, "stopped "},
		{"opencode", `"type":"permission.asked",` + event + `"permission":"edit","patterns":["a.go"]}`, "approval edit a.go"},
		{"opencode", `"type":"question.asked",` + event + `"questions":[{"question":"Red?"}]}`, "question Red?"},
		{"opencode", `"type":"permission.replied",` + event + `"reply":"once"}`, "answered "},
	} {
		settings := source.Settings{Hooks: t.TempDir(), Redactor: newRedactor(t), Now: time.Now()}
		neverEnds := io.MultiReader(strings.NewReader("{"+c.payload+"}"), iotest.ErrReader(assert.AnError))
		require.NoError(t, Receive(settings, c.agent, neverEnds), c.payload)
		record, _ := Folder(settings.Hooks).Read(settings.Redactor, c.agent, "s")
		assert.Equal(t, c.want, fmt.Sprintf("%s %s", record.Type, record.Text), c.payload)
	}
}

func TestARecordIsBounded(t *testing.T) {
	settings := source.Settings{Hooks: t.TempDir(), Redactor: newRedactor(t), Now: time.Now()}
	receive := func(size int) error {
		const payload = `{"session_id":"s","hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"%s"}}`
		return Receive(settings, "claude", strings.NewReader(fmt.Sprintf(payload, strings.Repeat("ls; ", size/4))))
	}
	require.NoError(t, receive(1<<20))
	assert.Less(t, len(readSmall(Folder(settings.Hooks).path("claude", "s"))), 1000)
	require.ErrorContains(t, receive(maxPayloadBytes), "over 16 MiB")
}

func TestANewSessionMakesRoom(t *testing.T) {
	f, now := Folder(t.TempDir()), time.Now()
	add := func(id string, age time.Duration) {
		require.NoError(t, replace(f.path("codex", id), nil))
		require.NoError(t, os.Chtimes(f.path("codex", id), now, now.Add(-age)))
	}
	add("old", keptFor+time.Hour)
	add("recent", keptFor-time.Hour)
	require.NoError(t, f.Write("codex", "first", Record{At: now}))
	assert.NotContains(t, f.Sessions("codex"), "old")
	assert.Contains(t, f.Sessions("codex"), "recent")

	for i := range maxRecords - 2 {
		add(fmt.Sprint(i), time.Hour)
	}
	require.NoError(t, f.Write("codex", "second", Record{At: now}))
	assert.Len(t, f.Sessions("codex"), maxRecords)
	assert.NotContains(t, f.Sessions("codex"), "recent")
}
