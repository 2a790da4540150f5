package gemini

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const shell = "run_shell_command"

var classes = map[string]transcript.Class{
	shell:       transcript.Shell,
	"read_file": transcript.Read, "read_many_files": transcript.Read,
	"glob": transcript.FindName, "list_directory": transcript.FindName,
	"grep_search": transcript.FindText, "search_file_content": transcript.FindText,
	"replace": transcript.Edit, "write_file": transcript.Edit,
	"read_background_output": transcript.Poll, "list_background_processes": transcript.Poll,
	"invoke_agent": transcript.Delegate, "delegate_to_agent": transcript.Delegate, "generalist": transcript.Delegate,
	"codebase_investigator": transcript.Delegate, "cli_help": transcript.Delegate, "browser_agent": transcript.Delegate,
	"ask_user": transcript.Ask, "exit_plan_mode": transcript.Ask,
	"write_todos": transcript.Bookkeeping, "update_topic": transcript.Bookkeeping, "save_memory": transcript.Bookkeeping,
	"complete_task": transcript.Bookkeeping, "enter_plan_mode": transcript.Bookkeeping,
}

func tool(name string, arguments jsonview.Value) transcript.Tool {
	t := transcript.Tool{
		Name:  name,
		Class: classes[name],
		Target: transcript.First(arguments, "command", "pattern", "file_path", "absolute_path", "dir_path", "path",
			"include.0", "paths.0", "questions.0.question", "query", "objective", "request", "prompt", "name"),
	}
	if strings.HasPrefix(name, "tracker_") {
		t.Class = transcript.Bookkeeping
	}
	switch t.Class {
	case transcript.Shell, transcript.Edit:
		t.Arguments = transcript.Arguments(arguments, "description", "instruction", "wait_for_previous")
	case transcript.Read:
		t.Range = transcript.Arguments(arguments, "file_path", "absolute_path", "wait_for_previous")
		fallthrough
	default:
		t.Arguments = transcript.Arguments(arguments, "wait_for_previous")
	}
	return t
}

func result(id, name string, response jsonview.Value) transcript.Event {
	event := transcript.Event{Type: transcript.CallEnd, ID: id, Text: response.Get("error").Str()}
	if event.Text != "" {
		event.Outcome = transcript.Failed
		return event
	}
	event.Text = response.Get("output").Str()
	if inner, wrapped := strings.CutPrefix(event.Text, "<untrusted_context>\n"); wrapped {
		event.Text = strings.TrimSuffix(inner, "\n</untrusted_context>")
	}
	if name == shell {
		event.Text, event.Outcome = commandResult(event.Text)
	}
	return event
}

// commandResult takes off the labelled lines that follow a command's output. They hold process ids, and the only
// sign of failure: the call's status is "success" whatever the exit code.
func commandResult(output string) (string, transcript.Outcome) {
	switch {
	case strings.HasPrefix(output, "Command was cancelled by user"):
		return output, transcript.Refused
	case strings.HasPrefix(output, "Command was automatically cancelled"):
		return output, transcript.Failed
	}
	outcome := transcript.Succeeded
	for _, label := range []string{"Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "} {
		end := strings.LastIndexByte(output, '\n')
		value, found := strings.CutPrefix(output[end+1:], label)
		if !found || end < 0 {
			continue
		}
		output = output[:end]
		if (label == "Signal: " || label == "Exit Code: ") && value != "0" && value != "(none)" {
			outcome = transcript.Failed
		}
	}
	if strings.HasPrefix(output, "Command: ") { // older versions repeat the command and its folder
		if _, rest, found := strings.Cut(output, "\nOutput: "); found {
			return strings.TrimSuffix(rest, "\nError: (none)"), outcome
		}
	}
	return strings.TrimPrefix(output, "Output: "), outcome
}
