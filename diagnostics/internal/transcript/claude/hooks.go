package claude

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var hooks = transcript.Hooks{
	HookSetup: transcript.HookSetup{
		Folder: transcript.FolderIn(".claude", "CLAUDE_CONFIG_DIR"),
		File:   "settings.json",
		Events: []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop", "StopFailure", "SessionEnd"},
		Entry:  transcript.GroupedEntry,
		Advice: "Restart the sessions that are open.",
	},
	Read: readHook,
}

var hookTypes = map[string]transcript.HookType{
	"SessionStart": transcript.HookOpened, "UserPromptSubmit": transcript.HookWorking, "PermissionRequest": transcript.HookApproval,
	"Stop": transcript.HookStopped, "StopFailure": transcript.HookStopped, "SessionEnd": transcript.HookClosed,
}

func readHook(payload jsonview.Value) transcript.HookEvent {
	event := transcript.CommonHook(payload, hookTypes)
	if event.Type != transcript.HookApproval {
		return event
	}
	call := tool(payload.Get("tool_name").Str(), payload.Get("tool_input"))
	event.Text = call.Label()
	if call.Name == "AskUserQuestion" {
		event.Type, event.Text = transcript.HookQuestion, call.Target
	}
	return event
}
