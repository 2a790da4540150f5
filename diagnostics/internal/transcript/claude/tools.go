package claude

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var classes = map[string]transcript.Class{
	"Bash": transcript.Shell, "PowerShell": transcript.Shell,
	"Read": transcript.Read, "View": transcript.Read, "NotebookRead": transcript.Read,
	"Glob": transcript.FindName, "GlobTool": transcript.FindName, "LS": transcript.FindName,
	"Grep": transcript.FindText, "GrepTool": transcript.FindText,
	"Edit": transcript.Edit, "MultiEdit": transcript.Edit, "Write": transcript.Edit, "Replace": transcript.Edit, "NotebookEdit": transcript.Edit,
	"TaskOutput": transcript.Poll, "BashOutput": transcript.Poll, "AgentOutputTool": transcript.Poll, "Monitor": transcript.Poll,
	"Sleep": transcript.Poll, "ScheduleWakeup": transcript.Poll, "TaskList": transcript.Poll, "TaskGet": transcript.Poll,
	"Task": transcript.Delegate, "Agent": transcript.Delegate, "Workflow": transcript.Delegate,
	"AskUserQuestion": transcript.Ask, "ExitPlanMode": transcript.Ask, "exit_plan_mode": transcript.Ask,
	"TodoWrite": transcript.Bookkeeping, "TodoRead": transcript.Bookkeeping, "TaskCreate": transcript.Bookkeeping,
	"TaskUpdate": transcript.Bookkeeping, "EnterPlanMode": transcript.Bookkeeping, "ToolSearch": transcript.Bookkeeping,
}

func (r *reader) call(block jsonview.Value) {
	name, input := block.Get("name").Str(), block.Get("input")
	r.say(transcript.Event{Type: transcript.CallStart, ID: block.Get("id").Str(), Tool: tool(name, input)})
	switch name {
	case "TodoWrite":
		r.say(transcript.Event{Type: transcript.Plan, Tasks: todos(input)})
	case "TaskUpdate":
		r.updateTask(input)
	case "TaskStop":
		r.say(transcript.Event{Type: transcript.ChildEnd, ID: input.Get("task_id").Str()})
	}
}

func tool(name string, input jsonview.Value) transcript.Tool {
	t := transcript.Tool{Name: name, Class: classes[name]}
	var descriptive []string
	switch t.Class {
	case transcript.Shell:
		t.Target, descriptive = input.Get("command").Str(), []string{"description", "timeout"}
	case transcript.Read:
		t.Target = transcript.First(input, "file_path", "notebook_path")
		t.Range = transcript.Arguments(input, "file_path", "notebook_path")
	case transcript.Edit: // large, and with nothing to leave out
		t.Target, t.Arguments = transcript.First(input, "file_path", "notebook_path"), input.Peek()
		return t
	case transcript.Ask:
		t.Target = input.Get("questions.0.question").Str()
	default:
		t.Target = transcript.First(input, "pattern", "path", "file_path", "url", "query", "skill", "subject", "description", "command", "task_id", "bash_id")
	}
	t.Arguments = transcript.Arguments(input, descriptive...)
	return t
}

func (r *reader) result(block jsonview.Value) {
	event := transcript.Event{Type: transcript.CallEnd}
	failed := false
	block.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "tool_use_id":
			event.ID = value.Str()
		case "is_error":
			failed = value.IsTrue()
		case "content":
			event.Text = output(value)
		}
		return true
	})
	stopped := false
	if failed {
		event.Outcome, stopped = failure(r.record.denial, event.Text)
		event.Text = strings.TrimSuffix(strings.TrimPrefix(event.Text, "<tool_use_error>"), "</tool_use_error>")
	}
	if event.Outcome == transcript.Interrupted {
		r.resume()
	}
	r.say(event)
	switch {
	case stopped:
		r.tell(transcript.Abort)
	case strings.HasPrefix(event.Text, "Async agent launched"):
		r.say(transcript.Event{Type: transcript.ChildStart, ID: r.record.toolExtra.Get("agentId").Str()})
	case strings.HasPrefix(event.Text, "Task #"):
		r.createTask(r.record.toolExtra.Get("task"))
	case strings.HasPrefix(event.Text, "<retrieval_status>success"):
		if status := between(event.Text, "status"); status != "running" && status != "pending" {
			r.say(transcript.Event{Type: transcript.ChildEnd, ID: strings.Clone(between(event.Text, "task_id"))})
		}
	}
}

// failure sorts the results that are flagged as errors. A refusal stops the turn unless it comes with instructions.
func failure(denial, text string) (outcome transcript.Outcome, stopped bool) {
	switch {
	case transcript.Starts(text, interruption, "Interrupted by user"):
		return transcript.Refused, true
	case denial == "user-rejected", strings.HasPrefix(text, "The user doesn't want to "):
		return transcript.Refused, strings.Contains(text, "STOP what you are doing")
	case strings.HasPrefix(text, "[Tool call interrupted"), strings.HasPrefix(text, "[Tool result missing"), denial == "interrupted" && !strings.Contains(text, interruption):
		return transcript.Interrupted, false
	case transcript.Starts(text, "<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled: parallel tool call"),
		strings.HasPrefix(text, "Exit code ") && strings.Contains(text[:min(len(text), 64)], interruption):
		return transcript.Refused, false // called off, which says nothing about the call itself
	}
	return transcript.Failed, false
}

// output returns a result's text without the reminders and the clock that Claude Code appends to it. A block that is
// no text, such as a screenshot, is stood for by a digest, so that different ones differ.
func output(content jsonview.Value) string {
	text := content.PeekStr()
	if content.IsArray() {
		var parts []string
		content.ForEach(func(_ string, block jsonview.Value) bool {
			if kind := block.Get("type").PeekStr(); kind == "text" {
				parts = append(parts, block.Get("text").PeekStr())
			} else {
				parts = append(parts, "["+cmp.Or(kind, "block")+" "+digestOf(block.Peek()).String()+"]")
			}
			return true
		})
		text = strings.Join(parts, "\n")
	}
	for _, tag := range [...][2]string{{"<system-reminder>", "</system-reminder>"}, {"<timestamp>", "</timestamp>"}, {"<usage>", "</usage>"}} {
		if trimmed := strings.TrimSpace(text); strings.HasSuffix(trimmed, tag[1]) {
			if start := strings.LastIndex(trimmed, tag[0]); start > 0 {
				text = strings.TrimSpace(trimmed[:start])
			}
		}
	}
	return text
}
