package agenttest

// key is made up. Claude Code remembers a key by its last 20 characters, so it has just that many.
const key = "made-up-key-01234567"

// setup points one agent at the model, and keeps it offline. $URL, $PROJECT and $KEY are filled in.
type setup struct {
	env []string
	// files lie under the home folder.
	files map[string]string
	// ask, followed by a prompt, runs the agent without its UI.
	ask   []string
	shell func(command string) Turn
	// ready matches the screen once the UI takes a prompt, and asks matches it while that shows a request for approval.
	ready, asks string
}

var setups = map[string]setup{
	"claude": {
		env: []string{
			"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=$KEY", "DISABLE_AUTOUPDATER=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		},
		files: map[string]string{
			".claude.json": `{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "customApiKeyResponses": {"approved": ["$KEY"]},
				"projects": {"$PROJECT": {"hasTrustDialogAccepted": true}}}`,
			".claude/settings.json": `{"permissions": {"defaultMode": "default"}}`,
		},
		ask: []string{"--print"}, ready: "for shortcuts", asks: "Do you want to proceed",
		shell: func(command string) Turn { return Turn{Tool: "Bash", Input: object{"command": command}} },
	},
	"codex": {
		env: []string{"MOCK_KEY=$KEY"},
		files: map[string]string{".codex/config.toml": `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
enable_request_compression = false

[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."$PROJECT"]
trust_level = "trusted"
`},
		ask: []string{"exec", "--skip-git-repo-check"}, ready: "OpenAI Codex", asks: "Would you like to run",
		shell: func(command string) Turn {
			args := object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May it run?"}
			return Turn{Tool: "exec", Input: "text(await tools.exec_command(" + encoded(args) + "))"}
		},
	},
	"gemini": {
		env: []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=$KEY", "GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		files: map[string]string{".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "model": {"name": "gemini-2.5-pro"},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "tools": {"useRipgrep": false}
}
`},
		ask: []string{"--prompt"}, ready: "Type your message", asks: "Allow execution",
		shell: func(command string) Turn { return Turn{Tool: "run_shell_command", Input: object{"command": command}} },
	},
	"copilot": {
		env: []string{
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=gpt-4.1",
			"COPILOT_PROVIDER_BASE_URL=$URL/v1", "COPILOT_PROVIDER_API_KEY=$KEY",
		},
		files: map[string]string{".copilot/config.json": `{"trustedFolders": ["$PROJECT"]}`},
		ask:   []string{"--prompt"}, ready: "/ commands", asks: "Do you want to run",
		shell: describedBash,
	},
	"opencode": {
		env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_SHARE=1",
		},
		files: map[string]string{".config/opencode/opencode.json": `{
  "model": "mock/m",
  "permission": {"bash": "ask"},
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$URL/v1", "apiKey": "$KEY"}, "models": {"m": {}}}}
}
`},
		ask: []string{"run"}, ready: "Ask anything", asks: "Permission required",
		shell: describedBash,
	},
}

func describedBash(command string) Turn {
	return Turn{Tool: "bash", Input: object{"command": command, "description": "Run a command"}}
}
