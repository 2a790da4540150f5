package agentcli

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Copilot always saves a transcript, and has no flag that turns off the user's hooks or MCP servers. So it gets a new
// folder, which holds only who is logged in.

// copilotVariables leaves out GITHUB_TOKEN and GH_TOKEN. They are usually the forge's, and would outrank the login.
var copilotVariables = []string{"COPILOT_PROVIDER_*", "COPILOT_OFFLINE", "COPILOT_GH_HOST", "GH_HOST", "GH_CONFIG_DIR"}

// copilotLogin matches the keys that name the user, and those that hold the token where there is no keychain.
var copilotLogin = lazy.MustCompile(`(?i)logged_?in_?users?$|tokens$|^store_?token_?plaintext$`)

func prepareCopilot(r *run) error {
	login, err := r.kept("config.json", decodeJSON, copilotLogin.MatchString)
	if err != nil {
		return err
	}
	own := settings{"disableAllHooks": true, "memory": false, "ide": settings{"autoConnect": false}}
	r.env = append(r.env, "COPILOT_HOME="+r.own)
	r.args = []string{
		// An empty list would mean every tool, so it names one that does not exist.
		"--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions", "--no-ask-user", "--no-experimental",
		"--no-auto-update", "--no-remote", "--no-remote-export", "--log-level=none",
		"--output-format=json", "--usage-output-file=" + r.path("usage.json"), "--model=" + r.Model,
	}
	if r.Effort != "" {
		r.args = append(r.args, "--reasoning-effort="+r.Effort)
	}
	// Its system prompt cannot be replaced.
	r.input = r.System + "\n\n" + r.User
	return errors.Join(r.write("config.json", json.Marshal, login), r.write("settings.json", json.Marshal, own))
}

func readCopilot(event gjson.Result, reply *Reply) {
	switch event.Get("type").Str {
	case "assistant.message":
		reply.Text = event.Get("data.content").Str
		reply.CalledTool = event.Get("data.toolRequests.#").Int() > 0
	case "session.error":
		reply.Failure = event.Get("data.message").Str
	}
}

func countCopilotTokens(r *run, reply *Reply) error {
	text, _ := os.ReadFile(r.path("usage.json")) // without it the tokens are estimated
	for _, model := range gjson.GetBytes(text, "modelMetrics").ForEach {
		reply.PromptTokens += int(model.Get("usage.inputTokens").Int())
		reply.AnswerTokens += int(model.Get("usage.outputTokens").Int())
	}
	return nil
}
