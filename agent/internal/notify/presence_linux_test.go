package notify

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// TestPresenceInARealTerminal has a second tmux server stand for the person's terminal.
func TestPresenceInARealTerminal(t *testing.T) {
	t.Parallel()
	program, w := testenv.Program(t, "tmux"), newWorld(t, config.Webhook)
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	agents, person := filepath.Join(dir, "agents"), filepath.Join(dir, "person")
	tmux := func(socket string, args ...string) string {
		cmd := exec.Command(program, append([]string{"-f", os.DevNull, "-S", socket}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		out, err := cmd.CombinedOutput()
		if err != nil { // not require, since conditions are polled from other goroutines
			t.Errorf("tmux %s: %v: %s", args[0], err, out)
		}
		return strings.TrimSpace(string(out))
	}
	open := func(args ...string) finding.Terminal {
		pane, pid, _ := strings.Cut(tmux(agents, append(args, "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "cat", "-")...), " ")
		number, err := strconv.Atoi(pid)
		require.NoError(t, err)
		return finding.Terminal{Pane: w.text(pane), Socket: w.text(agents), PID: number}
	}
	shown, hidden := open("new-session", "-s", "my work"), open("new-window")
	t.Cleanup(func() { tmux(agents, "kill-server") })
	assert.Equal(t, presence{pane: "my work:0.0"}, system{}.presenceAt(t.Context(), shown), "nobody is attached")

	tmux(person, "new-session", "-d", "env", "-u", "TMUX", program, "-S", agents, "attach", ";", "set", "remain-on-exit", "on")
	t.Cleanup(func() { tmux(person, "kill-server") })
	began := time.Now()
	for _, at := range []finding.Terminal{shown, {PID: shown.PID}} {
		assert.Eventually(t, func() bool {
			tmux(person, "send-keys", "y", "Enter")
			return system{}.presenceAt(t.Context(), at).lastKey.After(began)
		}, time.Minute, 200*time.Millisecond, "%v", at)
	}
	assert.Equal(t, presence{pane: "my work:1.0"}, system{}.presenceAt(t.Context(), hidden))
	assert.Zero(t, system{}.presenceAt(t.Context(), finding.Terminal{Pane: shown.Pane, Socket: w.text(filepath.Join(dir, "gone"))}))
}
