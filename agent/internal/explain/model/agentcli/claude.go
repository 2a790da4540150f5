package agentcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strconv"

	"github.com/tidwall/gjson"
)

// Claude Code keeps its own folder, by whose path it finds its login in a keychain. Flags turn off all else in there.

var claudeVariables = []string{
	"ANTHROPIC_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*", "CLAUDE_CODE_CLIENT_*",
	"AWS_*", "CLOUD_ML_REGION", "VERTEX_REGION_*", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT",
}

// claudeConnection are the user's settings that say how to log in, and to which server.
var claudeConnection = oneOf("env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod", "forceLoginOrgUUID")

func prepareClaude(r *run) error {
	own, err := r.kept("settings.json", decodeJSON, claudeConnection)
	if err != nil {
		return err
	}
	if env, ok := own["env"].(settings); ok {
		maps.DeleteFunc(env, func(name string, _ any) bool { return !passes(name, claudeVariables) })
	}
	own["disableAllHooks"] = true
	if os.Getenv("CLAUDE_CONFIG_DIR") != "" {
		r.env = append(r.env, "CLAUDE_CONFIG_DIR="+r.theirs)
	}
	r.env = append(r.env,
		// Otherwise "@/some/file" in a log line has that file read and sent, even with no tools.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS="+strconv.Itoa(r.Limit),
	)
	r.args = []string{
		"--print", "--safe-mode", "--tools=", "--strict-mcp-config", "--setting-sources=", "--disable-slash-commands",
		"--no-session-persistence", "--max-turns=1", "--model=" + r.Model,
		"--input-format=stream-json", "--output-format=stream-json", "--include-partial-messages", "--verbose",
		"--settings=" + r.path("settings.json"), "--system-prompt-file=" + r.path("system.txt"),
	}
	if r.Effort != "" {
		r.args = append(r.args, "--effort="+r.Effort)
	}
	// Only a message's last block is searched for commands and for files to attach, so that holds no evidence.
	blocks := []settings{{"type": "text", "text": r.User}, {"type": "text", "text": "Answer now."}}
	message, err := json.Marshal(settings{"type": "user", "message": settings{"role": "user", "content": blocks}})
	r.input = string(message) + "\n"
	return errors.Join(err, r.write("settings.json", json.Marshal, own), os.WriteFile(r.path("system.txt"), []byte(r.System), 0o600))
}

func readClaude(event gjson.Result, reply *Reply) {
	switch event.Get("type").Str {
	case "stream_event":
		// Left alone, the program would go on with further requests after either.
		stop := event.Get("event.delta.stop_reason").Str
		reply.CalledTool, reply.CutOff = stop == "tool_use", stop == "max_tokens"
	case "result":
		usage := event.Get("usage")
		for _, kind := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
			reply.PromptTokens += int(usage.Get(kind).Int())
		}
		reply.AnswerTokens = int(usage.Get("output_tokens").Int())
		if event.Get("is_error").Bool() {
			reply.Failure = cmp.Or(event.Get("result").Str, event.Get("errors.0").Str, event.Get("subtype").Str)
		} else {
			reply.Text = event.Get("result").Str
		}
	}
}
