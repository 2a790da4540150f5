package agenttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// Terminal is an agent's UI in a tmux server of its own, which ends with the test.
type Terminal struct {
	// Socket is the server's, and Pane the id of the agent's pane.
	Socket, Pane string

	agent *Agent
	tmux  string
	pid   int32
}

// review is how Codex asks to have new hooks trusted.
const review = "Hooks need review"

// Open starts the agent's UI.
func (a *Agent) Open(args ...string) *Terminal {
	a.t.Helper()
	tmux := testenv.Program(a.t, "tmux")
	folder, err := os.MkdirTemp("", "tmux") // a test's own folder can be too long for a socket
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = os.RemoveAll(folder) })
	term := &Terminal{Socket: filepath.Join(folder, "socket"), agent: a, tmux: tmux}
	start := []string{"new-session", "-d", "-x", "160", "-y", "50", "-P", "-F", "#{pane_id} #{pane_pid}", "env", a.program}
	pane, pid, _ := strings.Cut(strings.TrimSpace(term.run(slices.Concat(start, args)...)), " ")
	number, err := strconv.ParseInt(pid, 10, 32)
	require.NoError(a.t, err)
	term.Pane, term.pid = pane, int32(number)
	a.t.Cleanup(term.Kill)
	term.Await(setups[a.Name].ready + "|" + review)
	return term
}

func (term *Terminal) run(args ...string) string {
	term.agent.t.Helper()
	cmd := exec.Command(term.tmux, slices.Concat([]string{"-S", term.Socket, "-f", os.DevNull}, args)...)
	cmd.Dir, cmd.Env = term.agent.Project, append(slices.Clone(term.agent.Env), "SHELL=/bin/sh")
	out, err := cmd.CombinedOutput()
	require.NoError(term.agent.t, err, "tmux %s: %s", args[0], out)
	return string(out)
}

// Screen returns the text that is shown.
func (term *Terminal) Screen() string { return term.run("capture-pane", "-p") }

// Await waits until the screen matches a regular expression.
func (term *Terminal) Await(pattern string) {
	term.agent.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.Now().Add(Patience)
	for screen := term.Screen(); !wanted.MatchString(screen); screen = term.Screen() {
		require.True(term.agent.t, time.Now().Before(deadline), "the screen does not show %q:\n%s", pattern, screen)
		time.Sleep(50 * time.Millisecond)
	}
}

// TrustHooks says yes to Codex's question about new hooks.
func (term *Terminal) TrustHooks() {
	term.agent.t.Helper()
	term.Await(review)
	term.Repeat(func() bool { return !strings.Contains(term.Screen(), review) }, "2", "Enter")
}

// Approve waits for a request for approval, and takes its first choice, which allows the call once.
func (term *Terminal) Approve() {
	term.agent.t.Helper()
	asks := setups[term.agent.Name].asks
	term.Await(asks)
	term.Repeat(func() bool { return !strings.Contains(term.Screen(), asks) }, "Enter")
}

// Press presses keys, named as tmux names them.
func (term *Terminal) Press(keys ...string) { term.run(append([]string{"send-keys"}, keys...)...) }

// Prompt types a prompt, and sends it. An Enter that follows the text too closely counts as pasted, and keys that come
// before the UI is ready are lost, so it presses each again until it has had its effect.
func (term *Terminal) Prompt(text string) {
	term.agent.t.Helper()
	model := term.agent.Model
	before := len(model.Requests())
	term.Repeat(func() bool { return strings.Contains(term.Screen(), text) }, "C-u", text)
	term.Repeat(func() bool { return len(model.Requests()) > before }, "Enter")
}

// Repeat presses keys every few seconds until done reports true.
func (term *Terminal) Repeat(done func() bool, keys ...string) {
	term.agent.t.Helper()
	const pause = 3 * time.Second
	var pressed time.Time
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(pressed) > pause {
			require.True(term.agent.t, time.Now().Before(deadline), "%q has no effect:\n%s", keys, term.Screen())
			term.Press(keys...)
			pressed = time.Now()
		}
	}
}

// Kill ends the agent and all that it started, with no chance to tidy up. The server ends with its last pane.
func (term *Terminal) Kill() {
	if term.pid == 0 {
		return
	}
	all := []*process.Process{{Pid: term.pid}}
	for i := 0; i < len(all); i++ {
		_ = all[i].Suspend() // so that none sees another end
		children, _ := all[i].Children()
		all = append(all, children...)
	}
	for _, p := range slices.Backward(all) {
		_ = p.Kill()
	}
	term.pid = 0
}
