// Package agenttest runs real coding agents against a scripted model. An agent comes only from SNAGWATCH_AGENTS, and gets
// a scratch home folder, a made-up key and none of this process's environment.
package agenttest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// Patience is how long an agent gets for one step, on a busy machine.
const Patience = 2 * time.Minute

// Agent is a coding agent that is set up to talk to Model alone.
type Agent struct {
	// Name is that of its program: claude, codex, gemini, copilot or opencode.
	Name string
	// Home is its home folder, and Project the folder in there in which it starts, and which it trusts.
	Home, Project string
	// Env is the whole of its environment.
	Env []string
	// Model records and scripts only the conversation, not such requests as that for a title.
	Model *Server

	t       testing.TB
	program string
}

// New sets an agent up, or the test lacks it.
func New(t testing.TB, name string) *Agent {
	t.Helper()
	bin := Bin(t, name)
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	a := &Agent{
		Name: name, Home: home, Project: filepath.Join(home, "project"), t: t, program: filepath.Join(bin, name),
		Model: serve(t, isAside),
	}
	require.NoError(t, os.Mkdir(a.Project, 0o700))
	fill := strings.NewReplacer("$URL", a.Model.URL, "$PROJECT", a.Project, "$KEY", key).Replace
	for file, text := range setups[name].files {
		path := filepath.Join(home, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(fill(text)), 0o600))
	}
	a.Env = Env(home, t.TempDir(), bin, a.Model)
	for _, variable := range setups[name].env {
		a.Env = append(a.Env, fill(variable))
	}
	return a
}

// isAside knows a request for a title or the like, which offers no tools or, in Codex, wants its answer in a form.
func isAside(r Request) bool { return len(r.Tools()) == 0 || gjson.Get(r.Body, "text.format").Exists() }

// Bin returns a folder to be all of PATH. It holds one agent, Node.js, shells and a few common programs.
func Bin(t testing.TB, agent string) string {
	t.Helper()
	paths := []string{testenv.Agent(t, agent)}
	for _, name := range []string{"node", "sh", "bash", "env", "cat", "sleep", "touch"} {
		paths = append(paths, testenv.Program(t, name))
	}
	bin := t.TempDir()
	for _, path := range paths {
		require.NoError(t, os.Symlink(path, filepath.Join(bin, filepath.Base(path))))
	}
	return bin
}

// Env returns the variables that every agent gets. They send a request for any other host to the model's server.
func Env(home, temp, bin string, model *Server) []string {
	return []string{
		"HOME=" + home, "TMPDIR=" + temp, "PATH=" + bin, "LANG=C.UTF-8", "DO_NOT_TRACK=1",
		"HTTPS_PROXY=" + model.URL, "HTTP_PROXY=" + model.URL, "NO_PROXY=127.0.0.1,localhost",
	}
}

// Command returns one that runs the agent in its project.
func (a *Agent) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, a.program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.Project, slices.Clone(a.Env), time.Second
	return cmd
}

// Run runs the agent to its end, which must be a success, and returns all that it printed.
func (a *Agent) Run(args ...string) string {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), Patience)
	defer cancel()
	out, err := a.Command(ctx, args...).CombinedOutput()
	require.NoError(a.t, err, "%s", out)
	return string(out)
}

// Ask has the agent take one prompt in a new session, without its UI.
func (a *Agent) Ask(prompt string) string {
	a.t.Helper()
	return a.Run(slices.Concat(setups[a.Name].ask, []string{prompt})...)
}

// Shell returns the turn in which the model calls the agent's shell. In its UI, the agent asks before it runs a command
// that writes.
func (a *Agent) Shell(command string) Turn { return setups[a.Name].shell(command) }

// Question returns the turn in which the model asks the person. Codex has a tool for that only while it plans, so there
// the question ends the turn.
func (a *Agent) Question(text string) Turn {
	options := []object{{"label": "Yes", "description": "Do it"}, {"label": "No", "description": "Leave it"}}
	question := object{"question": text, "header": "Choice", "options": options}
	list := object{"questions": []object{question}}
	switch a.Name {
	case "claude":
		question["multiSelect"] = false
		return Turn{Tool: "AskUserQuestion", Input: list}
	case "gemini":
		question["type"] = "choice"
		return Turn{Tool: "ask_user", Input: list}
	case "opencode":
		return Turn{Tool: "question", Input: list}
	case "copilot":
		form := object{"properties": object{"choice": object{"type": "string"}}}
		return Turn{Tool: "ask_user", Input: object{"message": text, "requestedSchema": form}}
	}
	return Turn{Text: text}
}
