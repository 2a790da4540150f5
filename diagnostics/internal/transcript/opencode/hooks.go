package opencode

import (
	"cmp"
	_ "embed"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

//go:embed plugin.js
var plugin string

var hooks = transcript.Hooks{
	HookSetup: transcript.HookSetup{
		Folder: func(home string, getenv func(string) string) string {
			return cmp.Or(getenv("OPENCODE_CONFIG_DIR"), filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode"))
		},
		File:   "plugins/snagwatch.js",
		Plugin: plugin,
		Advice: "Restart the sessions that are open.",
	},
	Read:         readHook,
	TellsAnswers: true,
}

var hookTypes = map[string]transcript.HookType{
	"busy": transcript.HookWorking, "retry": transcript.HookWorking, "idle": transcript.HookStopped,
	"permission.asked": transcript.HookApproval, "question.asked": transcript.HookQuestion,
	"permission.replied": transcript.HookAnswered, "question.replied": transcript.HookAnswered, "question.rejected": transcript.HookAnswered,
}

// readHook takes an event in the words of version 1, to which the plugin has added the folder.
func readHook(payload jsonview.Value) transcript.HookEvent {
	about := payload.Get("properties")
	event := transcript.HookEvent{
		Type:    hookTypes[cmp.Or(about.Get("status.type").Str(), payload.Get("type").Str())],
		Session: about.Get("sessionID").Str(), Folder: payload.Get("cwd").Str(),
		Text: cmp.Or(about.Get("metadata.command").Str(), about.Get("questions.0.question").Str()),
	}
	if event.Type == transcript.HookApproval && event.Text == "" {
		event.Text = transcript.Tool{
			Name: about.Get("permission").Str(), Target: cmp.Or(about.Get("metadata.filepath").Str(), about.Get("patterns.0").Str()),
		}.Label()
	}
	return event
}
