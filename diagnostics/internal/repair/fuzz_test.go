package repair

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzRepair repairs any transcript. The original must stay as it is, a refusal must write nothing, and a copy must hold
// only whole records, one to a line.
func FuzzRepair(f *testing.F) {
	const (
		copilotHeader = `{"type":"session.start","id":"1","timestamp":"2026-03-01T10:00:00Z","data":{"sessionId":"` + id + `"}}` + "\n"
		copilotPrompt = `{"type":"user.message","id":"2","parentId":"1","timestamp":"2026-03-01T10:00:01Z","data":{"content":"Go"}}` + "\n"
		geminiHeader  = `{"sessionId":"` + id + `","projectHash":"p","startTime":"2026-03-01T10:00:00Z"}` + "\n"
		geminiPrompt  = `{"id":"1","timestamp":"2026-03-01T10:00:01Z","type":"user","content":"Go"}` + "\n"
	)
	paths := []string{
		claudePath, codexPath, ".copilot/session-state/" + id + "/events.jsonl",
		".gemini/tmp/src/chats/session-2026-03-01T10-00-" + id[:8] + ".jsonl",
	}
	for agent, whole := range []string{turns(2), codexHeader + codexPrompt, copilotHeader + copilotPrompt, geminiHeader + geminiPrompt} {
		for _, text := range []string{
			whole + "\x00\x00", whole + `{"ti` + "\x00", strings.Replace(whole, "\n", "", 1),
			strings.Replace(whole, "Go", "G\no", 1), strings.Replace(whole, "Go", "G\u2028o", 1),
		} {
			f.Add(uint8(agent), []byte(text))
		}
	}
	f.Add(uint8(0), []byte(turns(2)+claude("p3", "gone", "user", `"Go"`)))
	f.Add(uint8(0), []byte(turns(1)+claude("p2", "a1", "user", "["+fmt.Sprintf(image, "NEW")+"]")+refused("p2", "bad image")))
	f.Add(uint8(0), []byte(turns(1)+claude("p2", "a1", "user", `"\ud83d."`)+refused("p2", "no low surrogate in string")))
	f.Add(uint8(0), []byte(turns(1)+claude("a2", "a1", "assistant", `[{"type":"thinking","signature":"s"},{"type":"text","text":"t"}]`)+
		refused("a2", "Invalid signature in thinking block")))

	f.Fuzz(func(t *testing.T, agent uint8, text []byte) {
		home := t.TempDir()
		path := write(t, home, filepath.FromSlash(paths[int(agent)%len(paths)]), string(text))
		before := tree(t, home)
		p, err := prepare(path)
		require.Equal(t, before, tree(t, home))
		if err != nil {
			return
		}
		require.NoError(t, p.Write(t.Context()))
		original, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, text, original)

		require.True(t, strings.HasPrefix(p.main().target, home), p.main().target)
		copied, err := os.ReadFile(p.main().target)
		require.NoError(t, err)
		for line := range bytes.Lines(copied) {
			require.True(t, json.Valid(line) && bytes.HasSuffix(line, []byte("}\n")), "%q", line)
		}
	})
}
