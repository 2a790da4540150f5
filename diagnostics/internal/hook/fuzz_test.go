package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

// FuzzReceive hands any input to an agent's hook, with a token in the place of each $TOKEN. It may leave one small
// record, in that agent's folder, which can be read again and does not hold the token.
func FuzzReceive(f *testing.F) {
	const common, event = `{"session_id":"s","hook_event_name":`, `"properties":{"sessionID":"s",`
	for _, seed := range []string{
		``, `[]`, `{"session_id":"../../s","hook_event_name":"SessionEnd","cwd":"src"}`,
		common + `"SessionStart","source":"compact"}`,
		common + `"PermissionRequest","tool_name":"Bash","tool_input":{"command":"gh auth $TOKEN \u001b[2J"}}`,
		common + `"PermissionRequest","tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"Is $TOKEN right?"}]}}`,
		common + `"PermissionRequest","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: a.go\n+x"}}`,
		common + `"Notification","notification_type":"ToolPermission","details":{"type":"exec","command":"echo $TOKEN "}}`,
		`{"sessionId":"s","source":"new","initialPrompt":"Use $TOKEN "}`,
		`{"type":"permission.asked",` + event + `"permission":"bash","patterns":["echo $TOKEN "]}}`,
		`{"type":"session.status",` + event + `"status":{"type":"idle"}}}`,
	} {
		for agent := range agents.All {
			f.Add(uint8(agent), seed)
		}
	}
	const tokenBody = "x7Kq2LmZ9vRt4NbW8cYd3HsJ6pGf1AeU5oTi"
	r := newRedactor(f)
	f.Fuzz(func(t *testing.T, number uint8, input string) {
		agent, top := agents.All[int(number)%len(agents.All)].Agent, t.TempDir()
		folder := filepath.Join(top, "state", "hooks")
		input = strings.ReplaceAll(input, " $TOKEN ", " ghp_"+tokenBody+" ")
		err := Receive(source.Settings{Hooks: folder, Redactor: r, Now: time.Now()}, agent, strings.NewReader(input))

		var written []string
		require.NoError(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				written = append(written, path)
			}
			return err
		}))
		if len(written) == 0 {
			return
		}
		require.NoError(t, err)
		require.Len(t, written, 1)
		require.Equal(t, filepath.Join(folder, agent), filepath.Dir(written[0]))
		text, err := os.ReadFile(written[0])
		require.NoError(t, err)
		require.NotContains(t, string(text), tokenBody)
		id, _ := Folder(folder).SessionAt(written[0])
		record, found := Folder(folder).Read(r, agent, id)
		require.True(t, found, "%s", text)
		require.False(t, strings.ContainsAny(record.Text.String(), "\x1b\r\n"), "%q", record.Text)
	})
}
