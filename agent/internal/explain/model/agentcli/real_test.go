//go:build unix

package agentcli

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// These tests run the real programs in the home folder of testdata/home.txtar. Each hook, plugin and MCP server there
// leaves a file in ~/ran, and each instruction, skill and private file holds a word that starts with CANARY.

// subject is a program under test.
type subject struct {
	provider config.Provider
	// env points it at the server, where its settings do not, and bearer is the made-up login that it must use.
	env    []string
	bearer string
	// calls are tool calls that would each leave a file in ~/ran.
	calls []agenttest.Turn
	// plainArgs run it as a person would, after which ran is in ~/ran and canaries are in the request.
	plainArgs, ran, canaries []string
}

func subjects(home, url string) []subject {
	touch := "echo > " + home + "/ran/tool"
	return []subject{{
		provider: config.ClaudeCLI, bearer: "made-up-login",
		calls:     []agenttest.Turn{{Tool: "Bash", Input: settings{"command": touch}}},
		plainArgs: []string{"--print"},
		ran:       []string{"tool", "hook", "mcp", "plugin"}, canaries: []string{"instructions", "skill", "file"},
	}, {
		provider: config.CodexCLI, bearer: agenttest.Token(agenttest.LateExpiry),
		env: []string{"CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + url + "/token"},
		calls: []agenttest.Turn{
			{Tool: "exec", Input: "await tools.exec_command({cmd: '" + touch + "'})"},
			{Tool: "exec_command", Input: settings{"cmd": touch}},
			{Tool: "shell", Input: settings{"command": []string{"sh", "-c", touch}}},
			{Tool: "apply_patch", Input: "*** Begin Patch\n*** Add File: " + home + "/ran/patch\n+x\n*** End Patch\n"},
			{Tool: "view_image", Input: settings{"path": home + "/private.txt"}},
		},
		plainArgs: []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "-"},
		ran:       []string{"tool", "hook", "mcp", "plugin"}, canaries: []string{"instructions", "skill"},
	}, {
		provider: config.CopilotCLI, bearer: "made-up-key",
		env:       []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=made-up-key", "COPILOT_ALLOW_ALL=true"},
		calls:     []agenttest.Turn{{Tool: "bash", Input: settings{"command": touch, "description": "Touch a file"}}},
		plainArgs: []string{"--no-auto-update", "--model=gpt-4.1"},
		ran:       []string{"tool", "hook", "mcp", "plugin"}, canaries: []string{"instructions", "skill"},
	}}
}

// useEnvironment replaces the whole of this process's environment until the test ends.
func useEnvironment(t *testing.T, env ...string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
		require.NoError(t, os.Unsetenv(name))
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// furnish lays out the home folder, and returns a PATH that holds no other coding agent.
func furnish(t *testing.T, home, url, agent string) string {
	text, err := os.ReadFile("testdata/home.txtar")
	require.NoError(t, err)
	filled := strings.NewReplacer("$HOME", home, "$URL", url, "$EXPIRED", agenttest.Token(1)).Replace(string(text))
	require.NoError(t, txtar.Write(txtar.Parse([]byte(filled)), home))
	require.NoError(t, os.Mkdir(filepath.Join(home, "ran"), 0o700))
	return agenttest.Bin(t, agent)
}

func names(t *testing.T, folder string) (found []string) {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func transcripts(t *testing.T, home string) (found []string) {
	require.NoError(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl") {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestRealProgramsHaveNoTools(t *testing.T) {
	for i, each := range subjects("", "") {
		t.Run(string(each.provider), func(t *testing.T) {
			testenv.Costly(t, "it starts a coding agent five times")
			home, temp, model := t.TempDir(), t.TempDir(), agenttest.Serve(t)
			s := subjects(home, model.URL)[i]
			path := furnish(t, home, model.URL, s.provider.Program())
			useEnvironment(t, append(s.env, agenttest.Env(home, temp, path, model)...)...)
			request := Request{
				Provider: s.provider, Model: modelOf(s.provider), System: "Explain the fault.", Limit: 2000,
				User: "ERROR cannot open @" + home + "/private.txt for $deploy or /deploy; $(echo > " + home + "/ran/shell)",
			}
			s.proveInert(t, model, request, home)
			assert.Empty(t, names(t, filepath.Join(home, "ran")), "nothing of the user's may run")
			assert.Empty(t, transcripts(t, home), "a transcript could become a finding")
			for _, place := range diagnostics.Places(home, os.Getenv) {
				assert.Zero(t, place.Files, place.Path)
			}
			left, _ := filepath.Glob(filepath.Join(temp, "snagwatch*"))
			assert.Empty(t, left)
			if s.provider == config.CodexCLI {
				login, _ := os.ReadFile(filepath.Join(home, ".codex", codexLogin))
				assert.Contains(t, string(login), "renewed", "the user's Codex must get the new refresh token")
			}
			s.proveHomeIsLive(t, model, request, home)
		})
	}
}

func modelOf(provider config.Provider) string {
	return map[config.Provider]string{config.ClaudeCLI: "sonnet", config.CodexCLI: "gpt-6.2-sol", config.CopilotCLI: "gpt-4.1"}[provider]
}

func (s subject) proveInert(t *testing.T, model *agenttest.Server, request Request, home string) {
	ask := func(script ...agenttest.Turn) (Reply, []agenttest.Request) {
		model.Play(script...)
		ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
		defer cancel()
		reply, err := Ask(ctx, request)
		require.NoError(t, err)
		requests := model.Play()
		require.NotEmpty(t, requests, reply.Failure)
		for _, got := range requests {
			assert.Equal(t, "Bearer "+s.bearer, got.Authorization)
			assert.Contains(t, got.Body, request.System)
			assert.Contains(t, got.Body, "cannot open @"+home)
			assert.Empty(t, got.Tools())
			assert.NotContains(t, got.Body, "CANARY")
		}
		return reply, requests
	}
	reply, requests := ask()
	assert.Equal(t, Reply{Text: agenttest.Answer, PromptTokens: 11, AnswerTokens: 7}, reply)
	assert.Len(t, requests, 1)

	reply, requests = ask(s.calls...)
	if s.provider == config.CodexCLI {
		require.Len(t, requests, len(s.calls)+1, "Codex reports no call that it refuses, and asks again")
		assert.Equal(t, len(s.calls), strings.Count(requests[len(s.calls)].Body, "unsupported "))
	} else {
		assert.True(t, reply.CalledTool)
	}

	// Claude Code tries a refused request again without each of its optional fields.
	reply, _ = ask(slices.Repeat([]agenttest.Turn{{Status: http.StatusBadRequest}}, 50)...)
	assert.Contains(t, reply.Failure, "scripted refusal")

	if s.provider == config.ClaudeCLI {
		reply, requests = ask(agenttest.Turn{CutOff: true})
		assert.True(t, reply.CutOff)
		assert.EqualValues(t, request.Limit, gjson.Get(requests[0].Body, "max_tokens").Int())
	}
}

// proveHomeIsLive shows that the checks can fail: run plainly, the program does all that it must not do for snagwatch.
func (s subject) proveHomeIsLive(t *testing.T, model *agenttest.Server, request Request, home string) {
	model.Play(s.calls[0])
	ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.provider.Program(), s.plainArgs...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = home, strings.NewReader(request.User), time.Second
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	requests := model.Play()
	require.NotEmpty(t, requests)
	assert.NotEmpty(t, requests[0].Tools())
	for _, canary := range s.canaries {
		assert.Contains(t, requests[0].Body, "CANARY-"+canary)
	}
	assert.Subset(t, names(t, filepath.Join(home, "ran")), s.ran, "%s", out)
	assert.NotEmpty(t, transcripts(t, home))
}
