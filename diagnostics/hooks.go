package diagnostics

import (
	"io"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/hook"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

type (
	// HookSetup says what to write into an agent's settings so that it runs a hook.
	HookSetup = transcript.HookSetup
	// HookFolder is the folder that [Settings] name as Hooks.
	HookFolder = hook.Folder
)

// HookSetupOf returns false for an unknown agent, and for one that has no hooks.
func HookSetupOf(agent string) (HookSetup, bool) {
	format := agents.Named(agent)
	if format == nil {
		return HookSetup{}, false
	}
	return format.Hooks.HookSetup, format.Hooks.Read != nil
}

// ReceiveHook records the event that an agent has handed this process, with that agent's process and tmux pane. Of the
// settings it takes Hooks, Redactor, Now, Exclude and Private.
func ReceiveHook(settings Settings, agent string, input io.Reader) error {
	return hook.Receive(settings, agent, input)
}
