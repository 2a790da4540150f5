//go:build unix

package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// watchedAgent is a real agent, with snagwatch in the same home folder.
type watchedAgent struct {
	*agenttest.Agent
	t testing.TB
}

func (a watchedAgent) snagwatch(args ...string) *exec.Cmd {
	cmd := exec.Command("snagwatch", args...)
	cmd.Env = append([]string{noExitDelay}, a.Env...)
	return cmd
}

func (a watchedAgent) output(args ...string) string {
	out, err := a.snagwatch(args...).Output()
	require.NoError(a.t, err, "%s", out)
	return string(out)
}

// open starts the agent's UI, with or without hooks.
func (a watchedAgent) open(hooked bool) *agenttest.Terminal {
	if hooked {
		a.output("hooks", "install", a.Name, "--yes")
	}
	term := a.Open()
	if hooked && a.Name == "codex" {
		term.TrustHooks()
	}
	return term
}

// seenSession is a session in the JSON.
type seenSession struct {
	State    string
	Wait     struct{ Kind, Text string }
	Terminal struct{ Pane, Socket string }
}

// scanUntil scans until the one session is in a state.
func (a watchedAgent) scanUntil(state string) seenSession {
	a.t.Helper()
	for deadline := time.Now().Add(agenttest.Patience); ; time.Sleep(200 * time.Millisecond) {
		var report struct{ Sessions []seenSession }
		require.NoError(a.t, json.Unmarshal([]byte(a.output("scan", "--format", "json")), &report))
		if len(report.Sessions) == 1 && report.Sessions[0].State == state {
			return report.Sessions[0]
		}
		require.True(a.t, time.Now().Before(deadline), "not %s: %+v", state, report.Sessions)
	}
}

// hookedAgents returns those that CI has, and any others that are in SNAGWATCH_AGENTS.
func hookedAgents() []string {
	names := []string{"claude", "codex", "copilot"}
	for _, name := range []string{"gemini", "opencode"} {
		if _, err := os.Stat(filepath.Join(os.Getenv("SNAGWATCH_AGENTS"), name)); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func TestHooksFollowARealAgentThroughAnApproval(t *testing.T) {
	t.Parallel()
	for _, name := range hookedAgents() {
		t.Run(name, func(t *testing.T) {
			testenv.Costly(t, "it drives a coding agent's UI")
			t.Parallel()
			a := watchedAgent{agenttest.New(t, name), t}
			term := a.open(true)

			// The command writes nothing until the test lets it end. Codex looks in on it after 10 seconds, and then hangs.
			const command = "touch begun; until test -e go; do sleep 1; done"
			a.Model.Play(a.Shell(command), agenttest.Turn{Hang: true})
			term.Prompt("Run it")
			waiting := a.scanUntil("waiting")
			for deadline := time.Now().Add(agenttest.Patience); waiting.Wait.Text == "" && time.Now().Before(deadline); {
				waiting = a.scanUntil("waiting") // Claude Code's own status can come before its hook
			}
			assert.Equal(t, "approval", waiting.Wait.Kind)
			assert.Equal(t, command, waiting.Wait.Text)
			assert.Equal(t, term.Pane, waiting.Terminal.Pane)
			assert.Equal(t, term.Socket, waiting.Terminal.Socket)
			assert.NoFileExists(t, filepath.Join(a.Project, "begun"), "the hook must not answer")
			assert.Regexp(t, `ok +hooks +`+name+`: the last event came`, a.output("doctor"))

			time.Sleep(time.Second / 2) // a command that starts sooner than a person can answer is not taken for the answer
			term.Approve()
			assert.Empty(t, a.scanUntil("working").Wait)

			require.NoError(t, os.WriteFile(filepath.Join(a.Project, "go"), nil, 0o600))
			require.Eventually(t, func() bool { return len(a.Model.Requests()) == 2 }, agenttest.Patience, 50*time.Millisecond)
			assert.FileExists(t, filepath.Join(a.Project, "begun"))
			term.Kill()
			a.scanUntil("died")
		})
	}
}
