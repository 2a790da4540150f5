package copilot

import (
	"runtime"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// hooks adds the terminal, and little else: the transcript has every wait and error, and the lock has the process.
var hooks = transcript.Hooks{
	HookSetup: transcript.HookSetup{
		Folder:     transcript.FolderIn(".copilot", "COPILOT_HOME"),
		File:       "hooks/snagwatch.json",
		Events:     []string{"sessionStart", "userPromptSubmitted", "agentStop", "sessionEnd"},
		Entry:      hookEntry(),
		Empty:      "{\n  \"version\": 1\n}\n",
		PowerShell: true,
		Advice:     "Restart the sessions that are open.",
	},
	Read: readHook,
}

func hookEntry() string {
	if runtime.GOOS == "windows" {
		return `{"type": "command", "powershell": %s}`
	}
	return `{"type": "command", "bash": %s}`
}

// readHook knows an event by its fields, since a payload does not name it.
func readHook(payload jsonview.Value) transcript.HookEvent {
	event := transcript.HookEvent{
		Session: payload.Get("sessionId").Str(), Path: payload.Get("transcriptPath").Str(), Folder: payload.Get("cwd").Str(),
	}
	switch {
	case transcript.First(payload, "prompt", "initialPrompt") != "":
		event.Type = transcript.HookWorking
	case payload.Get("source").Exists():
		event.Type = transcript.HookOpened
	case payload.Get("stopReason").Exists():
		event.Type = transcript.HookStopped
	case payload.Get("reason").Exists():
		event.Type = transcript.HookClosed
	}
	return event
}
