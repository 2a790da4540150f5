package gemini

import (
	"cmp"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var hooks = transcript.Hooks{
	HookSetup: transcript.HookSetup{
		Folder: func(home string, getenv func(string) string) string {
			return filepath.Join(cmp.Or(getenv("GEMINI_CLI_HOME"), home), ".gemini")
		},
		File:       "settings.json",
		Events:     []string{"SessionStart", "BeforeAgent", "Notification", "AfterAgent", "SessionEnd"},
		Entry:      `{"hooks": [{"type": "command", "name": "snagwatch", "command": %s}]}`,
		PowerShell: true,
		Advice:     "Restart the sessions that are open.",
	},
	Read: readHook,
}

var hookTypes = map[string]transcript.HookType{
	"SessionStart": transcript.HookOpened, "BeforeAgent": transcript.HookWorking,
	"AfterAgent": transcript.HookStopped, "SessionEnd": transcript.HookClosed,
}

// readHook takes only a command from a wait. The tool is not named, so the transcript describes any other call better.
func readHook(payload jsonview.Value) transcript.HookEvent {
	event := transcript.CommonHook(payload, hookTypes)
	if payload.Get("notification_type").Str() != "ToolPermission" {
		return event
	}
	event.Type, event.Text = transcript.HookApproval, payload.Get("details.command").Str()
	if payload.Get("details.type").Str() == "ask_user" {
		event.Type = transcript.HookQuestion
	}
	return event
}
