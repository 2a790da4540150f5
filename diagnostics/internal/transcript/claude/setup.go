package claude

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var settings = map[transcript.Part]redact.Text{
	transcript.Hook:   redact.Const("`hooks` in .claude/settings.json, in the project or your home folder (`/hooks` shows which)"),
	transcript.Server: redact.Const("`mcpServers` in .mcp.json or ~/.claude.json (`claude mcp list` tries each)"),
	transcript.Skill:  redact.Const(".claude/skills or .claude/commands"),
}

// hookFailed opens the error of a hook that broke. One that blocks on purpose has other words.
const hookFailed = "Failed with non-blocking status code:"

func (r *reader) setup(part transcript.Part, name string, outcome transcript.Outcome, why string) {
	why = strings.TrimSpace(strings.TrimPrefix(why, hookFailed))
	r.say(transcript.Event{Type: transcript.Setup, Part: part, ID: name, Outcome: outcome, Text: why})
}

// setupAttachment reads what an attachment says of hooks, servers and commands. A Stop hook is left to its summary,
// which every version writes.
func (r *reader) setupAttachment(kind string, attachment jsonview.Value) {
	switch kind {
	case "hook_non_blocking_error", "hook_error_during_execution", "hook_success":
		outcome, why := transcript.Succeeded, ""
		if kind != "hook_success" {
			outcome, why = transcript.Failed, transcript.First(attachment, "stderr", "content")
		}
		if attachment.Get("hookEvent").PeekStr() != "Stop" {
			r.setup(transcript.Hook, transcript.First(attachment, "command", "hookName"), outcome, why)
		}
	case "deferred_tools_delta":
		for server := range attachment.Get("failedMcpServers").Elements {
			r.setup(transcript.Server, cmp.Or(server.Get("name").Str(), server.Str()), transcript.Failed, server.Get("error").Str())
		}
	case "unknown_command_fallback":
		r.unknown(attachment.Get("commandName").Str())
	}
}

// stopHooks reads the summary of a turn's Stop hooks. Older versions do not say which of several has failed.
func (r *reader) stopHooks(summary jsonview.Value) {
	var commands []string
	for hook := range summary.Get("hookInfos").Elements {
		commands = append(commands, hook.Get("command").Str())
	}
	name := strings.Join(commands, ", ")
	for failure := range summary.Get("hookErrors").Elements {
		if why := failure.Str(); strings.HasPrefix(why, hookFailed) {
			r.setup(transcript.Hook, name, transcript.Failed, why)
			return
		}
	}
	r.setup(transcript.Hook, name, transcript.Succeeded, "")
}

func (r *reader) unknown(name string) {
	name, _, _ = strings.Cut(strings.TrimLeft(name, " /"), "\n")
	r.setup(transcript.Skill, name, transcript.Failed, "no skill or command is named "+name)
}
