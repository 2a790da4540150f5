package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

// Codex has no flag that turns its tools off, and reads instructions and skills from its folder and the home folder
// whatever it is told. So it gets new ones, which hold our config and a link to the user's login.

const codexLogin = "auth.json"

var codexVariables = []string{"CODEX_CA_CERTIFICATE", "CODEX_REFRESH_TOKEN_URL_OVERRIDE", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"}

// codexConnection are the user's settings that say how to log in, and to which server.
var codexConnection = oneOf(
	"model_provider", "model_providers", "openai_base_url", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id",
)

// codexConfig is read strictly, so a version that lacks one of these switches refuses to start.
const codexConfig = `
approval_policy = "never"
sandbox_mode = "read-only"
web_search = "disabled"
project_doc_max_bytes = 0
include_permissions_instructions = false
include_environment_context = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
agents.enabled = false
skills.include_instructions = false
skills.bundled.enabled = false
tools.experimental_request_user_input.enabled = false
tools.update_plan.enabled = false

[features]
apps = false
daemon_auto_start = false
enable_request_compression = false
goals = false
hooks = false
image_generation = false
plugins = false
shell_snapshot = false
shell_tool = false
sleep_tool = false
tool_suggest = false
unbounded_connection_retries = false
unified_exec = false
view_image = false
`

func prepareCodex(r *run) error {
	own, err := r.kept("config.toml", toml.Unmarshal, codexConnection)
	if err != nil {
		return err
	}
	r.env = append(r.env, providerVariables(own)...)
	r.env = append(r.env, "CODEX_HOME="+r.own, "HOME="+r.own, "USERPROFILE="+r.own)
	var switches settings
	if err := toml.Unmarshal([]byte(codexConfig), &switches); err != nil {
		return err
	}
	maps.Copy(own, switches)
	own["model"], own["model_catalog_json"] = r.Model, r.path("models.json")
	if r.Effort != "" {
		own["model_reasoning_effort"] = r.Effort
	}
	// A model's entry in Codex's own catalog brings tools that no switch removes. This entry brings none.
	entry := settings{
		"slug": r.Model, "display_name": r.Model, "base_instructions": r.System, "shell_type": "disabled",
		"experimental_supported_tools": []string{}, "supported_reasoning_levels": []string{}, "support_verbosity": false,
		"visibility": "list", "supported_in_api": true, "priority": 1, "truncation_policy": settings{"mode": "tokens", "limit": 10_000},
	}
	r.args = []string{"exec", "--json", "--ephemeral", "--strict-config", "--skip-git-repo-check", "-"}
	r.input = r.User
	return errors.Join(
		r.write("config.toml", toml.Marshal, own),
		r.write("models.json", json.Marshal, settings{"models": []settings{entry}}),
		linkCodexLogin(r),
	)
}

// providerVariables returns those from which the user's chosen server takes its key and its headers.
func providerVariables(own settings) (env []string) {
	providers, _ := own["model_providers"].(settings)
	chosen, _ := providers[fmt.Sprint(own["model_provider"])].(settings)
	headers, _ := chosen["env_http_headers"].(settings)
	names := []any{chosen["env_key"]}
	for _, name := range headers {
		names = append(names, name)
	}
	for _, name := range names {
		if name, ok := name.(string); ok && os.Getenv(name) != "" {
			env = append(env, name+"="+os.Getenv(name))
		}
	}
	return env
}

// linkCodexLogin makes a link, not a copy. A refresh token works once, so the user's Codex must see the renewed one.
func linkCodexLogin(r *run) error {
	theirs := filepath.Join(r.theirs, codexLogin)
	if !exists(theirs) || os.Symlink(theirs, r.path(codexLogin)) == nil {
		return nil
	}
	return os.Link(theirs, r.path(codexLogin)) // Windows allows few users a symbolic link
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// keepCodexLogin saves a renewed login, should Codex have replaced the link and not written through it.
func keepCodexLogin(r *run, _ *Reply) error {
	theirs := filepath.Join(r.theirs, codexLogin)
	ours, ourErr := os.Lstat(r.path(codexLogin))
	old, theirErr := os.Stat(theirs)
	replaced := ourErr == nil && theirErr == nil && ours.Mode().IsRegular() && ours.ModTime().After(old.ModTime())
	if !replaced {
		return nil
	}
	login, err := os.ReadFile(r.path(codexLogin))
	if err != nil || !json.Valid(login) {
		return err
	}
	return maybe.WriteFile(theirs, login, 0o600)
}

func readCodex(event gjson.Result, reply *Reply) {
	switch event.Get("type").Str {
	case "item.started", "item.completed":
		switch item := event.Get("item"); item.Get("type").Str {
		case "agent_message":
			reply.Text = item.Get("text").Str
		case "command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search":
			reply.CalledTool = true
		}
	case "turn.completed":
		reply.PromptTokens = int(event.Get("usage.input_tokens").Int())
		reply.AnswerTokens = int(event.Get("usage.output_tokens").Int())
	case "turn.failed":
		reply.Failure = event.Get("error.message").Str
	}
}
