package codex

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var hooks = transcript.Hooks{
	HookSetup: transcript.HookSetup{
		Folder:     transcript.FolderIn(".codex", "CODEX_HOME"),
		File:       "hooks.json",
		Events:     []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop", "Interrupt", "SessionEnd"},
		Entry:      transcript.GroupedEntry,
		PowerShell: true,
		Advice:     `Start codex, and trust the hooks when it says "Hooks need review". Until then it skips them.`,
	},
	Read: readHook,
}

var hookTypes = map[string]transcript.HookType{
	"SessionStart": transcript.HookOpened, "UserPromptSubmit": transcript.HookWorking, "PermissionRequest": transcript.HookApproval,
	"Stop": transcript.HookStopped, "Interrupt": transcript.HookStopped, "SessionEnd": transcript.HookClosed,
}

// readHook knows the two tools that hooks describe in their own way: every shell is Bash, and a patch is a command.
func readHook(payload jsonview.Value) transcript.HookEvent {
	event := transcript.CommonHook(payload, hookTypes)
	if event.Type != transcript.HookApproval {
		return event
	}
	switch name, input := payload.Get("tool_name").Str(), payload.Get("tool_input"); name {
	case "Bash":
		event.Text = commandOf(input.Get("command"))
	case "apply_patch":
		patch := call{Tool: transcript.Tool{Name: name}}
		patch.edits(input.Get("command").Str())
		event.Text = patch.Label()
	default:
		event.Text = function(name, input).Label()
	}
	return event
}
