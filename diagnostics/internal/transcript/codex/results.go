package codex

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// resultOf returns a call's output without its timings and chunk ids, and how the call went as far as that tells.
// A script's output has a part for each thing that it printed.
func resultOf(output jsonview.Value) (string, transcript.Outcome) {
	if output.IsObject() { // the oldest versions
		text, outcome := resultPart(output.Get("content").Str())
		if output.Get("success").IsFalse() {
			outcome = max(outcome, transcript.Failed)
		}
		return text, outcome
	}
	worst, parts := transcript.Succeeded, textParts(output, jsonview.Value.PeekStr)
	kept := parts[:0]
	for _, part := range parts {
		text, outcome := resultPart(part)
		if worst = max(worst, outcome); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n"), worst
}

// The openings of the outputs that Codex writes itself when a call did not run.
var (
	refusals = []string{"aborted by user", "exec command rejected by user", "patch rejected by user", "rejected by user", "user rejected MCP", "user cancelled MCP"}
	mishaps  = []string{
		"apply_patch verification failed", "patch rejected", "failed to parse function arguments", "unsupported call",
		"unsupported custom tool call", "exec_command failed", "write_stdin failed", "execution error", "failed in sandbox",
		"tool call error", "collab spawn failed", "unable to locate image",
	}
)

func resultPart(text string) (string, transcript.Outcome) {
	switch {
	case transcript.Starts(text, `{"output"`, `{"chunk_id"`, `{"exit_code"`, `{"metadata"`, `{"wall_time_seconds"`):
		return structured(text)
	case text == "aborted" || transcript.Starts(text, refusals...):
		return text, transcript.Refused
	case transcript.Starts(text, mishaps...):
		return text, transcript.Failed
	case transcript.Starts(text, "Chunk ID: ", "Exit code: ", "Wall time", "Command: ", "Script completed", "Script failed", "Script running", "Script terminated"):
		return headed(text)
	}
	return text, transcript.Succeeded
}

// structured reads a command's result that is JSON: the old shell tool's, or one that a script printed whole.
func structured(text string) (string, transcript.Outcome) {
	output := jsonview.Loose(text).Get("output")
	if !output.IsString() {
		return text, transcript.Succeeded
	}
	rest := text[:output.Offset()] + "0" + text[output.Offset()+len(output.Peek()):]
	if jsonview.Loose(rest).Get("exit_code").Int() != 0 || jsonview.Loose(rest).Get("metadata.exit_code").Int() != 0 {
		return output.Str(), transcript.Failed
	}
	return output.Str(), transcript.Succeeded
}

// headed reads lines about the run, then "Output:" and the output. That a process is still running is kept, since its
// number tells two starts of one command apart.
func headed(text string) (string, transcript.Outcome) {
	head, body, _ := strings.Cut(text, "\nOutput:")
	body = strings.TrimPrefix(body, "\n")
	outcome := transcript.Succeeded
	for line := range strings.SplitSeq(head, "\n") {
		switch {
		case transcript.Starts(line, "Exit code: ", "Process exited with code ") && !strings.HasSuffix(line, " 0"), line == "Script failed":
			outcome = transcript.Failed
		case transcript.Starts(line, "Process running with ", "Script running with "):
			body = line + "\n" + body
		case strings.HasPrefix(line, "aborted by user"):
			return line, transcript.Refused
		}
	}
	return body, outcome
}
