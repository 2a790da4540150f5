package probe

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMain lets the test binary stand in for a program that runs until its input ends.
func TestMain(m *testing.M) {
	if os.Getenv("PROBE_TEST_CHILD") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func TestProcessFollowsAChildThroughItsLife(t *testing.T) {
	child := exec.Command(os.Args[0], "lib/copilot/index.js")
	child.Env = []string{"PROBE_TEST_CHILD=1"}
	input, err := child.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	defer input.Close()
	pid := child.Process.Pid
	becomes := func(want Life) func() bool { return func() bool { return Process(pid, "copilot", "probe") == want } }

	require.Eventually(t, func() bool { return Process(pid, "copilot") == Alive }, 5*time.Second, 10*time.Millisecond)
	assert.Equal(t, Gone, Process(pid, "codex"), "the pid belongs to another program")
	require.NoError(t, input.Close())
	if runtime.GOOS != "windows" {
		assert.Eventually(t, becomes(Gone), 5*time.Second, 10*time.Millisecond, "a zombie")
	}
	require.NoError(t, child.Wait())
	assert.Eventually(t, becomes(Gone), 5*time.Second, 10*time.Millisecond)
	assert.Equal(t, Unknown, Process(0, "copilot"))
}

func TestNames(t *testing.T) {
	for text, want := range map[string]bool{
		"node20": true, `C:\Tools\Copilot.exe`: true, "/usr/lib/@github/copilot-linux-x64/cli": true,
		"/home/dev/.copilot/events.jsonl": false, "inode-scan": false, "": false,
	} {
		assert.Equal(t, want, names(text, []string{"copilot", "node"}), text)
	}
}

func TestTCP(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, TCP(t.Context(), address))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, TCP(cancelled, address), context.Canceled)

	require.NoError(t, listener.Close())
	assert.ErrorContains(t, TCP(t.Context(), address), "no connection in 3 tries")
}
