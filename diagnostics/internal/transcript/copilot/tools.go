package copilot

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var classes = map[string]transcript.Class{
	"bash": transcript.Shell, "powershell": transcript.Shell,
	"view": transcript.Read,
	"glob": transcript.FindName,
	"grep": transcript.FindText, "rg": transcript.FindText,
	"edit": transcript.Edit, "create": transcript.Edit, "apply_patch": transcript.Edit, "str_replace_editor": transcript.Edit,
	"read_bash": transcript.Poll, "read_powershell": transcript.Poll, "read_agent": transcript.Poll,
	"list_bash": transcript.Poll, "list_powershell": transcript.Poll, "list_agents": transcript.Poll,
	"task":     transcript.Delegate,
	"ask_user": transcript.Ask, "exit_plan_mode": transcript.Ask,
	"report_intent": transcript.Bookkeeping, "update_todo": transcript.Bookkeeping, "task_complete": transcript.Bookkeeping,
}

// shellFooter ends a command's output. Its shell id rises with every call, and older versions give the exit code nowhere else.
var shellFooter = lazy.MustCompile(`^<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*$`)

func tools(kind string, data jsonview.Value, say func(transcript.Event)) bool {
	switch kind {
	case "tool.execution_start":
		say(transcript.Event{Type: transcript.CallStart, ID: data.Get("toolCallId").Str(), Tool: tool(data)})
		if todos := data.Get("arguments.todos").Str(); todos != "" {
			say(transcript.Event{Type: transcript.Plan, Tasks: checklist(todos)})
		}
	case "tool.execution_complete":
		say(result(data))
	case "permission.requested":
		say(transcript.Event{Type: transcript.ApprovalAsked, ID: data.Get("requestId").Str(), Call: data.Get("permissionRequest.toolCallId").Str()})
	case "permission.completed":
		say(transcript.Event{Type: transcript.ApprovalAnswered, ID: data.Get("requestId").Str()})
	default:
		return false
	}
	return true
}

func tool(data jsonview.Value) transcript.Tool {
	name, arguments := data.Get("toolName").Str(), data.Get("arguments")
	if !arguments.Exists() {
		arguments = data.Get("input")
	}
	t := transcript.Tool{
		Name:      name,
		Class:     classes[name],
		Target:    transcript.First(arguments, "command", "pattern", "path", "question", "description", "url"),
		Arguments: transcript.Arguments(arguments, "description", "initial_wait", "delay"),
		Range:     arguments.Get("view_range").Raw(),
	}
	switch name {
	case "str_replace_editor": // one tool for viewing and editing, in older versions
		if t.Target = arguments.Get("path").Str(); arguments.Get("command").Str() == "view" {
			t.Class = transcript.Read
		}
	case "apply_patch":
		t.Files = transcript.PatchedFiles(cmp.Or(arguments.Str(), transcript.First(arguments, "input", "patch")))
		t.Target = strings.Join(t.Files, " ")
	}
	return t
}

var checkbox = lazy.MustCompile(`(?m)^\s*[-*] \[(.)\] (.+)$`)

func checklist(markdown string) (tasks []transcript.Task) {
	for _, item := range checkbox.FindAllStringSubmatch(markdown, -1) {
		tasks = append(tasks, transcript.Task{Text: item[2], Done: strings.EqualFold(item[1], "x")})
	}
	return tasks
}

func result(data jsonview.Value) transcript.Event {
	event := transcript.Event{Type: transcript.CallEnd, ID: data.Get("toolCallId").Str()}
	if data.Get("success").IsFalse() {
		failure := data.Get("error")
		event.Outcome, event.Text = transcript.Failed, transcript.First(data, "error.message", "error", "result.content")
		switch failure.Get("code").Str() {
		case "interrupted":
			event.Outcome = transcript.Interrupted
		case "rejected", "aborted":
			event.Outcome = transcript.Refused
		}
		return event
	}
	event.Text = data.Get("result.content").PeekStr()
	failed := data.Get("shellExecution.exitCode").Int() != 0
	if start := strings.LastIndexByte(event.Text, '<'); start >= 0 {
		if footer := shellFooter.FindStringSubmatch(event.Text[start:]); footer != nil {
			event.Text, failed = event.Text[:start], failed || footer[1] != "0"
		}
	}
	if failed {
		event.Outcome = transcript.Failed
	}
	return event
}
