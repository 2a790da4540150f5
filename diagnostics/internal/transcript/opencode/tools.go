package opencode

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var classes = map[string]transcript.Class{
	"bash": transcript.Shell, "shell": transcript.Shell,
	"read": transcript.Read,
	"glob": transcript.FindName, "list": transcript.FindName,
	"grep": transcript.FindText,
	"edit": transcript.Edit, "multiedit": transcript.Edit, "write": transcript.Edit, "patch": transcript.Edit, "apply_patch": transcript.Edit,
	"task_status": transcript.Poll, "background_output": transcript.Poll,
	"task": transcript.Delegate, "subagent": transcript.Delegate,
	"question": transcript.Ask, "plan_enter": transcript.Ask, "plan_exit": transcript.Ask,
	"todowrite": transcript.Bookkeeping, "todoread": transcript.Bookkeeping,
}

func tool(name string, input jsonview.Value) transcript.Tool {
	t := transcript.Tool{
		Name:   name,
		Class:  classes[name],
		Target: transcript.First(input, "command", "pattern", "filePath", "path", "questions.0.question", "description", "url", "query", "name", "id", "code"),
	}
	switch t.Class {
	case transcript.Shell, transcript.Delegate:
		t.Arguments = transcript.Arguments(input, "description")
		return t
	case transcript.Read:
		t.Range = transcript.Arguments(input, "filePath", "path")
	case transcript.Edit:
		if t.Files = transcript.PatchedFiles(input.Get("patchText").Str()); len(t.Files) > 0 {
			t.Target = t.Files[0]
		}
	}
	t.Arguments = transcript.Arguments(input)
	return t
}

// endCall reports a call's result and what follows from it, and returns the result.
func (r *reader) endCall(part jsonview.Value) transcript.Event {
	name, state := part.Get("tool").Str(), part.Get("state")
	event := transcript.Event{Type: transcript.CallEnd, ID: part.Get("callID").Str()}
	event.Text, event.Outcome = result(name, state)
	r.say(event)
	switch {
	case event.Outcome != transcript.Succeeded:
	case name == "todowrite":
		r.say(transcript.Event{Type: transcript.Plan, Tasks: transcript.Todos(state.Get("input.todos"), "content")})
	case classes[name] == transcript.Delegate && state.Get("metadata.background").Bool(): // any other sub-agent runs within its call
		r.say(transcript.Event{Type: transcript.ChildStart, ID: state.Get("metadata.sessionId").Str()})
	}
	return event
}

// Version 2 tells these ends of a call from its failure.
const statusInterrupted, statusRefused = "interrupted", "refused"

func result(name string, state jsonview.Value) (string, transcript.Outcome) {
	switch state.Get("status").Str() {
	case statusInterrupted:
		return state.Get("error").Str(), transcript.Interrupted
	case statusRefused:
		return state.Get("error").Str(), transcript.Refused
	case "error":
		text := strings.TrimPrefix(state.Get("error").Str(), "Error: ")
		// A round that is stopped closes its own calls so. Its end says whether a person or an error did it.
		if text == "Tool execution aborted" || text == "Cancelled" || strings.HasPrefix(text, rejected) || endsTurn(text) {
			return text, transcript.Refused
		}
		return text, transcript.Failed
	}
	output := state.Get("output").Str()
	switch exit := state.Get("metadata.exit"); {
	case name == "invalid": // stands in for a call that the model got wrong
		return output, transcript.Failed
	case classes[name] != transcript.Shell, !exit.Exists(), exit.Peek() == "0":
		return output, transcript.Succeeded
	case exit.IsNull() && strings.Contains(output, "User aborted the command"):
		return output, transcript.Refused
	}
	return output, transcript.Failed // with no exit code, it was killed or ran out of time
}

const rejected = "The user rejected permission"

func endsTurn(refusal string) bool {
	return strings.HasPrefix(refusal, "The user dismissed this question") ||
		strings.HasPrefix(refusal, rejected) && !strings.Contains(refusal, "with the following feedback")
}
