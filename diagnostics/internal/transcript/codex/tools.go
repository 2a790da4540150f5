package codex

import (
	"cmp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var classes = map[string]transcript.Class{
	"exec_command": transcript.Shell, "shell_command": transcript.Shell, "shell": transcript.Shell,
	"container.exec": transcript.Shell, "local_shell": transcript.Shell, "unified_exec": transcript.Shell,
	"read_file": transcript.Read, "view_image": transcript.Read,
	"list_dir":    transcript.FindName,
	"grep_files":  transcript.FindText,
	"apply_patch": transcript.Edit,
	"write_stdin": transcript.Poll, "wait": transcript.Poll, "wait_agent": transcript.Poll, "list_agents": transcript.Poll,
	"sleep": transcript.Poll, "read_thread_terminal": transcript.Poll,
	"spawn_agent": transcript.Delegate, "spawn_agents_on_csv": transcript.Delegate, "followup_task": transcript.Delegate,
	"request_user_input": transcript.Ask, "request_permissions": transcript.Ask,
	"update_plan": transcript.Bookkeeping, "get_goal": transcript.Bookkeeping, "create_goal": transcript.Bookkeeping,
	"update_goal": transcript.Bookkeeping, "get_context_remaining": transcript.Bookkeeping,
}

// call is what a call's record says.
type call struct {
	transcript.Tool
	tasks []transcript.Task
	// commands and computed are as in openCall.
	commands []string
	computed bool
}

func describe(kind string, item jsonview.Value) call {
	switch kind {
	case "local_shell_call":
		return function("local_shell", item.Get("action"))
	case "tool_search_call":
		return function("tool_search", item.Get("arguments"))
	case "function_call":
		name, arguments := item.Get("name").Str(), item.Get("arguments")
		if space := item.Get("namespace").Str(); strings.HasPrefix(space, "mcp__") {
			name = strings.TrimSuffix(space, "__") + "__" + name
		}
		if arguments.IsString() {
			arguments = arguments.Embedded()
		}
		return function(name, arguments)
	}
	name, input := item.Get("name").Str(), item.Get("input").Str()
	if name == "exec" {
		return describeScript(input)
	}
	c := call{Tool: transcript.Tool{Name: name, Class: classes[name], Arguments: input}}
	if c.Class == transcript.Edit {
		c.edits(input)
	}
	return c
}

func function(name string, arguments jsonview.Value) call {
	c := call{Tool: transcript.Tool{
		Name: name, Class: classes[name],
		Arguments: transcript.Arguments(arguments, "justification", "yield_time_ms", "max_output_tokens", "prefix_rule"),
	}}
	switch {
	case c.Class == transcript.Shell:
		c.Target = cmp.Or(arguments.Get("cmd").Str(), commandOf(arguments.Get("command")), commandOf(arguments.Get("input")))
		if strings.Contains(c.Target, "apply_patch") && strings.Contains(c.Target, patchStart) {
			c.edits(c.Target)
		}
	case c.Class == transcript.Edit:
		c.edits(transcript.First(arguments, "input", "patch"))
	case name == "write_stdin" && arguments.Get("chars").Str() != "":
		c.Class, c.Target = transcript.Other, arguments.Get("chars").Str()
	case name == "update_plan":
		for step := range arguments.Get("plan").Elements {
			c.tasks = append(c.tasks, transcript.Task{Text: step.Get("step").Str(), Done: step.Get("status").Str() == "completed"})
		}
	default:
		c.Target = transcript.First(arguments, "pattern", "file_path", "dir_path", "path", "questions.0.question", "task_name", "message", "query", "url")
		if c.Class == transcript.Read {
			c.Range = transcript.Arguments(arguments, "file_path", "path", "detail")
		}
	}
	return c
}

// commandOf returns the command that a string or a list of words runs, without the shell that was started for it.
func commandOf(command jsonview.Value) string {
	if !command.IsArray() {
		return command.Str()
	}
	var words []string
	for word := range command.Elements {
		words = append(words, word.Str())
	}
	if n := len(words); n >= 3 && (words[n-2] == "-lc" || words[n-2] == "-Command" || words[n-2] == "/c" ||
		words[n-2] == "-c" && strings.HasSuffix(strings.TrimSuffix(words[0], ".exe"), "sh")) {
		return words[n-1]
	}
	return shellquote.Join(words...)
}

const patchStart = "*** Begin Patch"

// edits makes the call an edit of the files that a patch names.
func (c *call) edits(patch string) {
	c.Class, c.Files = transcript.Edit, transcript.PatchedFiles(patch)
	if len(c.Files) > 0 {
		c.Target = c.Files[0]
	}
}
