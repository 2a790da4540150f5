//go:build unix

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

func TestFollowInATerminalAndAPipe(t *testing.T) {
	t.Parallel()
	program, w := testenv.Program(t, "tmux"), &world{t: t, home: t.TempDir()}
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	tmux := func(args ...string) string {
		cmd := exec.Command(program, append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "socket")}, args...)...)
		cmd.Dir, cmd.Env = w.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "SHELL=/bin/sh", noExitDelay}
		out, err := cmd.CombinedOutput()
		if err != nil { // not require, since conditions are polled from other goroutines
			t.Errorf("tmux %s: %v: %s", args[0], err, out)
		}
		return string(out)
	}
	await := func(read func() string, pattern string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Regexp(t, pattern, read()) }, time.Minute, 50*time.Millisecond)
	}
	screen := func() string { return tmux("capture-pane", "-p", "-t", "view") }
	piped := func() string {
		lines, _ := os.ReadFile(filepath.Join(w.home, "lines")) // it may not be there yet
		return string(lines)
	}
	tmux("new-session", "-d", "-s", "view", "-x", "100", "-y", "20",
		`echo before; was=$(stty -g); snagwatch sessions --follow; echo "exit $?"; [ "$was" = "$(stty -g)" ] && echo restored; cat`)
	t.Cleanup(func() { tmux("kill-server") })
	tmux("new-session", "-d", "-s", "pipe", "snagwatch sessions --follow --format line | cat > lines")
	await(screen, `No watch is running \(nothing has been scanned\)`)
	await(piped, `no scan yet`)

	require.NoError(t, os.Mkdir(filepath.Join(w.home, "s"), 0o700))
	for i, event := range [][2]string{
		{"session.start", `{"sessionId":"s","version":1,"producer":"copilot-agent","context":{"cwd":"/src/shop"}}`},
		{"user.message", `{"content":"Ship it"}`}, {"assistant.message", `{"content":"Done. Shall I push?"}`}, {"assistant.turn_end", `{}`},
	} {
		w.append("s/events.jsonl", fmt.Sprintf(`{"type":%q,"data":%s,"id":"e%d","timestamp":%q,"parentId":null}`,
			event[0], event[1], i, time.Now().Add(-3*time.Hour).Format(time.RFC3339)))
	}
	tmux("new-session", "-d", "-s", "watch", "exec snagwatch watch s")
	await(screen, `(?s)1 needs you.*It asks you: Shall I push\?.*A watch is keeping this up to date`)
	await(piped, `\Ano scan yet\n(none needs you\n)?1 needs you: shop question 3h\n\z`)

	tmux("send-keys", "-t", "watch", "C-c")
	tmux("resize-window", "-t", "view", "-x", "80", "-y", "4")
	await(screen, `\Asnagwatch: .*\n\n… and \d+ more lines\nNo watch is running \(last scan`)
	tmux("resize-window", "-t", "view", "-y", "20")
	tmux("send-keys", "-t", "view", "q")
	await(screen, `\Abefore\nexit 0\nrestored\n`)
}
