package transcript

import (
	"cmp"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

// Hooks says how an agent is told to run a command on its rare events, and reads what it hands that command.
type Hooks struct {
	HookSetup
	// Read returns an event with no Type for one that says nothing of use.
	Read func(payload jsonview.Value) HookEvent
	// TellsAnswers says that an event ends each wait.
	TellsAnswers bool
}

// HookSetup says what to write into an agent's settings. It sets Plugin, or else Events and Entry.
type HookSetup struct {
	// Folder returns that of the agent's settings. File lies in there, and has forward slashes.
	Folder func(home string, getenv func(string) string) string
	File   string
	// Events are keys of the object "hooks" in that JSON file. Each gets Entry in its list, with the command as a JSON
	// string in the place of %s. Empty is a file to start from, if that is not "{}".
	Events       []string
	Entry, Empty string
	// PowerShell says that on Windows the command is given to PowerShell.
	PowerShell bool
	// Plugin is the whole of File, with the command as a JSON list of words in the place of COMMAND.
	Plugin string
	// Advice says what the person must do before new hooks run.
	Advice string
}

// GroupedEntry is the Entry of the agents that follow Claude Code.
const GroupedEntry = `{"hooks": [{"type": "command", "command": %s}]}`

// FolderIn returns a [HookSetup.Folder] for a folder under the home folder, unless a variable names another.
func FolderIn(folder, variable string) func(string, func(string) string) string {
	return func(home string, getenv func(string) string) string {
		return cmp.Or(getenv(variable), filepath.Join(home, folder))
	}
}

// HookType says what a hook has seen. The words are stored.
type HookType string

// The types of hook event.
const (
	// HookOpened says that a process has taken the session up, and has no work yet.
	HookOpened HookType = "opened"
	// HookWorking says that a turn has begun or goes on.
	HookWorking HookType = "working"
	// HookApproval and HookQuestion begin a wait for the person. Few agents tell its end, with HookAnswered.
	HookApproval HookType = "approval"
	HookQuestion HookType = "question"
	HookAnswered HookType = "answered"
	// HookStopped says that the turn is over, whether it finished, failed or was interrupted.
	HookStopped HookType = "stopped"
	// HookClosed says that the process lets go of the session.
	HookClosed HookType = "closed"
)

// HookEvent is what one hook says. Its strings are raw, and all but Session may be empty.
type HookEvent struct {
	Type HookType
	// Session is the id, Path the transcript and Folder the working directory.
	Session, Path, Folder string
	// Text names the call that awaits approval as [Tool.Label] does, or is the question.
	Text string
}

// CommonHook reads the fields of the agents that follow Claude Code. Types holds their events by name. A sub-agent's
// event is its own, so that its wait outlasts the end of its parent's turn.
func CommonHook(payload jsonview.Value, types map[string]HookType) HookEvent {
	event := HookEvent{
		Type:    types[payload.Get("hook_event_name").Str()],
		Session: First(payload, "agent_id", "session_id"), Path: payload.Get("transcript_path").Str(), Folder: payload.Get("cwd").Str(),
	}
	if event.Type == HookOpened && payload.Get("source").Str() == "compact" { // it may come in the middle of a turn
		event.Type = HookWorking
	}
	return event
}
